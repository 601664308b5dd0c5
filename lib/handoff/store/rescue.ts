import { pathsOf, rebased } from '#base/paths';
import { someOf } from '#base/text';
import { git } from '#git/git';
import { type Edit, editsBetween, type Snapshot } from '#git/snapshot';
import { idOf } from '#git/status';
import type { Scope } from '#git/survey';
import { ABSENT, inGit, isLink, type Vault, writeVersion } from '#git/versions';
import { type Author, keptFolder, type Ledger } from './ledger.ts';

const NAMES: Record<Author, string> = {
  user: 'The user',
  hand: 'The build',
  builder: 'Codex',
  check: 'The check',
  hook: 'A git hook',
};

/** SQLite deletes these when it closes a database, and an old one put back would corrupt it. */
const DATABASE_JOURNAL = /-(wal|shm|journal)$/;

/** The edits that leave a file as HEAD or the index has it. Git hashes them, since it may convert line ends. */
function reverts({ root, project }: Scope, earlier: Snapshot, edits: Edit[]): Edit[] {
  const entriesOf = (edit: Edit) => earlier.files.get(edit.path)?.entries ?? [];
  const tracked = edits.filter(
    (edit) =>
      edit.after !== ABSENT &&
      entriesOf(edit).length > 0 &&
      !isLink(edit.after) &&
      idOf(edit.after) !== idOf(edit.before),
  );
  if (tracked.length === 0) return [];
  // This command takes a path to a line, from the repository's top, and quoted as in C.
  const quoted = tracked.map(
    (edit) => `"${rebased(edit.path, project, root).replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`,
  );
  const hashes = git(root, ['hash-object', '--stdin-paths'], { input: quoted.join('') }).split('\n');
  return tracked.filter((edit, index) =>
    entriesOf(edit)
      .map(idOf)
      .includes(hashes[index] ?? ''),
  );
}

export interface Stretch {
  by: Author;
  /** Says of an edit that it is the user's after all. */
  isUsers?(edit: Edit, now: Snapshot): boolean;
  /** Files to put back though they are the build's. */
  alsoGuarded?: readonly string[];
  /** Files that may be rewritten without a word, as a formatter does with the spec. */
  isExpected?(file: string): boolean;
}

/** Puts back what was removed or reverted of the user's work, and keeps a copy of whatever else was replaced. */
export function rescue(
  vault: Vault & Scope,
  ledger: Ledger,
  now: Snapshot,
  { by, alsoGuarded = [], isExpected }: Stretch,
) {
  // Work by hand may be the user's own doing; and once HEAD has moved, the old files may belong to another branch.
  const mayRestore = by !== 'hand' && now.head === ledger.snapshot.head;
  const { held, snapshot } = ledger;
  const guarded = new Set([...held.keys(), ...alsoGuarded]);
  const isClosedJournal = ({ path }: Edit) =>
    DATABASE_JOURNAL.test(path) && Boolean(now.files.get(path.replace(DATABASE_JOURNAL, ''))?.version);
  const edits = editsBetween(snapshot, now).filter((edit) => guarded.has(edit.path) && !isClosedJournal(edit));
  const lost = new Set([...edits.filter((edit) => edit.after === ABSENT), ...reverts(vault, snapshot, edits)]);
  const restored = new Set([...lost].filter((edit) => mayRestore && writeVersion(vault, edit.path, edit.before)));
  const missing = [...lost].filter((edit) => !restored.has(edit));
  const replaced = edits.filter(
    (edit) =>
      !lost.has(edit) && edit.before === held.get(edit.path) && edit.before !== ABSENT && !isExpected?.(edit.path),
  );
  const unstaged = Object.entries(snapshot.staged)
    .filter(([file, entry]) => now.files.get(file)?.entries?.[1] !== entry && now.head === snapshot.head)
    .map(([file, entry]) => ({ path: file, before: inGit(entry) }));

  const names = (list: { path: string }[]) => someOf(pathsOf(list), 30);
  function keep(list: Omit<Edit, 'after'>[], label: string): string {
    const folder = keptFolder(ledger, `${label}-${ledger.steps.length + 1}`);
    for (const edit of list) writeVersion(vault, edit.path, edit.before, folder);
    return folder;
  }
  const warnings = [
    restored.size > 0 &&
      `${NAMES[by]} removed or reverted uncommitted work, which is put back: ${names([...restored])}.`,
    missing.length > 0 &&
      `The user's uncommitted work is gone from ${names(missing)}. Copies are in ${keep(missing, 'removed')}`,
    replaced.length > 0 &&
      `${NAMES[by]} changed uncommitted work in ${names(replaced)}. The versions from before are in ${keep(replaced, 'changed')}`,
    unstaged.length > 0 &&
      `Edits that were only in git's index have left it: ${names(unstaged)}. Copies are in ${keep(unstaged, 'staged')}`,
  ];
  return {
    hasRestored: restored.size > 0,
    hasLost: missing.length > 0,
    isBlocked: mayRestore && missing.length > 0,
    warnings: warnings.filter((warning) => warning !== false),
  };
}
