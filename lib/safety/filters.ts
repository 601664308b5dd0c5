import { existsSync } from 'node:fs';
import path from 'node:path';
import { isWithin, realPath } from '#base/paths';
import { askGit } from '#git/git';
import { findOnPath, pathFolders } from '#process/programs';

/** These run whatever the project has installed. */
const RUNNER = /(^|[\\/])(npx|npm|pnpm|yarn|bunx?|uv|poetry|pipenv|bundle|cargo|make)(\.\w+)?$|^-m$/;

function runsProjectCode(command: string, repository: string): boolean {
  const words = [...command.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    ([bare, double, single]) => double ?? single ?? bare,
  );
  const [program = ''] = words;
  const isInside = (file: string) =>
    existsSync(file) && [file, realPath(file)].some((each) => isWithin(repository, each));
  return (
    words.some((word) => RUNNER.test(word) || (/[\\/.]/.test(word) && isInside(path.resolve(repository, word)))) ||
    (!findOnPath(program, repository) &&
      pathFolders().some((folder) => isInside(path.resolve(repository, folder, program))))
  );
}

/** The user's git filters that run code from the project. Git starts them, outside any sandbox, whenever it reads a file. */
export function projectFilters(repository: string): string[] {
  const settings =
    askGit(repository, ['config', '--get-regexp', String.raw`^filter\..*\.(clean|smudge|process)$`]) ?? '';
  const names = [...settings.matchAll(/^filter\.(.*?)\.(?:clean|smudge|process) (.+)/gm)]
    .filter(([, , command = '']) => runsProjectCode(command, repository))
    .map(([, name = '']) => name);
  return [...new Set(names)];
}
