import { existsSync, rmdirSync } from 'node:fs';
import { attempt, UserError } from '#base/errors';
import { readIfThere, readStdin, STDIN } from '#base/files';
import { lines } from '#base/text';
import { remove } from '#base/write';
import { type Report, tell } from '#cli/output';
import { nextLine } from '#handoff/moves/advice';
import { finishCommit } from '#handoff/moves/commit/finish';
import { type Location, UNTOLD } from '#handoff/protocol/files';
import { type Outcome, warningsOf } from '#handoff/protocol/move';
import { PHASES } from '#handoff/protocol/phases';
import { isIdle } from '#handoff/protocol/state';
import { checkpoint, recoverCheckpoints } from '#handoff/store/checkpoints';
import { liftGuard } from '#handoff/store/guard';
import { finishJournal } from '#handoff/store/journal';
import {
  commandLine,
  findLocation,
  type LocationOptions,
  lockFile,
  requireOwnFolder,
  scratchFile,
} from '#handoff/store/location';
import { openSession, type Session } from '#handoff/store/session';
import { scanOf } from '#handoff/store/tree';
import { type Lock, withLock } from '#process/lock';
import { requireNoSecret } from '#safety/secrets/scan';

/** An agent may send two short commands at once. */
const PATIENCE_MS = 1000;

/** Works on the handoff folder under its lock, after completing whatever a killed command left half done. */
export async function withSession<T>(
  location: Location,
  work: (session: Session, hadCommitted: boolean) => T | Promise<T>,
): Promise<T> {
  const isNew = !existsSync(location.folder);
  if (!existsSync(location.project)) throw new UserError(`${location.project} does not exist. Correct --handoff-dir.`);
  requireOwnFolder(location);
  async function recoverAndWork(lock: Lock): Promise<T> {
    const tampering = liftGuard(location);
    finishJournal(location);
    const untold = scratchFile(location, UNTOLD);
    const session = openSession(location, lock, readIfThere(untold).split('\n').filter(Boolean));
    try {
      await recoverCheckpoints(session);
      if (tampering) throw tampering;
      return await work(session, await finishCommit(session));
    } finally {
      // A command that is refused, or has no room for warnings, must not swallow them.
      for (const warning of session.warnings) tell(`Warning: ${warning}`);
      remove(untold);
    }
  }
  const advice = `If it is a run, wait for it: ${commandLine(location, 'wait')}`;
  // Only an empty folder goes: the one that was made for the lock of a refused command.
  return withLock(lockFile(location), { advice, patienceMs: PATIENCE_MS }, recoverAndWork).finally(
    () => isNew && attempt(() => rmdirSync(location.folder)),
  );
}

/** Makes a command of a transition. `closing` gives its last line, from the state that follows. */
export function transition<Options extends LocationOptions & { file?: string | undefined }>(
  act: (session: Session, options: Options, hadCommitted: boolean) => Outcome | Promise<Outcome>,
  closing = nextLine,
) {
  return (options: Options): Promise<Report> => {
    if (options.file === STDIN) readStdin();
    return withSession(findLocation(options), async (session, hadCommitted) => {
      if (options.file) requireNoSecret(options.file, scanOf(session.state));
      const outcome = await act(session, options, hadCommitted);
      const { move, summary, data } = outcome;
      if (move) session.apply(move);
      // A feature gets its first checkpoint as it begins, and one more for each report of a builder's.
      const { feature } = session.state;
      if (move && !isIdle(session.state) && (feature.by_hand || !feature.checkpoints)) checkpoint(session);
      const { phase } = session.state;
      const warnings = [...session.warnings.splice(0), ...warningsOf(outcome)];
      return {
        text: lines(summary, ...warnings.map((warning) => `Warning: ${warning}`), closing(session.state)),
        data: { phase, actor: PHASES[phase].actor, summary, warnings, ...data },
      };
    });
  };
}
