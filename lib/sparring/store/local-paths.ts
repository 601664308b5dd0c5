import { homedir } from 'node:os';
import path from 'node:path';
import { relativeTo, withSlashes } from '#base/paths';
import type { State } from '#sparring/debate/state';

// A log is meant to be shared, so it names files as the project does. The round's record keeps each text as it was.

type Paths = Pick<State, 'project' | 'log'>;

/** Matches a path with either kind of slash. */
const patternOf = (file: string) =>
  withSlashes(file)
    .replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
    .replaceAll('/', '[/\\\\]');

const START = String.raw`(?:file:\/\/\/?|(?<![\w./~-]))`;
const END = String.raw`(?![\w-]|\.\w)`;

/** A link from the log to a file of the project. Undefined where no relative path leads there. */
export function linkTo(
  { project, log }: Paths,
  file: string,
  line?: number | string,
  lastLine = line,
): string | undefined {
  const relative = relativeTo(path.dirname(log), path.join(project, file));
  if (path.isAbsolute(file) || path.isAbsolute(relative)) return undefined;
  const encoded = relative.replace(
    /[^\w./\u00a1-\uffff-]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
  return encoded + (line ? `#L${line}${lastLine === line ? '' : `-L${lastLine}`}` : '');
}

/** Takes the project's and the user's folders out of a text, and the folders of the files in `outside`. */
export function withoutLocalPaths(paths: Paths, text: string, outside: string[] = []): string {
  const replace = (source: string, folder: string, after: string, by: string) =>
    folder === path.dirname(folder)
      ? source
      : source.replace(new RegExp(START + patternOf(folder) + after, 'g'), () => by);
  const link = new RegExp(
    String.raw`\]\(<?${patternOf(paths.project)}[/\\]([^()<>:#\n]{1,300})(?:(?::|#L)(\d+)[\dL:-]*)?>?\)`,
    'g',
  );
  const linked = text.replace(link, (_, file, line) => `](${linkTo(paths, file, line) ?? file})`);
  const named = outside.reduce((source, file) => replace(source, file, END, path.basename(file)), linked);
  const relative = replace(replace(named, paths.project, String.raw`[/\\](?=\S)`, ''), paths.project, END, '.');
  return replace(relative, homedir(), END, '~');
}
