import { existsSync } from 'node:fs';
import { UserError } from '#base/errors';
import { readMessage } from '#base/files';
import { lines, paragraphs } from '#base/text';
import { makeIgnoredFolder, remove, writeWhole } from '#base/write';
import type { Report } from '#cli/output';
import { requireRepository } from '#git/git';
import { requireValid } from '#handoff/moves/advice';
import { checkCommand } from '#handoff/moves/check';
import { steered, steering } from '#handoff/moves/steering';
import { newFeature } from '#handoff/protocol/feature';
import { ACTIVITY, type Location, RECORD, RESULT } from '#handoff/protocol/files';
import { describeSpending } from '#handoff/protocol/spending';
import { type FeatureState, isIdle, stateOf } from '#handoff/protocol/state';
import type { Stop } from '#handoff/protocol/stop';
import { type Run, settingFor } from '#handoff/run/context';
import { drive, preflight, preview } from '#handoff/run/drive';
import type { RunOptions } from '#handoff/run/options';
import { addToRecord, noteWarnings, runReport } from '#handoff/run/record';
import { TurnFailure } from '#handoff/run/turn';
import { clearAway, closeWorktree, openWorktree } from '#handoff/run/worktree';
import { lookAt } from '#handoff/store/folder';
import { findLocation, inFolder, requireOwnFolder, scratchFile } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { specFiles } from '#handoff/store/spec';
import { requireNoSecret, scanSecrets } from '#safety/secrets/scan';
import { withSession } from './transition.ts';
import { finalReport, mergeCommand } from './worktrees.ts';

function requestOf(
  { project, worktree }: Location,
  { request, file, worktree: isMade }: RunOptions,
): string | undefined {
  // The command that made the worktree has read the request, perhaps from stdin.
  if (worktree && isMade) return undefined;
  if (file) requireNoSecret(file, scanSecrets(project));
  const text = paragraphs(request, file && readMessage(file)) || undefined;
  if (worktree && text && text !== worktree.request)
    throw new UserError('A worktree holds one feature. Change it with --revise, or begin another with --worktree.');
  return text;
}

/** The state as it is once the request is taken up, in memory only. Repeating a request goes on with its feature. */
function withRequest(state: FeatureState, options: RunOptions): FeatureState {
  requireValid(state);
  const { phase, location, feature } = state;
  const request = options.request ?? (phase === 'init' ? location.worktree?.request : undefined);
  if (!request && phase === 'init' && !feature.request && (!options.as || options.revise))
    throw new UserError('Say what to build: run "the feature request".');
  if (!request || request === feature.request) return state;
  if (!isIdle(state)) {
    throw new UserError(
      `Another feature is not finished (phase ${phase}). Go on with "run" alone, change it with --revise, or build beside it with --worktree. The user can drop it with "reset".`,
    );
  }
  const needs_setup = location.worktree && true;
  const fresh = { ...newFeature(), request, other_specs: specFiles(location.project), needs_setup };
  return { ...state, phase: 'init', plan: undefined, leader: undefined, findings: [], feature: fresh };
}

/** All that the command line does to the feature, in memory only. */
function takeUp(before: FeatureState, options: RunOptions) {
  const requested = withRequest(before, options);
  const move = steering(requested, options);
  return { isNew: requested !== before, move, state: steered(requested, move) };
}

async function runToStop(run: Run): Promise<Stop> {
  try {
    return await drive(run);
  } catch (error) {
    if (!(error instanceof UserError) || (error.exitCode === 1 && !run.hasSpent)) throw error;
    return {
      reason: 'failed',
      message: error.message,
      resetsAt: error instanceof TurnFailure ? error.resetsAt : undefined,
    };
  }
}

function conclude(run: Run, stop: Stop): Report {
  const { state } = run.session;
  const { worktree } = state.location;
  if (!worktree || stop.reason !== 'done') return runReport(run, stop, inFolder(state.location, RECORD));
  return closeWorktree(state, worktree, (record, warning) => {
    if (warning) run.warnings.add(warning);
    const report = runReport(
      run,
      { ...stop, message: `The feature is committed on the branch ${worktree.branch}.` },
      record,
    );
    const next = mergeCommand(worktree);
    return {
      text: `${report.text}\n\nNext, to merge it: ${next}`,
      data: { ...report.data, branch: worktree.branch, next },
    };
  });
}

async function runInSession(session: Session, options: RunOptions): Promise<Report> {
  const { location, feature: before } = session.state;
  const { isNew, move, state } = takeUp(session.state, options);
  const run: Run = { ...settingFor(state, options), session, announced: 0, hasSpent: false };
  preflight(run, state);
  if (!checkCommand(state) && state.phase !== 'done')
    run.warnings.add(`No check is set, so no test is run. The user can name one with: allow check "npm test"`);

  // Nothing is refused from here on.
  makeIgnoredFolder(location.folder);
  for (const name of [RESULT, ACTIVITY]) remove(scratchFile(location, name));
  if (isNew) session.apply({ afresh: true, feature: state.feature });
  else if (move.objection) session.apply(move);
  else if (Object.keys(move.feature ?? {}).length > 0) session.update(move.feature ?? {});
  if (isNew) addToRecord(run, 'Request', state.feature.request);
  for (const { text, question } of state.feature.said?.slice(isNew ? 0 : before.said?.length) ?? [])
    addToRecord(run, question ? 'Answer' : 'Revision', text);

  const stop = await runToStop(run).finally(() => remove(scratchFile(location, ACTIVITY)));
  noteWarnings(run);
  const spent = describeSpending(session.state.feature).map((line) => `- ${line}`);
  addToRecord(run, stop.reason === 'done' ? 'Done' : 'Stopped', stop.message, lines(...spent));
  const report = conclude(run, stop);
  if (existsSync(location.folder)) writeWhole(scratchFile(location, RESULT), JSON.stringify(report));
  return report;
}

/** A new feature for a worktree, as it would be in the main checkout, whatever feature that one has. */
function beside(location: Location, options: RunOptions): FeatureState {
  const request = requestOf(location, options);
  if (!request)
    throw new UserError('--worktree needs a request. To go on with a feature, use --in NAME; see "status".');
  return takeUp(stateOf(location, new Map(), {}), { ...options, request }).state;
}

/** Makes the worktree that `--worktree` asks for, unless the run would be refused, and returns its name. */
export function makeWorktree(options: RunOptions): Promise<string> {
  const location = findLocation(options);
  requireRepository(location.project, '"run"');
  const state = beside(location, options);
  preflight(settingFor(state, options), state);
  return openWorktree(location, state.feature.request ?? '');
}

export async function runHere(given: RunOptions): Promise<Report> {
  const location = findLocation(given);
  const { worktree } = location;
  const final = finalReport(location);
  if (worktree && final && !given.dryRun) {
    if (given.request ?? given.file ?? given.answer ?? given.revise ?? given.message)
      throw new UserError(`The feature is committed on the branch ${worktree.branch}. Give the text as a new request.`);
    clearAway(worktree);
    return final;
  }
  requireOwnFolder(location);
  requireRepository(location.project, '"run"');
  const options = { ...given, request: requestOf(location, given) };
  if (!options.dryRun) return withSession(location, (session) => runInSession(session, options));
  const state = given.worktree ? beside(location, given) : takeUp(await lookAt(location), options).state;
  return preview(settingFor(state, options), state);
}
