import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { UserError } from '../shared/errors.ts';
import { requireRepository } from '../shared/git.ts';
import { MAX_OUTPUT, type Report } from '../shared/output.ts';
import { lines, oneLine, paragraphs } from '../shared/text.ts';
import { makeIgnoredFolder, remove, writeWhole } from '../shared/write.ts';
import { type Board, readBoard, signalAt } from './board.ts';
import { checkCommand } from './check.ts';
import { assemble, type Crew, secretsToDeny } from './crew.ts';
import { requireSound, withDesk } from './desk.ts';
import { drive, preview, stopFor } from './driver.ts';
import { newFeature } from './feature.ts';
import { withLapse } from './lapse.ts';
import { ACTORS, RECORD, RESULT } from './names.ts';
import { briefText } from './next.ts';
import { DEFAULT_CAP, type RunOptions } from './options.ts';
import { findPlace, inFolder, scratchFile, step } from './place.ts';
import { describeSpending, record } from './record.ts';
import { type Desk, save, saveFeature } from './save.ts';
import { specFiles } from './spec.ts';
import { isFailure, type Stop } from './stop.ts';

const MAX_WARNINGS = 20;

/** The board as it is once the request is taken up, in memory only. Repeating a request goes on with its feature. */
function withRequest(board: Board, { request, as }: RunOptions): Board {
  const { phase, place, feature } = board;
  if (!request && phase === 'init' && !feature.request && !as)
    throw new UserError('Say what to build: run "the feature request".');
  if (!request || request === feature.request) return board;
  if (phase !== 'init' && phase !== 'done') {
    throw new UserError(
      `Another feature is not finished (phase ${phase}). Go on with "run" alone; or, if the user wants to drop it, "reset".`,
    );
  }
  const fresh = { ...newFeature(), request, other_specs: specFiles(place.project) };
  return { ...board, phase: 'init', plan: undefined, leader: undefined, findings: [], feature: fresh };
}

/** The options that shape a run, for the command that goes on with it. A cap that the stop raises is left to the stop. */
function carriedOptions(options: RunOptions, goOn: string[]): string[] {
  const { as, codexModel, codexEffort, claudeModel, claudeEffort, codexBin, maxReviews, maxChecks, maxSpecIssues } =
    options;
  const raised = (cap: number) => cap !== DEFAULT_CAP && String(cap);
  const values = {
    '--as': as,
    '--codex-model': codexModel,
    '--codex-effort': codexEffort,
    '--claude-model': claudeModel,
    '--claude-effort': claudeEffort,
    '--codex-bin': codexBin,
    '--max-reviews': raised(maxReviews),
    '--max-checks': raised(maxChecks),
    '--max-spec-issues': raised(maxSpecIssues),
  };
  const carried = Object.entries(values).flatMap(([name, value]) =>
    value && !goOn.includes(name) ? [name, value] : [],
  );
  return goOn[0] === 'run' ? [...carried, '--detach'] : [];
}

function runReport({ desk: { board }, options, warnings: all }: Crew, stop: Stop): Report {
  const { phase, place, feature } = board;
  const goOn = stop.goOn ?? ['run'];
  const command =
    stop.reason === 'done' || stop.reason === 'your-turn'
      ? null
      : step(place, ...goOn, ...carriedOptions(options, goOn));
  const { commit_hash = null, commit_message = '' } =
    phase === 'done' ? (signalAt(board, 'committed')?.fields ?? {}) : {};
  const warnings = [...all];
  const head = lines(
    stop.message,
    commit_hash !== null &&
      `${String(commit_hash).slice(0, 12)} ${oneLine(String(commit_message).split('\n')[0] ?? '')}`,
    ...warnings.slice(0, MAX_WARNINGS).map((warning) => `Warning: ${oneLine(warning, 300)}`),
    warnings.length > MAX_WARNINGS && `${warnings.length - MAX_WARNINGS} more warnings are in the record.`,
    ...describeSpending(feature),
    `Record: ${inFolder(place, RECORD)}`,
  );
  // Progress on stderr takes up to 5,000 characters of what the host shows.
  const brief = stop.reason === 'your-turn' ? briefText(board, MAX_OUTPUT - 5000 - head.length) : null;
  return {
    text: paragraphs(head, brief, command && `Next (phase ${phase}): ${command}`),
    failure: isFailure(stop) ? stop.message.split('\n')[0] : undefined,
    data: {
      phase,
      actor: ACTORS[phase],
      stopped: stop.reason,
      message: stop.message,
      next: command,
      commit_hash,
      spent: feature.spent,
      warnings,
      brief,
    },
  };
}

async function runToStop(crew: Crew): Promise<Stop> {
  try {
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
  if (!stopFor(board, options) && board.phase !== 'review-passed') secretsToDeny(crew);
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
  saveFeature(crew.desk);
  record(
    crew,
    stop.reason === 'done' ? 'Done' : 'Stopped',
    stop.message,
    lines(...describeSpending(crew.desk.board.feature).map((line) => `- ${line}`)),
  );
  const report = runReport(crew, stop);
  writeWhole(scratchFile(place, RESULT), JSON.stringify(report));
  return report;
}

export async function run(options: RunOptions): Promise<Report> {
  const place = findPlace(options);
  requireRepository(place.project, '"run"');
  const temp = path.join(tmpdir(), `handoff-${randomUUID()}`);
  if (!options.dryRun) return withDesk(place, (desk) => runOnDesk(desk, options, temp)).finally(() => remove(temp));
  const board = withLapse(readBoard(place));
  requireSound(board);
  const desk = { board: withRequest(board, options), lock: { cancelled: false, track() {} } };
  return preview(assemble(desk, options, temp));
}
