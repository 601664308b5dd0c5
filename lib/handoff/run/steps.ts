import { readStatus } from '#base/status-line';
import { completeBuild, completeTask, recordObjection } from '#handoff/moves/build';
import { currentResult } from '#handoff/moves/check';
import { commitReviewed } from '#handoff/moves/commit/commit';
import { verify } from '#handoff/moves/commit/completeness';
import { HookFailure } from '#handoff/moves/commit/hooks';
import { completePolish, recordFixes } from '#handoff/moves/review';
import { reopenForEdit } from '#handoff/moves/steering';
import type { Step } from '#handoff/protocol/next-step';
import { readAnswers } from '#handoff/protocol/review/answers';
import { unanswered } from '#handoff/protocol/review/findings';
import { isBlocking } from '#handoff/protocol/review/levels';
import type { FeatureState } from '#handoff/protocol/state';
import { asked, describeHook, noProgress, type Stop } from '#handoff/protocol/stop';
import { keyOf } from '#handoff/protocol/tasks';
import { workOf } from '#handoff/store/work';
import { type BuilderStep, builderSeat } from './builder-seat.ts';
import { checkBeforeBuild, checkChange, confinedCheck } from './check-steps.ts';
import type { Run } from './context.ts';
import { challenge, plan } from './plan-steps.ts';
import { addToRecord, announce, begin } from './record.ts';
import { reproduce, review } from './review/steps.ts';
import { setUp } from './setup-step.ts';
import { type Result, settle, takeTurn, unusable } from './turn.ts';
import { whenHooksAreFree } from './worktree.ts';

const STATUSES = ['DONE', 'BLOCKED', 'NEED_USER'] as const;

/** Gives the builder a turn, and goes on with `whenDone` only if it reports the work done. */
const build = (run: Run, step: BuilderStep, whenDone: (reply: string, state: FeatureState) => Result) =>
  takeTurn(run, builderSeat(run, run.session.state, step), (reply, state): Result => {
    addToRecord(run, undefined, reply);
    const { status, body } = readStatus(reply, STATUSES);
    if (!status) throw unusable('Codex', 'its reply has no status line, so nothing counts as done');
    if (status === 'DONE') return whenDone(body, state);
    if (status === 'BLOCKED') return recordObjection(state, body || 'Codex is blocked, and gave no reason.');
    const question = { from: 'builder' as const, text: body };
    return { ...asked(question), feature: { question } };
  });

function polish(run: Run): Promise<Stop | undefined> {
  const { session } = run;
  const open = unanswered(session.state.findings);
  const judged = session.state.feature.judged ?? workOf(session.state).fingerprint;
  return build(run, { kind: 'polish' }, (reply, state) => {
    const said = readAnswers(reply);
    // A reasoned refusal changes nothing either, and is for the reviewer to judge.
    const hasDeclinedAll = open.filter(isBlocking).every(({ id }) => said.get(id)?.startsWith('declined'));
    if (workOf(state).fingerprint === judged && !hasDeclinedAll) return noProgress('the findings fixed');
    const answered = open.filter((finding) => isBlocking(finding) || said.has(finding.id));
    return recordFixes(state, new Map(answered.map(({ id }) => [id, said.get(id) ?? 'reported done, without a note'])));
  });
}

function afterHookRepair(reply: string, { feature: { hook_failure: failure, commit_message } }: FeatureState): Result {
  const message = failure?.hook !== 'pre-commit' && reply.match(/<message>(.*)<\/message>/s)?.[1]?.trim();
  return {
    feature: { hook_failure: failure && { ...failure, state: 'repaired' }, commit_message: message || commit_message },
  };
}

/** A hook that fails counts as a failed check. */
async function commit(run: Run): Promise<undefined> {
  const { session } = run;
  const { hook_failure: earlier, failed_checks } = session.state.feature;
  begin(run, 'Commit');
  addToRecord(run, 'Commit');
  try {
    settle(run, await whenHooksAreFree(session, () => commitReviewed(session, undefined, run.sandbox)));
  } catch (error) {
    if (!(error instanceof HookFailure)) throw error;
    announce(run, `  The ${error.hook} hook failed.`);
    addToRecord(run, undefined, describeHook(error));
    const { content, message } = session.state.feature.hook_failure ?? {};
    if (content !== earlier?.content || message !== earlier?.message)
      session.update({ failed_checks: failed_checks + 1 });
  }
}

/** Takes one step, through the same transitions as the manual commands. */
export async function takeStep(run: Run, step: Step): Promise<Stop | undefined> {
  const { session } = run;
  switch (step.kind) {
    case 'stop':
      return step.stop;
    case 'check-before-build':
      return checkBeforeBuild(run);
    case 'setup':
      return setUp(run);
    case 'reopen-plan':
      return settle(run, reopenForEdit(session.state));
    case 'challenge':
      return challenge(run);
    case 'plan':
      return plan(run);
    case 'build':
      return build(run, step, (_, state) => completeTask(state, keyOf(step.task.id)));
    case 'end-build':
      return settle(run, completeBuild(session.state));
    case 'check':
      return checkChange(run);
    case 'repair-check':
      return build(run, { kind: step.kind }, (_, state) =>
        currentResult(state) ? noProgress('the check fixed') : { feature: {} },
      );
    case 'verify':
      return verify(session, run.options.leaveOut, confinedCheck(run));
    case 'review':
      return review(run);
    case 'reproduce':
      return reproduce(run);
    case 'polish':
      return polish(run);
    case 'end-polish':
      return settle(run, completePolish(session.state));
    case 'commit':
      return commit(run);
    case 'repair-hook':
      return build(run, { kind: step.kind }, afterHookRepair);
  }
}
