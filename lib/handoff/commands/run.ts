import { UserError } from '#base/errors';
import { lines } from '#base/text';
import { makeIgnoredFolder, remove, writeWhole } from '#base/write';
import type { Report } from '#cli/output';
import { requireRepository } from '#git/git';
import { requireValid } from '#handoff/moves/advice';
import { checkCommand } from '#handoff/moves/check';
import { newFeature } from '#handoff/protocol/feature';
import { RESULT } from '#handoff/protocol/files';
import { type FeatureState, isIdle } from '#handoff/protocol/state';
import type { Stop } from '#handoff/protocol/stop';
import { type Run, settingFor } from '#handoff/run/context';
import { drive, preflight, preview } from '#handoff/run/drive';
import type { RunOptions } from '#handoff/run/options';
import { addToRecord, describeSpending, noteWarnings, runReport } from '#handoff/run/record';
import { lookAt } from '#handoff/store/folder';
import { findLocation, requireOwnFolder, scratchFile } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { specFiles } from '#handoff/store/spec';
import { withSession } from './transition.ts';

/** The state as it is once the request is taken up, in memory only. Repeating a request goes on with its feature. */
function withRequest(state: FeatureState, { request, as }: RunOptions): FeatureState {
  requireValid(state);
  const { phase, location, feature } = state;
  if (!request && phase === 'init' && !feature.request && !as)
    throw new UserError('Say what to build: run "the feature request".');
  if (!request || request === feature.request) return state;
  if (!isIdle(state)) {
    throw new UserError(
      `Another feature is not finished (phase ${phase}). Go on with "run" alone; or, if the user wants to drop it, "reset".`,
    );
  }
  const fresh = { ...newFeature(), request, other_specs: specFiles(location.project) };
  return { ...state, phase: 'init', plan: undefined, leader: undefined, findings: [], feature: fresh };
}

async function runToStop(run: Run): Promise<Stop> {
  try {
    return await drive(run);
  } catch (error) {
    if (!(error instanceof UserError) || (error.exitCode === 1 && !run.hasSpent)) throw error;
    return { reason: 'failed', message: error.message };
  }
}

async function runInSession(session: Session, options: RunOptions): Promise<Report> {
  const { location } = session.state;
  const state = withRequest(session.state, options);
  const run: Run = { ...settingFor(state, options), session, announced: 0, hasSpent: false };
  preflight(run, state);
  if (!checkCommand(state) && state.phase !== 'done')
    run.warnings.add(`No check is set, so no test is run. The user can name one with: allow check "npm test"`);

  // Nothing is refused from here on.
  makeIgnoredFolder(location.folder);
  remove(scratchFile(location, RESULT));
  if (state !== session.state) {
    session.apply({ afresh: true, feature: state.feature });
    addToRecord(run, 'Request', options.request);
  }
  const stop = await runToStop(run);
  noteWarnings(run);
  const spent = describeSpending(session.state.feature).map((line) => `- ${line}`);
  addToRecord(run, stop.reason === 'done' ? 'Done' : 'Stopped', stop.message, lines(...spent));
  const report = runReport(run, stop);
  writeWhole(scratchFile(location, RESULT), JSON.stringify(report));
  return report;
}

export async function runHere(options: RunOptions): Promise<Report> {
  const location = findLocation(options);
  requireRepository(location.project, '"run"');
  if (!options.dryRun) return withSession(location, (session) => runInSession(session, options));
  requireOwnFolder(location);
  const state = withRequest(await lookAt(location), options);
  return preview(settingFor(state, options), state);
}
