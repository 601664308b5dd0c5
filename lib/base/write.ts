import { chmodSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { writeFileSync } from 'atomically';
import { attempt } from './errors.ts';
import { entriesOf, statOf } from './files.ts';

/** A virus scanner or an editor can hold a file on Windows; the rename is retried for this long. */
const RETRY_MS = 5000;

/** Replaces a file in one step. `durable: false` skips the flush, for a file that a power cut may lose. */
export function writeWhole(
  file: string,
  content: string | Uint8Array,
  { durable = true, mode }: { durable?: boolean; mode?: number } = {},
): void {
  writeFileSync(file, content, { fsync: durable, timeout: RETRY_MS, ...(mode !== undefined && { mode }) });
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
