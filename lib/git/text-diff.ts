import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { attempt } from '#base/errors';
import { isFile, readText } from '#base/files';
import { projectPath } from '#base/paths';
import { oneLine, words } from '#base/text';
import { askGit, inScratchFolder } from './git.ts';

/** For each pair of texts that differ, the hunks that lead from one to the other. Needs no repository; none without git. */
export function hunksBetween(pairs: Map<string, [before: string, after: string]>): Map<string, string> {
  if (pairs.size === 0) return new Map();
  const patch = inScratchFolder((folder) => {
    for (const [column, side] of ['a', 'b'].entries()) {
      mkdirSync(path.join(folder, side));
      for (const [index, texts] of [...pairs.values()].entries())
        writeFileSync(path.join(folder, side, String(index)), texts[column] ?? '');
    }
    return attempt(() => {
      diffFolders(folder, path.join(folder, 'patch'), '--text');
      return readText(path.join(folder, 'patch'), Infinity);
    });
  });
  const names = [...pairs.keys()];
  // Each line of a hunk begins with a mark, so no text can pass for a header.
  const sections = `\n${patch ?? ''}`.replace(/\n$/, '').split('\ndiff --git a/').slice(1);
  return new Map(
    sections.map((text) => [names[Number.parseInt(text, 10)] ?? '', text.slice(text.indexOf('\n@@ ') + 1)]),
  );
}

/** Writes the diff between the folders `a` and `b` in `folder`, whatever the user's settings. Git exits with 1 if they differ. */
export function diffFolders(folder: string, output: string, binaryFiles: '--text' | '--binary'): void {
  const plain = words('--no-prefix --no-renames --no-ext-diff --no-textconv --no-color --unified=3');
  askGit(folder, [
    ...words('-c core.autocrlf=false diff --no-index'),
    ...plain,
    binaryFiles,
    `--output=${output}`,
    'a',
    'b',
  ]);
}

/** A project file's text. Undefined for what is too large, is not a text file, or is reached through a link. */
export function comparableText(project: string, name: string, maxBytes: number): string | undefined {
  const file = path.join(project, name);
  return isFile(file) && projectPath(project, `./${name}`) === name
    ? attempt(() => readText(file, maxBytes))
    : undefined;
}

/** A file as a model once had it. `content` is as in `Change`. */
export interface Copy {
  content?: string | undefined;
  text?: string | undefined;
}

/** A diff from its copy for each of these files, unless its mode has changed or either side is no text. `earlier` labels the copy. */
export function revisionsOf(
  project: string,
  files: (Copy & { path: string })[],
  copies: Map<string, Copy>,
  maxBytes: number,
  earlier: string,
): Map<string, string> {
  const modeOf = ({ content }: Copy) => content?.split(' ')[0];
  const pairs = new Map<string, [string, string]>();
  for (const file of files) {
    const copy = copies.get(file.path);
    if (copy?.text === undefined || (file.content && modeOf(file) !== modeOf(copy))) continue;
    const text = comparableText(project, file.path, maxBytes);
    if (text !== undefined) pairs.set(file.path, [copy.text, text]);
  }
  const headed = [...hunksBetween(pairs)].map(
    ([name, hunks]) => [name, `--- a/${oneLine(name)} (${earlier})\n+++ b/${oneLine(name)}\n${hunks}`] as const,
  );
  return new Map(headed);
}
