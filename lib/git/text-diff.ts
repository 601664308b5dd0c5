import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { attempt } from '#base/errors';
import { isFile, readText } from '#base/files';
import { projectPath } from '#base/paths';
import { askGit, inScratchFolder } from './git.ts';

/** The hunks that lead from one text to another. Needs no repository; undefined where there is no git. */
export const hunksBetween = (before: string, after: string): string | undefined =>
  inScratchFolder((folder) =>
    attempt(() => {
      writeFileSync(path.join(folder, 'a'), before);
      writeFileSync(path.join(folder, 'b'), after);
      // Git exits with 1 when the files differ, so its answer is read from a file.
      const plain = ['--no-ext-diff', '--no-textconv', '--no-color', '--text', '--unified=3'];
      askGit(folder, ['diff', '--no-index', ...plain, '--output=patch', 'a', 'b']);
      return readText(path.join(folder, 'patch'))
        .match(/^@@ .*/ms)?.[0]
        .replace(/\n$/, '');
    }),
  );

/** A project file's text. Undefined for what is too large, is not a text file, or is reached through a link. */
export function comparableText(project: string, name: string, maxBytes: number): string | undefined {
  const file = path.join(project, name);
  return isFile(file) && projectPath(project, `./${name}`) === name
    ? attempt(() => readText(file, maxBytes))
    : undefined;
}
