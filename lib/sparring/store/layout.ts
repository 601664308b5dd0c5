import { existsSync } from 'node:fs';
import path from 'node:path';
import { storePath } from '#base/paths';
import { randomId } from '#base/random-id';
import { ownCommand } from '#cli/shell';

export const STATE_SUFFIX = '.state.json';

/** The files that belong to one log. */
export function layoutOf(log: string) {
  const { dir, name } = path.parse(log);
  const folder = path.join(dir, '.sparring');
  const own = (suffix: string) => path.join(folder, name + suffix);
  return {
    log,
    folder,
    state: own(STATE_SUFFIX),
    lock: own('.lock'),
    events: (round: number) => own(`.round-${round}.jsonl`),
    stderr: (round: number) => own(`.round-${round}.stderr.txt`),
    message: (round: number) => own(`.round-${round}.message.md`),
    record: (round: number) => own(`.round-${round}.json`),
  };
}

export type Layout = ReturnType<typeof layoutOf>;

export const defaultFolder = (project: string) => path.join(project, 'sparring');

export const newStoreId = () => Date.now().toString(36) + randomId();

/** One JSON line per discussion: its project and its log. */
export const logIndexFile = () => storePath('logs.jsonl');

/** A name for a new log that no discussion has taken. */
export function freeLogPath(project: string, topic: string): string {
  const words = topic
    .normalize('NFC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['discussion'];
  const slug = [...words.join('-')].slice(0, 48).join('').replace(/-$/, '');
  const now = new Date();
  const day = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  for (let copy = 1; ; copy++) {
    const log = path.join(defaultFolder(project), `${day}-${slug}${copy > 1 ? `-${copy}` : ''}.md`);
    if (!existsSync(log) && !existsSync(layoutOf(log).state)) return log;
  }
}

/** Where the lead may write its next text without a permission prompt. */
export const draftPath = (project: string, log: string, label: string | number) =>
  path.join(project, '.sparring', `${path.parse(log).name}-${label}.md`);

export const askCommand = (log: string, messageFile: string, ...more: string[]) =>
  ownCommand('ask', '--detach', '--log', log, '--message-file', messageFile, ...more);
