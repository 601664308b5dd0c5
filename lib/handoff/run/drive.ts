import { UserError } from '#base/errors';
import { pathsOf, storePath } from '#base/paths';
import type { Report } from '#cli/output';
import { requireValid } from '#handoff/moves/advice';
import { checkCommand, currentResult } from '#handoff/moves/check';
import { isVerified } from '#handoff/moves/commit/completeness';
import { activeHooks } from '#handoff/moves/commit/hooks';
import { sandboxFor } from '#handoff/moves/confinement';
import { type Facts, nextStep, type Step, stepsAhead } from '#handoff/protocol/next-step';
import type { FeatureState } from '#handoff/protocol/state';
import type { Stop } from '#handoff/protocol/stop';
import { checkpoint } from '#handoff/store/checkpoints';
import { isSpecEdited } from '#handoff/store/spec';
import { workOf } from '#handoff/store/work';
import { waitUntil } from '#process/processes';
import { localTime } from './activity.ts';
import { builderSeat } from './builder-seat.ts';
import type { Run, Setting } from './context.ts';
import { builderAccess, readAccess } from './context.ts';
import { addToRecord, begin } from './record.ts';
import { reviewerSeats } from './review/seats.ts';
import { challengerSeat, plannerSeat, type Seat } from './seats.ts';
import { takeStep } from './steps.ts';
import { TurnFailure } from './turn.ts';

const factsOf = (state: FeatureState, lastStep: Facts['lastStep']): Facts => ({
  lastStep,
  get check() {
    const passed = !checkCommand(state) || currentResult(state)?.passed;
    return passed === undefined ? 'due' : passed ? 'passed' : 'failed';
  },
  get isVerified() {
    return isVerified(state);
  },
  get isSpecEdited() {
    return isSpecEdited(state);
  },
  get mixed() {
    return workOf(state).mixed;
  },
});

/** From here on, what the build did not write is the user's. What a pass covers stays in. */
function takeOver({ session }: Run): void {
  const passed = session.state.phase === 'review-passed' ? pathsOf(workOf(session.state).changes) : [];
  if (!checkpoint(session))
    throw new UserError(
      `The checkpoints that protect uncommitted work cannot be written to ${storePath()}. Run this outside any sandbox.`,
    );
  session.update({ driven: true, built: [...new Set([...session.state.feature.built, ...passed])] });
}

/** Sleeps through a usage limit if the user asked for that. Any other error goes on its way. */
async function outwait(run: Run, error: unknown): Promise<undefined> {
  const resetsAt = error instanceof TurnFailure && run.options.waitForQuota && error.resetsAt;
  if (!resetsAt || resetsAt <= Date.now()) throw error;
  const doing = `Waiting for the usage limit to end, on ${localTime(resetsAt)}`;
  begin(run, doing, resetsAt);
  addToRecord(run, doing);
  // A timer stands still while a laptop is suspended, but the clock does not.
  await run.session.during(() => waitUntil(() => run.session.lock.cancelled || Date.now() >= resetsAt, Infinity));
  // The user may have worked meanwhile.
  checkpoint(run.session);
}

/** Takes one step after another, until there is a reason to stop. */
export async function drive(run: Run): Promise<Stop> {
  const { session, options } = run;
  if (session.state.feature.needs_setup || stepsAhead(session.state, options).length > 1) takeOver(run);
  for (let last: Step | undefined; ; ) {
    requireValid(session.state);
    if (session.lock.cancelled) throw new UserError('The run was cancelled.', 2);
    last = nextStep(session.state, options, factsOf(session.state, last?.kind));
    // The run stops once for a finding that keeps coming back.
    if (last.kind === 'stop' && last.stop.reason === 'no-progress') session.update({ recurring: undefined });
    const stop = await takeStep(run, last).catch((error) => outwait(run, error));
    if (stop) return stop;
  }
}

function seatFor(setting: Setting, state: FeatureState, step: Step): Seat<unknown> | undefined {
  if (step.kind === 'plan') return plannerSeat(setting, state);
  if (step.kind === 'challenge') return challengerSeat(setting, state);
  if (step.kind === 'review') return reviewerSeats(setting, state)[0];
  if (step.kind === 'build') return builderSeat(setting, state, step);
  const { kind } = step;
  return kind === 'polish' || kind === 'repair-check' || kind === 'repair-hook'
    ? builderSeat(setting, state, { kind })
    : undefined;
}

/** Finds what the run will need, so that whatever is missing or unconfirmed is reported before anything is spent. */
export function preflight(setting: Setting, state: FeatureState): void {
  const kinds = stepsAhead(state, setting.options).map(({ step }) => step.kind);
  if (kinds[0] === 'stop') return;
  sandboxFor('check', state, setting.sandbox);
  if (kinds.includes('commit') && activeHooks(state.location.project).length > 0)
    sandboxFor('hooks', state, setting.sandbox);
  if (kinds[0] === 'commit') return;
  const turn = { access: builderAccess(setting, state), prompt: () => '' };
  setting.codex.invocation(turn);
  if (kinds.includes('plan') || (kinds.includes('review') && setting.options.reviewer !== 'codex'))
    setting.claude.invocation({ ...turn, access: readAccess(setting, state) });
}

/** The next agent turn, as `--dry-run` shows it. */
export function preview(setting: Setting, state: FeatureState): Report {
  const ahead = stepsAhead(state, setting.options);
  for (const each of ahead) {
    const seat = seatFor(setting, each.state, each.step);
    if (seat) return seat.agent.preview(seat.turn);
  }
  const step = ahead[0]?.step;
  const text = `Dry run: no agent would be called. ${step?.kind === 'stop' ? step.stop.message : `The next step is "${step?.kind}".`}`;
  return { text, data: { folder: state.location.project, command: null, prompt: null } };
}
