import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { entriesOf } from '#base/files';
import { remove, writeWhole } from '#base/write';
import { JOURNAL, type Location } from '#handoff/protocol/files';
import { type Journal, readJournal } from './folder.ts';
import { inFolder } from './location.ts';

// The folder's writers lie apart from its readers, so that `status` does not load what writing takes.

export function nextArchive(location: Location, label: string): string {
  const last = entriesOf(inFolder(location, 'history')).reduce(
    (highest, { name }) => Math.max(highest, Number.parseInt(name, 10) || 0),
    0,
  );
  return `${String(last + 1).padStart(4, '0')}-${label}`;
}

export function archiveFile(location: Location, folder: string, name: string): void {
  const [from, to] = [inFolder(location, name), inFolder(location, 'history', folder, name)];
  // If the archive has the file already, what lies in the folder is its successor.
  if (!existsSync(from) || existsSync(to)) return;
  mkdirSync(inFolder(location, 'history', folder), { recursive: true });
  renameSync(from, to);
}

export function carryOut(location: Location, journal: Journal): void {
  for (const name of journal.archive) archiveFile(location, journal.shelf, name);
  for (const [name, text] of Object.entries(journal.write)) writeWhole(inFolder(location, name), text);
  remove(inFolder(location, JOURNAL));
}

/** Completes the transition of a command that was killed. */
export function finishJournal(location: Location): void {
  const journal = readJournal(location);
  if (journal) carryOut(location, journal);
}
