import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { UserError } from '#base/errors';
import { pathsOf, relativeTo } from '#base/paths';
import { counted, lines, someOf } from '#base/text';
import { shellLine } from '#cli/shell';
import { diffFolders } from '#git/text-diff';
import { ABSENT, saveFromGit, type Vault, withoutEdit, writeVersion } from '#git/versions';
import type { Outcome } from '#handoff/protocol/move';
import { finalLedger } from '#handoff/store/checkpoints';
import { dropLedger, KEEP_DAYS, keptFolder, type Ledger, scopeOf } from '#handoff/store/ledger';
import type { Session } from '#handoff/store/session';
import { specPath } from '#handoff/store/spec';

interface Reversal {
  path: string;
  now: string;
  /** Undefined where the user's edits are entangled with the build's. */
  undone: string | undefined;
}

/** Takes the build's edits out of each file, newest first, so that the user's edits in between stay. */
function reversals(vault: Vault & { root: string }, { steps, snapshot }: Ledger, spec: string | undefined): Reversal[] {
  const files = new Map<string, Reversal>();
  const latest = new Map(steps.flatMap((step) => step.edits.map((edit) => [edit.path, edit.after] as const)));
  const built = new Set(
    steps.filter(({ by }) => by === 'builder' || by === 'hand').flatMap(({ edits }) => pathsOf(edits)),
  );
  for (const { by, edits } of steps.toReversed()) {
    for (const { path: file, before, after } of edits) {
      // What a check or a hook writes where git does not look, such as a log, is not the feature's.
      if (by === 'user' || file === spec || (!built.has(file) && snapshot.files.get(file)?.unseen)) continue;
      const now = latest.get(file) ?? ABSENT;
      const { undone } = files.get(file) ?? { undone: now };
      files.set(file, {
        path: file,
        now,
        undone: undone === undefined ? undefined : withoutEdit(vault, file, undone, before, after),
      });
    }
  }
  const changed = [...files.values()].filter(({ now, undone }) => now !== undone);
  const saved = saveFromGit(vault, new Map(changed.map(({ path: file, undone = ABSENT }) => [file, undone])));
  return changed.map((each) => ({ ...each, undone: saved.get(each.path) ?? each.undone }));
}

/** Keeps both sides of each file, and a patch between them. A repeated `undo` adds to what a killed one had kept. */
function keepDropped(vault: Vault & { root: string }, ledger: Ledger, dropped: Reversal[]): string {
  const prefix = relativeTo(vault.root, vault.project);
  for (const side of ['a', 'b']) mkdirSync(keptFolder(ledger, side), { recursive: true });
  for (const { path: file, now, undone = now } of dropped) {
    writeVersion(vault, file, undone, keptFolder(ledger, path.join('a', prefix)));
    writeVersion(vault, file, now, keptFolder(ledger, path.join('b', prefix)));
  }
  const patch = keptFolder(ledger, 'dropped.patch');
  diffFolders(path.dirname(patch), patch, '--binary');
  if (!existsSync(patch)) throw new UserError(`${patch} could not be written, so nothing was taken back.`);
  return patch;
}

export function undoFeature(session: Session): Outcome {
  const { state } = session;
  const { location } = state;
  if (state.phase === 'done') throw new UserError('The feature is committed. To take it back, use "git revert".');
  const ledger = finalLedger(session);
  if (!ledger && state.entries.size === 0) return { summary: 'There is nothing to undo.' };
  if (!ledger)
    throw new UserError(
      '"undo" needs git, and must write to the checkpoints in your home folder. Run it outside the sandbox.',
    );
  const scope = scopeOf(location);
  const spec = specPath(state);
  const all = reversals(scope, ledger, spec);
  const dropped = all.filter(({ undone }) => undone !== undefined);
  const patch = dropped.length > 0 ? keepDropped(scope, ledger, dropped) : null;
  // Removals go first, since a new file may stand where an old folder belongs.
  const inOrder = dropped.toSorted((a, b) => Number(b.undone === ABSENT) - Number(a.undone === ABSENT));
  const undone = new Set(inOrder.filter((each) => writeVersion(scope, each.path, each.undone ?? each.now)));
  const kept = all.filter((each) => !undone.has(each)).map((each) => each.path);
  if (state.entries.size > 0) session.apply({ afresh: true });
  dropLedger(location);
  const paths = [...undone].map((each) => each.path).sort();
  const again = patch && shellLine(['git', '-C', scope.root, 'apply', patch]);
  return {
    summary: lines(
      `The feature is dropped. ${paths.length > 0 ? `Taken back in ${counted(paths.length, 'file')}: ${someOf(paths, 30)}.` : 'The build had changed nothing.'}`,
      spec && `The spec stays: ${spec}`,
      again && `To get the dropped work again, within ${KEEP_DAYS} days: ${again}`,
    ),
    warnings: [
      kept.length > 0 &&
        `Left as they are, because the user's edits cannot be parted from the build's: ${someOf(kept, 30)}.`,
    ],
    data: { undone: paths, kept, patch },
  };
}
