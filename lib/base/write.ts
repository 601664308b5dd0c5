import {
  chmodSync,
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import stubborn from 'stubborn-fs';
import { attempt } from './errors.ts';
import { entriesOf, statOf } from './files.ts';
import { realPath } from './paths.ts';
import { randomId } from './random-id.ts';

/** A virus scanner or an editor can hold a file on Windows; the rename is retried for this long. */
const RETRY_MS = 5000;

/**
 * Replaces a file in one step, and keeps its links, owner and permissions. `durable: false` skips the flush, for a file
 * that a power cut may lose. The libraries for this write once and ignore the count, so on a full disk they would put
 * half a file in the place of the whole.
 */
export function writeWhole(
  file: string,
  content: string | Uint8Array,
  { durable = true, mode }: { durable?: boolean; mode?: number } = {},
): void {
  const target = realPath(file);
  const earlier = statOf(target);
  const permissions = mode ?? earlier?.mode;
  const temporary = path.join(path.dirname(target), `.tmp-${randomId()}`);
  mkdirSync(path.dirname(target), { recursive: true });
  const descriptor = openSync(temporary, 'wx', permissions);
  try {
    try {
      writeFileSync(descriptor, content);
      // Windows and some file systems have neither, and only root can give a file away.
      if (earlier) attempt(() => fchownSync(descriptor, earlier.uid, earlier.gid));
      if (permissions) attempt(() => fchmodSync(descriptor, permissions));
      if (durable) fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    stubborn.retry.renameSync({ timeout: RETRY_MS })(temporary, target);
  } catch (error) {
    attempt(() => remove(temporary));
    throw error;
  }
}

export const PRIVATE = 0o600;

export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o700);
}

export const remove = (file: string) => rmSync(file, { force: true, recursive: true, maxRetries: 5 });

/** Removes what has lain untouched in a folder for this many days. */
export function prune(folder: string, days: number): void {
  const limit = Date.now() - days * 86_400_000;
  for (const { name } of entriesOf(folder)) {
    if ((statOf(path.join(folder, name))?.mtimeMs ?? limit) < limit) attempt(() => remove(path.join(folder, name)));
  }
}

/** Makes a folder that git ignores, without touching the project's own `.gitignore`. */
export function makeIgnoredFolder(folder: string): void {
  mkdirSync(folder, { recursive: true });
  const rules = path.join(folder, '.gitignore');
  if (!existsSync(rules)) writeWhole(rules, '*\n', { durable: false });
}
