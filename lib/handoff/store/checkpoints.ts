import { attempt, succeeds, UserError } from '#base/errors';
import { statOf } from '#base/files';
import { readEnd } from '#base/line-reader';
import { isUnderAny, pathsOf, relativeTo, repositoryRoot } from '#base/paths';
import { randomId } from '#base/random-id';
import { writeWhole } from '#base/write';
import { type Edit, editsBetween, passedOver, type Snapshot, takeSnapshot } from '#git/snapshot';
import { isAbsentEntry } from '#git/status';
import { survey } from '#git/survey';
import { ABSENT, inGit } from '#git/versions';
import type { Feature } from '#handoff/protocol/feature';
import { EVENTS, type Location, UNTOLD } from '#handoff/protocol/files';
import { PHASES } from '#handoff/protocol/phases';
import type { FeatureState } from '#handoff/protocol/state';
import { hasBuildBegun, isBuiltByHand } from '#handoff/protocol/state';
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
import { scratchFile } from './location.ts';
import { protectedPaths } from './protected-paths.ts';
import { rescue, type Stretch } from './rescue.ts';
import type { Session } from './session.ts';
import { namedFiles, specPath } from './spec.ts';
import { workOf } from './work.ts';

/** The ledger of this very feature. One that was ended by hand may have left another behind. */
export function ledgerOf({ location, feature }: FeatureState): Ledger | undefined {
  const ledger = readLedger(location);
  return ledger?.id === feature.checkpoints ? ledger : undefined;
}

/** Inside a host's sandbox, the home folder is read-only. */
const canCheckpoint = (location: Location) =>
  Boolean(repositoryRoot(location.project)) && succeeds(() => prepareStore(location));

/** What is too large to save, as things stand. Writes nothing. */
export function unsavedPaths(state: FeatureState): string[] {
  const last = ledgerOf(state)?.snapshot;
  return [...new Set([...(last?.unsaved ?? []), ...survey(scopeOf(state.location), passedOver(last)).unsaved])];
}

/** Ends the stretch since the last checkpoint: saves the tree, rescues the user's work, and notes who wrote what. */
function advance({ state, warnings }: Session, ledger: Ledger, stretch: Stretch) {
  const { by, isUsers } = stretch;
  const scope = scopeOf(state.location);
  let snapshot = takeSnapshot(scope, ledger.snapshot);
  // A builder cannot write these, or is caught by the guard, so what changes there is the user's doing.
  const guarded = new Set(
    by === 'user' || by === 'hand' ? [] : protectedPaths(state).map((file) => relativeTo(scope.project, file)),
  );
  const isExpected = (file: string) => file === specPath(state) || isUnderAny(guarded, file);
  const rescued = by === 'user' ? undefined : rescue(scope, ledger, snapshot, { ...stretch, isExpected });
  if (rescued?.hasRestored) snapshot = takeSnapshot(scope, ledger.snapshot);
  warnings.push(...(rescued?.warnings ?? []));
  // What the build has made too large to save is not the user's, and must stay writable.
  if (rescued) snapshot.unsaved = snapshot.unsaved.filter((name) => ledger.snapshot.unsaved.includes(name));

  const edits = editsBetween(ledger.snapshot, snapshot);
  const isTheirs = (edit: Edit) =>
    by === 'user' || isUnderAny(guarded, edit.path) || Boolean(isUsers?.(edit, snapshot));
  const steps = [
    { by, edits: edits.filter((edit) => !isTheirs(edit)) },
    { by: 'user' as const, edits: edits.filter(isTheirs) },
  ].filter((step) => step.edits.length > 0);
  const next = { ...ledger, snapshot, open: undefined, steps: [...ledger.steps, ...steps] };
  let feature: Feature = { ...state.feature, by_hand: undefined, unseen: unseenWrites(next) };
  for (const step of by === 'user' ? [{ by, edits }] : steps)
    feature = { ...feature, ...attributed(feature, next, step.by, step.edits, namedFiles(state)) };

  const held = new Map(ledger.held);
  // An ignored file that appears during a stretch by hand may well be the user's.
  const isHeld = (edit: Edit) =>
    isTheirs(edit) || (by === 'hand' && snapshot.files.get(edit.path)?.unseen && edit.before === ABSENT);
  for (const edit of edits.filter(isHeld)) held.set(edit.path, edit.after);
  for (const file of held.keys())
    if (!snapshot.files.has(file) || snapshot.files.get(file)?.is_clean) held.delete(file);
  return { ledger: { ...next, held }, feature, isBlocked: rescued?.isBlocked };
}

/** The ledger goes last: counting a stretch twice does no harm, but losing one would. */
function store(session: Session, { ledger, feature }: { ledger: Ledger; feature: Feature }, open?: Author): Ledger {
  const { location } = session.state;
  session.update(feature);
  if (session.warnings.length > 0) writeWhole(scratchFile(location, UNTOLD), session.warnings.join('\n'));
  writeLedger(location, { ...ledger, open });
  return ledger;
}

function begin(session: Session) {
  const { state } = session;
  endCheckpoints(session);
  pruneStore();
  prepareStore(state.location);
  const snapshot = takeSnapshot(scopeOf(state.location), undefined);
  // A build that began without checkpoints, by hand or under an earlier release, is known only from git.
  const { changes = [], mixed = [] } = hasBuildBegun(state) ? workOf(state) : {};
  const edits = (state.plan ? changes : []).flatMap(({ path, before }) => {
    const after = snapshot.files.get(path)?.version;
    return after === undefined || mixed.includes(path)
      ? []
      : { path, before: isAbsentEntry(before) ? ABSENT : inGit(before), after };
  });
  const held = new Map([...snapshot.files].map(([path, { version }]) => [path, version]));
  for (const edit of edits) held.delete(edit.path);
  const id = `${new Date().toISOString().slice(0, 10)}-${randomId().slice(0, 6)}`;
  const ledger: Ledger = { version: 1, id, snapshot, held, steps: [{ by: 'hand', edits }] };
  const built = [...state.feature.built, ...pathsOf(changes)];
  const feature = { ...state.feature, checkpoints: id, built, by_hand: undefined };
  return { ledger, feature: { ...feature, ...attributed(feature, ledger, 'user', [], namedFiles(state)) } };
}

/** Records the tree between turns, where that can be done. Then `open` is at work. */
export function checkpoint(session: Session, open?: Author): Ledger | undefined {
  const { state } = session;
  if (!canCheckpoint(state.location)) return undefined;
  const last = ledgerOf(state);
  return store(
    session,
    last ? advance(session, last, { by: isBuiltByHand(state) ? 'hand' : 'user' }) : begin(session),
    open,
  );
}

/** Runs `work` between two checkpoints. `guardedOnFailure` are files of the build's that it must not lose either. */
export function checkpointed<T>(
  session: Session,
  by: Author,
  work: () => Promise<T>,
  guardedOnFailure: string[] = [],
): Promise<T> {
  const ledger = checkpoint(session, by);
  function close(alsoGuarded: string[]): boolean | undefined {
    const stretch = ledger && advance(session, ledger, { by, alsoGuarded });
    if (stretch) store(session, stretch);
    return stretch?.isBlocked;
  }
  return session.during(async () => {
    const result = await work().catch((error) => {
      close(guardedOnFailure);
      throw error;
    });
    if (!close([])) return result;
    throw new UserError('Stopped: some uncommitted work could not be put back, as something else is in its place.', 2);
  });
}

/** When a builder whose run was killed last did anything. While one of its commands was running, there is no telling. */
function lastActive(location: Location): number {
  const events = scratchFile(location, EVENTS);
  const lastEvent = attempt(() => readEnd(events, 'tail', 100_000).trimEnd().split('\n').at(-1));
  return lastEvent?.startsWith('{"type":"item.started"') ? Infinity : (statOf(events)?.mtimeMs ?? Infinity);
}

/** Ends the stretch of a command that was killed. What has been written since is the user's. */
export async function recoverCheckpoints(session: Session): Promise<void> {
  const { location, feature, problems } = session.state;
  const ledger = feature.checkpoints && problems.length === 0 ? ledgerOf(session.state) : undefined;
  if (!ledger?.open || !canCheckpoint(location)) return;
  const by = ledger.open;
  const until = by === 'builder' ? lastActive(location) : 0;
  const isUsers = (edit: Edit, now: Snapshot) => (now.files.get(edit.path)?.changed_at ?? 0) > until;
  await session.during(async () =>
    store(session, advance(session, ledger, { by, isUsers, alsoGuarded: by === 'hook' ? feature.built : [] })),
  );
}

/** The ledger as `undo` needs it. A builder at work by hand may not have marked its task yet. */
export function finalLedger(session: Session): Ledger | undefined {
  const { state } = session;
  // A builder's `git clean` takes the handoff folder too, and leaves the ledger without its feature.
  const ledger = state.entries.size === 0 ? readLedger(state.location) : ledgerOf(state);
  if (!ledger) return state.entries.size > 0 ? checkpoint(session) : undefined;
  const named = namedFiles(state);
  const isBuildersTurn = !state.feature.driven && PHASES[state.phase].actor === 'codex';
  const isUsers = ({ path, after }: Edit) =>
    state.entries.size === 0 ? after !== ABSENT : !isBuiltByHand(state) && !(isBuildersTurn && named.has(path));
  const isAllUsers = state.entries.size > 0 && !isBuildersTurn && !isBuiltByHand(state);
  return advance(session, ledger, { by: isAllUsers ? 'user' : 'hand', isUsers }).ledger;
}

/** Drops the checkpoints. If their feature was not committed, copies are kept of what the user has lost since the last. */
export function endCheckpoints(session: Session, isCommitted = false): void {
  const { location } = session.state;
  const ledger = isCommitted || !canCheckpoint(location) ? undefined : attempt(() => readLedger(location));
  if (ledger) {
    const scope = scopeOf(location);
    const { hasLost, warnings } = rescue(scope, ledger, takeSnapshot(scope, ledger.snapshot), { by: 'hand' });
    if (hasLost) session.warnings.push(...warnings);
  }
  attempt(() => dropLedger(location));
}
