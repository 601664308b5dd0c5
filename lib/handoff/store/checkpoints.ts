import { attempt, succeeds, UserError } from '../../base/errors.ts';
import { statOf } from '../../base/files.ts';
import { readEnd } from '../../base/line-reader.ts';
import { repositoryRoot } from '../../base/paths.ts';
import { writeWhole } from '../../base/write.ts';
import { type Edit, editsBetween, passedOver, type Snapshot, takeSnapshot } from '../../git/snapshot.ts';
import { isAbsentEntry } from '../../git/status.ts';
import { survey } from '../../git/survey.ts';
import { ABSENT, inGit } from '../../git/versions.ts';
import { EVENTS, UNTOLD } from '../protocol/files.ts';
import type { Board } from '../protocol/state.ts';
import { attributed, unseenWrites } from './authorship.ts';
import {
  type Author,
  dropLedger,
  type Ledger,
  prepareStore,
  pruneStore,
  readLedger,
  scopeOf,
  writeLedger,
} from './ledger.ts';
import { type Place, scratchFile } from './location.ts';
import { rescue } from './rescue.ts';
import { type Desk, saveFeature } from './session.ts';
import { hasBuildBegun, isBuiltByHand, namedFiles, workOf } from './work.ts';

interface Stretch {
  by: Author;
  /** Says of an edit that it is the user's after all. */
  isUsers?(edit: Edit, now: Snapshot): boolean;
  /** Files to put back though they are the build's. */
  alsoGuarded?: string[];
}

/** The ledger of this very feature. One that was ended by hand may have left another behind. */
export function ledgerOf({ place, feature }: Board): Ledger | undefined {
  const ledger = readLedger(place);
  return ledger?.id === feature.checkpoints ? ledger : undefined;
}

/** Inside a host's sandbox, the home folder is read-only. */
const canCheckpoint = (place: Place) => Boolean(repositoryRoot(place.project)) && succeeds(() => prepareStore(place));

/** What is too large to save, as things stand. Writes nothing. */
export function unsavedPaths(board: Board): string[] {
  const last = ledgerOf(board)?.snapshot;
  return [...new Set([...(last?.unsaved ?? []), ...survey(scopeOf(board.place), passedOver(last)).unsaved])];
}

/** Ends the stretch since the last checkpoint: saves the tree, rescues the user's work, and notes who wrote what. */
function advance(
  desk: Desk,
  ledger: Ledger,
  { by, isUsers, alsoGuarded }: Stretch,
): { next: Ledger; isIncomplete: boolean } {
  const { board } = desk;
  const scope = scopeOf(board.place);
  let snapshot = takeSnapshot(scope, ledger.snapshot);
  // Once HEAD has moved, the old files may belong to another branch.
  const mayRestore = by !== 'hand' && snapshot.head === ledger.snapshot.head;
  const rescued = by === 'user' ? undefined : rescue(scope, ledger, snapshot, by, mayRestore, alsoGuarded);
  if (rescued?.hasRestored) snapshot = takeSnapshot(scope, ledger.snapshot);
  desk.warnings.push(...(rescued?.warnings ?? []));
  // What the build has made too large to save is not the user's, and must stay writable.
  const grown = by === 'user' ? [] : snapshot.unsaved.filter((name) => !ledger.snapshot.unsaved.includes(name));
  snapshot = { ...snapshot, unsaved: snapshot.unsaved.filter((name) => !grown.includes(name)) };

  const edits = editsBetween(ledger.snapshot, snapshot);
  const isTheirs = (edit: Edit) => by === 'user' || Boolean(isUsers?.(edit, snapshot));
  const steps = [
    { by, edits: edits.filter((edit) => !isTheirs(edit)) },
    { by: 'user' as const, edits: edits.filter(isTheirs) },
  ];
  const next = {
    ...ledger,
    snapshot,
    open: undefined,
    steps: [...ledger.steps, ...steps.filter((step) => step.edits.length > 0)],
  };
  const named = namedFiles(board);
  for (const step of steps) {
    if (step.by !== 'user' || step.edits.length > 0 || by === 'user')
      Object.assign(board.feature, attributed(board.feature, next, step.by, step.edits, named));
  }
  const held = new Map(ledger.held);
  // An ignored file that appears during a stretch by hand may well be the user's.
  const isHeld = (edit: Edit) =>
    isTheirs(edit) || (by === 'hand' && snapshot.files.get(edit.path)?.unseen && edit.before === ABSENT);
  for (const edit of edits.filter(isHeld)) held.set(edit.path, edit.after);
  for (const file of held.keys())
    if (!snapshot.files.has(file) || snapshot.files.get(file)?.is_clean) held.delete(file);
  Object.assign(board.feature, { by_hand: undefined, unseen: unseenWrites(next) });
  board.work = undefined;
  return { next: { ...next, held }, isIncomplete: mayRestore && Boolean(rescued?.isIncomplete) };
}

/** The feature is saved first: counting a stretch twice does no harm, but losing one would. */
function store(desk: Desk, ledger: Ledger): void {
  saveFeature(desk);
  if (desk.warnings.length > 0) writeWhole(scratchFile(desk.board.place, UNTOLD), desk.warnings.join('\n'));
  writeLedger(desk.board.place, ledger);
}

function firstLedger(desk: Desk): Ledger {
  const { board } = desk;
  const { place } = board;
  endCheckpoints(desk);
  pruneStore();
  prepareStore(place);
  // A build that began without checkpoints, by hand or under an earlier release, is known only from git.
  const work = board.plan && hasBuildBegun(board) ? workOf(board) : undefined;
  const snapshot = takeSnapshot(scopeOf(place), undefined);
  const edits = (work?.changes ?? [])
    .filter(({ path }) => !work?.mixed.includes(path) && snapshot.files.has(path))
    .map(({ path, before }) => ({
      path,
      before: isAbsentEntry(before) ? ABSENT : inGit(before),
      after: snapshot.files.get(path)?.version ?? ABSENT,
    }));
  const held = new Map([...snapshot.files].map(([path, { version }]) => [path, version]));
  for (const edit of edits) held.delete(edit.path);
  const id = `${new Date().toISOString().slice(0, 10)}-${Math.random().toString(36).slice(2, 8)}`;
  const ledger: Ledger = { version: 1, id, snapshot, held, steps: edits.length > 0 ? [{ by: 'hand', edits }] : [] };
  const unplanned = !board.plan && hasBuildBegun(board) ? workOf(board) : work;
  const built = [...new Set([...board.feature.built, ...(unplanned?.changes ?? []).map((change) => change.path)])];
  Object.assign(
    board.feature,
    attributed({ ...board.feature, checkpoints: id, built, by_hand: undefined }, ledger, 'user', [], namedFiles(board)),
  );
  board.work = undefined;
  return ledger;
}

/** Records the tree between turns, where that can be done. Then `open` is at work. */
export function checkpoint(desk: Desk, open?: Author): Ledger | undefined {
  const { board } = desk;
  if (!canCheckpoint(board.place)) return undefined;
  const last = ledgerOf(board);
  const ledger = last ? advance(desk, last, { by: isBuiltByHand(board) ? 'hand' : 'user' }).next : firstLedger(desk);
  store(desk, { ...ledger, open });
  return ledger;
}

/** Runs `work` between two checkpoints. `guardedOnFailure` are files of the build's that it must not lose either. */
export async function checkpointed<T>(
  desk: Desk,
  by: Author,
  work: () => Promise<T>,
  guardedOnFailure: string[] = [],
): Promise<T> {
  const ledger = checkpoint(desk, by);
  const close = (alsoGuarded: string[]) => {
    const stretch = ledger && advance(desk, ledger, { by, alsoGuarded });
    if (stretch) store(desk, stretch.next);
    return stretch;
  };
  const result = await work().catch((error) => {
    close(guardedOnFailure);
    throw error;
  });
  if (close([])?.isIncomplete)
    throw new UserError(
      "Stopped: some of the user's work could not be put back, as something else is in its place.",
      2,
    );
  return result;
}

/** When a builder whose run was killed last did anything. While one of its commands was running, there is no telling. */
function lastActive(place: Place): number {
  const events = scratchFile(place, EVENTS);
  const lastEvent = attempt(() => readEnd(events, 'tail', 100_000).trimEnd().split('\n').at(-1));
  return lastEvent?.startsWith('{"type":"item.started"') ? Infinity : (statOf(events)?.mtimeMs ?? Infinity);
}

/** Ends the stretch of a command that was killed. What has been written since is the user's. */
export function recoverCheckpoints(desk: Desk): void {
  const { board } = desk;
  const ledger = board.feature.checkpoints && board.problems.length === 0 ? ledgerOf(board) : undefined;
  if (!ledger?.open || !canCheckpoint(board.place)) return;
  const until = ledger.open === 'builder' ? lastActive(board.place) : 0;
  const isUsers = (edit: Edit, now: Snapshot) => (now.files.get(edit.path)?.changed_at ?? 0) > until;
  store(
    desk,
    advance(desk, ledger, { by: ledger.open, isUsers, alsoGuarded: ledger.open === 'hook' ? board.feature.built : [] })
      .next,
  );
}

/** The ledger as `undo` needs it. A builder at work by hand may not have marked its task yet. */
export function finalLedger(desk: Desk): Ledger | undefined {
  const { board } = desk;
  // A builder's `git clean` takes the handoff folder too, and leaves the ledger without its feature.
  const ledger = board.entries.size === 0 ? readLedger(board.place) : ledgerOf(board);
  if (!ledger) return board.entries.size > 0 ? checkpoint(desk) : undefined;
  const named = namedFiles(board);
  const isBuildersTurn = !board.feature.driven && (board.phase === 'plan-ready' || board.phase === 'review-fixes');
  const isUsers = ({ path, after }: Edit) =>
    board.entries.size === 0 ? after !== ABSENT : !isBuiltByHand(board) && !(isBuildersTurn && named.has(path));
  const isAllUsers = board.entries.size > 0 && !isBuildersTurn && !isBuiltByHand(board);
  return advance(desk, ledger, { by: isAllUsers ? 'user' : 'hand', isUsers }).next;
}

/** Drops the checkpoints. If their feature was not committed, copies are kept of what the user has lost since the last. */
export function endCheckpoints(desk: Desk, isCommitted = false): void {
  const { place } = desk.board;
  const ledger = isCommitted || !canCheckpoint(place) ? undefined : attempt(() => readLedger(place));
  if (ledger) {
    const scope = scopeOf(place);
    const { isIncomplete, warnings } = rescue(scope, ledger, takeSnapshot(scope, ledger.snapshot), 'hand', false);
    if (isIncomplete) desk.warnings.push(...warnings);
  }
  attempt(() => dropLedger(place));
}
