import { existsSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { attempt, UserError } from '#base/errors';
import { entriesOf, readIfThere } from '#base/files';
import { readDiscussion } from './discussion.ts';
import { defaultFolder, layoutOf, logIndexFile, STATE_SUFFIX } from './layout.ts';

export function logsOf(project: string): string[] {
  const folder = defaultFolder(project);
  const inDefaultFolder = entriesOf(path.join(folder, '.sparring'))
    .filter(({ name }) => name.endsWith(STATE_SUFFIX))
    .map(({ name }) => path.join(folder, `${name.slice(0, -STATE_SUFFIX.length)}.md`));
  const elsewhere = readIfThere(logIndexFile())
    .split('\n')
    .filter((line) => line.startsWith(`[${JSON.stringify(project)},`))
    .flatMap((line) => attempt(() => v.parse(v.tuple([v.string(), v.string()]), JSON.parse(line))[1]) ?? []);
  return [...new Set([...inDefaultFolder, ...elsewhere])].filter((log) => existsSync(layoutOf(log).state)).sort();
}

export function latestLog(project: string): string {
  const dated = logsOf(project).map((log) => ({
    log,
    updated: Date.parse(attempt(() => readDiscussion(layoutOf(log)).state.updated) ?? '') || 0,
  }));
  const latest = dated.sort((a, b) => a.updated - b.updated).at(-1);
  if (latest) return latest.log;
  throw new UserError(`${project} has no discussion to continue. Leave --continue out to begin one.`);
}
