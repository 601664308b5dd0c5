import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { UserError } from '../../base/errors.ts';
import { storePath } from '../../base/paths.ts';
import { lines } from '../../base/text.ts';
import { makeIgnoredFolder, remove, writeWhole } from '../../base/write.ts';
import type { Report } from '../../cli/output.ts';
import { requireRepository } from '../../git/git.ts';
import { checkCommand } from '../moves/check.ts';
import { newFeature } from '../protocol/feature.ts';
import { RESULT } from '../protocol/files.ts';
import { type Board, isIdle, readBoard } from '../protocol/state.ts';
import type { Stop } from '../protocol/stop.ts';
import { assemble, type Crew, secretsToDeny, unsavedToProtect } from '../run/context.ts';
import { drive, preview, stopFor } from '../run/drive.ts';
import type { RunOptions } from '../run/options.ts';
import { describeSpending, noteWarnings, record } from '../run/record.ts';
import { runReport } from '../run/report.ts';
import { checkpoint } from '../store/checkpoints.ts';
import { withLapse } from '../store/load.ts';
import { findPlace, requireOwnFolder, scratchFile } from '../store/location.ts';
import { type Desk, save, saveFeature } from '../store/session.ts';
import { specFiles } from '../store/spec.ts';
import { workOf } from '../store/work.ts';
import { requireSound, withDesk } from './transition.ts';

/** The board as it is once the request is taken up, in memory only. Repeating a request goes on with its feature. */
function withRequest(board: Board, { request, as }: RunOptions): Board {
  const { phase, place, feature } = board;
  if (!request && phase === 'init' && !feature.request && !as)
    throw new UserError('Say what to build: run "the feature request".');
  if (!request || request === feature.request) return board;
  if (!isIdle(board)) {
    throw new UserError(
      `Another feature is not finished (phase ${phase}). Go on with "run" alone; or, if the user wants to drop it, "reset".`,
    );
  }
  const fresh = { ...newFeature(), request, other_specs: specFiles(place.project) };
  return { ...board, phase: 'init', plan: undefined, leader: undefined, findings: [], feature: fresh };
}

/** From here on, what the build did not write is the user's. A run that has nothing to do changes nothing. */
function takeOver({ desk, options }: Crew): void {
  if (desk.board.feature.driven || stopFor(desk.board, options)) return;
  const mustStay = desk.board.phase === 'review-passed' ? workOf(desk.board).changes.map((change) => change.path) : [];
  if (!checkpoint(desk))
    throw new UserError(
      `The checkpoints that protect the user's work cannot be written to ${storePath()}. Run this outside any sandbox.`,
    );
  Object.assign(desk.board.feature, { driven: true, built: [...desk.board.feature.built, ...mustStay] });
  saveFeature(desk);
}

async function runToStop(crew: Crew): Promise<Stop> {
  try {
    takeOver(crew);
    return await drive(crew);
  } catch (error) {
    if (!(error instanceof UserError) || (error.exitCode === 1 && !crew.hasSpent)) throw error;
    return { reason: 'failed', message: error.message };
  }
}

async function runOnDesk(desk: Desk, options: RunOptions, temp: string): Promise<Report> {
  requireSound(desk.board);
  const { place } = desk.board;
  const board = withRequest(desk.board, options);
  const crew = assemble({ ...desk, board }, options, temp);
  if (!stopFor(board, options) && board.phase !== 'review-passed') {
    secretsToDeny(crew);
    unsavedToProtect(crew);
  }
  if (!checkCommand(board) && board.phase !== 'done') {
    crew.warnings.add(`No check is set, so no test is run. The user can name one with: allow check "npm test"`);
  }

  // Nothing is refused from here on.
  makeIgnoredFolder(place.folder);
  remove(scratchFile(place, RESULT));
  if (board !== desk.board) {
    if (desk.board.entries.size > 0) save(desk, { afresh: true });
    saveFeature(crew.desk);
    crew.desk.board = readBoard(place);
    record(crew, 'Request', options.request);
  }
  const stop = await runToStop(crew);
  noteWarnings(crew);
  saveFeature(crew.desk);
  record(
    crew,
    stop.reason === 'done' ? 'Done' : 'Stopped',
    stop.message,
    lines(...describeSpending(crew.desk.board.feature).map((line) => `- ${line}`)),
  );
  const result = runReport(crew, stop);
  writeWhole(scratchFile(place, RESULT), JSON.stringify(result));
  return result;
}

export async function run(options: RunOptions): Promise<Report> {
  const place = findPlace(options);
  requireRepository(place.project, '"run"');
  const temp = path.join(tmpdir(), `handoff-${randomUUID()}`);
  if (!options.dryRun) return withDesk(place, (desk) => runOnDesk(desk, options, temp)).finally(() => remove(temp));
  requireOwnFolder(place);
  const board = withLapse(readBoard(place));
  requireSound(board);
  const desk = { board: withRequest(board, options), lock: { cancelled: false, track() {} }, warnings: [] };
  return preview(assemble(desk, options, temp));
}
