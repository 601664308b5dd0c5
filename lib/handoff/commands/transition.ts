import { existsSync, rmdirSync } from 'node:fs';
import { attempt, UserError } from '../../base/errors.ts';
import { readRecordText } from '../../base/files.ts';
import { lines } from '../../base/text.ts';
import { remove } from '../../base/write.ts';
import { type Report, tell } from '../../cli/output.ts';
import { withLock } from '../../process/lock.ts';
import { actionOf, nextLine } from '../moves/advice.ts';
import { finishCommit } from '../moves/commit/finish.ts';
import { ACTORS, type Phase, UNTOLD } from '../protocol/files.ts';
import { type Board, readBoard } from '../protocol/state.ts';
import { checkpoint, recoverCheckpoints } from '../store/checkpoints.ts';
import { liftGuard } from '../store/guard.ts';
import { withLapse } from '../store/load.ts';
import {
  findPlace,
  lockFile,
  type Place,
  type PlaceOptions,
  requireOwnFolder,
  scratchFile,
  step,
} from '../store/location.ts';
import { type Desk, finishJournal } from '../store/session.ts';

/** An agent may send two short commands at once. */
const PATIENCE_MS = 1000;

/** Works on the handoff folder under its lock, after completing whatever a killed command left half done. */
export async function withDesk<T>(place: Place, work: (desk: Desk) => T | Promise<T>): Promise<T> {
  const isNew = !existsSync(place.folder);
  if (!existsSync(place.project)) throw new UserError(`${place.project} does not exist. Correct --handoff-dir.`);
  requireOwnFolder(place);
  try {
    const advice = `If it is a run, wait for it: ${step(place, 'wait')}`;
    return await withLock(lockFile(place), { advice, patienceMs: PATIENCE_MS }, async (lock) => {
      const tampering = liftGuard(place);
      finishJournal(place);
      const desk: Desk = {
        board: readBoard(place),
        lock,
        warnings: readRecordText(scratchFile(place, UNTOLD)).split('\n').filter(Boolean),
      };
      try {
        recoverCheckpoints(desk);
        if (tampering) throw tampering;
        desk.wasCommitRecovered = await finishCommit(desk);
        desk.board = withLapse(desk.board);
        return await work(desk);
      } finally {
        // A command that is refused, or has no room for warnings, must not swallow them.
        for (const warning of desk.warnings) tell(`Warning: ${warning}`);
        remove(scratchFile(place, UNTOLD));
      }
    });
  } finally {
    // Only an empty folder goes: the one that was made for the lock of a refused command.
    if (isNew) attempt(() => rmdirSync(place.folder));
  }
}

export function requireSound({ problems }: Pick<Board, 'problems'>): void {
  if (problems.length > 0) throw new UserError(problems.join('\n'));
}

export function requirePhase(board: Board, command: string, ...phases: Phase[]): void {
  requireSound(board);
  if (phases.includes(board.phase)) return;
  throw new UserError(
    `"${command}" does not fit the phase ${board.phase}. ${actionOf(board)} See: ${step(board.place, 'next')}`,
  );
}

/** What a transition did. `next` replaces the usual closing line, while the turn stays with the same tool. */
export interface Outcome {
  summary: string;
  warnings?: (string | false)[];
  next?: string;
  data?: object;
}

export const warningsOf = ({ warnings = [] }: Outcome) => warnings.filter((warning) => warning !== false);

/** Makes a command of a transition. */
export function transition<Options extends PlaceOptions>(
  act: (desk: Desk, options: Options) => Outcome | Promise<Outcome>,
) {
  return (options: Options): Promise<Report> =>
    withDesk(findPlace(options), async (desk) => {
      const outcome = await act(desk, options);
      const { phase } = desk.board;
      const warnings = [...desk.warnings.splice(0), ...warningsOf(outcome)];
      return {
        text: lines(
          outcome.summary,
          ...warnings.map((warning) => `Warning: ${warning}`),
          outcome.next ?? nextLine(desk.board),
        ),
        data: { phase, actor: ACTORS[phase], summary: outcome.summary, warnings, ...outcome.data },
      };
    });
}

/** Makes a command of a builder's transition. What has changed since the last checkpoint then counts as the build's. */
export const byHand = <Options extends PlaceOptions>(act: (desk: Desk, options: Options) => Outcome) =>
  transition((desk, options: Options) => {
    desk.board.feature.by_hand = true;
    const outcome = act(desk, options);
    checkpoint(desk);
    return outcome;
  });
