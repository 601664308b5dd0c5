import { grouped, someOf } from '#base/text';
import { MILESTONES, PHASES } from './phases.ts';
import { stillFails, unanswered } from './review/findings.ts';
import { isBlocking } from './review/levels.ts';
import { describeWithProof, reprosDue } from './review/proof.ts';
import { tokensOf } from './spending.ts';
import { type FeatureState, hasBuildBegun, withFeature } from './state.ts';
import { asked, capped, describeCheck, describeHook, noProgress, type Stop } from './stop.ts';
import { nextTask, type Task } from './tasks.ts';

export type Step =
  | { kind: 'stop'; stop: Stop }
  | { kind: 'build'; task: Task }
  | { kind: 'check-before-build' | 'plan' | 'end-build' | 'check' | 'repair-check' | 'verify' | 'review' }
  | { kind: 'polish' | 'end-polish' | 'commit' | 'repair-hook' | 'setup' | 'challenge' | 'reopen-plan' | 'reproduce' };

export interface Limits {
  until: (typeof MILESTONES)[number] | undefined;
  /** The caller takes Claude's turns itself. */
  as: 'claude' | undefined;
  maxReviews: number;
  maxChecks: number;
  maxSpecIssues: number;
  maxTokens: number | undefined;
}

/** What the signals cannot say. Each is read only where it matters, since most take git to answer. */
export interface Facts {
  /** A failure that an earlier run left is tried once more before a builder is paid for it. */
  lastStep: Step['kind'] | undefined;
  /** For the present content. With no check set, it has passed. */
  check: 'passed' | 'failed' | 'due';
  /** The change is known to need no file that its commit leaves out. */
  isVerified: boolean;
  /** Files that hold both the user's edits and the build's. */
  mixed: string[];
  /** The spec is no longer the one that the tasks were planned for. */
  isSpecEdited: boolean;
}

const stop = (why: Stop): Step => ({ kind: 'stop', stop: why });

const YOUR_TURN: Stop = { reason: 'your-turn', message: "Codex's part is done for now." };

const isChallengeDue = ({ phase, feature }: FeatureState) => phase === 'plan-ready' && feature.challenge === 'due';

/** The stops that follow from the state alone, in the order in which they count. */
function stopFor(state: FeatureState, { until, as, maxReviews, maxChecks, maxSpecIssues }: Limits): Stop | undefined {
  const { phase, feature } = state;
  const { due } = PHASES[phase];
  if (due === 'nothing') return { reason: 'done', message: 'The feature is committed.' };
  if (feature.question?.from === 'planner' && !as) return asked(feature.question);
  if (until && !isChallengeDue(state) && (MILESTONES as readonly string[]).indexOf(phase) >= MILESTONES.indexOf(until))
    return { reason: 'until', message: `Stopped at ${phase}, as --until ${until} asks.` };
  if (due === 'polish' && feature.recurring?.length) {
    const message = `Stopped: the same finding keeps coming back (${someOf(feature.recurring)}). See review-notes.md. The user can overrule it with: waive ID --note WHY`;
    return { reason: 'no-progress', message };
  }
  if ((due === 'polish' || (due === 'review' && !as)) && feature.reviews >= maxReviews)
    return capped(feature.reviews, 'reviews', '--max-reviews');
  const failing = due === 'polish' ? state.findings.filter(stillFails) : [];
  if (failing.length > 0 && feature.failed_checks >= maxChecks)
    return capped(
      feature.failed_checks,
      'failed checks and repros',
      '--max-checks',
      failing.map(describeWithProof).join('\n'),
    );
  if (phase === 'spec-issue' && feature.spec_issues >= maxSpecIssues)
    return capped(feature.spec_issues, 'spec issues', '--max-spec-issues');
  return as && (due === 'plan' || (due === 'commit' && feature.hook_failure?.state !== 'new')) ? YOUR_TURN : undefined;
}

/** No review or commit is paid for until the check passes and the change stands on its own. */
function gateStep({ feature }: FeatureState, { maxChecks }: Limits, facts: Facts): Step | undefined {
  // A repair that a kill interrupted is asked in the same words, so that its reply still fits.
  if (feature.turn && feature.check?.passed === false) return { kind: 'repair-check' };
  if (facts.check === 'passed') return facts.isVerified ? undefined : { kind: 'verify' };
  if (facts.check === 'due' || facts.lastStep !== 'check' || !feature.check) return { kind: 'check' };
  if (feature.failed_checks < maxChecks) return { kind: 'repair-check' };
  return stop(capped(feature.failed_checks, 'failed checks', '--max-checks', describeCheck(feature.check)));
}

function commitStep({ feature }: FeatureState, { as, maxChecks }: Limits, facts: Facts): Step {
  const { hook_failure: failure, failed_checks: failed } = feature;
  if (failure && facts.lastStep === 'commit') {
    if (failure.state === 'unchanged') return stop(noProgress('the hook fixed', describeHook(failure)));
    return failed < maxChecks
      ? { kind: 'repair-hook' }
      : stop(capped(failed, 'failed checks', '--max-checks', describeHook(failure)));
  }
  if (failure?.state === 'new' && (feature.turn || as)) return { kind: 'repair-hook' };
  if (facts.mixed.length === 0) return { kind: 'commit' };
  const message = `The review passed, but these files also hold the user's earlier edits, which would be committed with them: ${someOf(facts.mixed)}. Ask the user; only if they agree, run the next command.`;
  return stop({ reason: 'mixed-files', message, goOn: ['commit'] });
}

function dueStep(state: FeatureState, limits: Limits, facts: Facts): Step {
  const { feature, findings, plan, phase } = state;
  const { due } = PHASES[phase];
  if (feature.needs_setup) return { kind: 'setup' };
  if (due !== 'plan' && due !== 'nothing' && facts.isSpecEdited) return { kind: 'reopen-plan' };
  if (due === 'polish' && reprosDue(findings).length > 0) return { kind: 'reproduce' };
  const why = stopFor(state, limits);
  if (why) return stop(why);
  if (!feature.checked_before_build && !hasBuildBegun(state)) return { kind: 'check-before-build' };
  if (due === 'plan') return { kind: 'plan' };
  if (isChallengeDue(state)) return { kind: 'challenge' };
  if (due === 'build') {
    const task = nextTask(plan?.tasks ?? []);
    return task ? { kind: 'build', task } : { kind: 'end-build' };
  }
  if (due === 'polish') {
    const open = unanswered(findings);
    return { kind: open.length < findings.length && !open.some(isBlocking) ? 'end-polish' : 'polish' };
  }
  const gate = gateStep(state, limits, facts);
  return (
    gate ?? (due === 'commit' ? commitStep(state, limits, facts) : limits.as ? stop(YOUR_TURN) : { kind: 'review' })
  );
}

const TURNS: Step['kind'][] = ['plan', 'challenge', 'build', 'repair-check', 'review', 'polish', 'repair-hook'];

/** What a run does next. */
export function nextStep(state: FeatureState, limits: Limits, facts: Facts): Step {
  const step = dueStep(state, limits, facts);
  const { maxTokens = Infinity } = limits;
  const used = tokensOf(state.feature) - (state.feature.uncapped_tokens ?? 0);
  // A turn that a kill interrupted may be paid for already.
  if (used < maxTokens || !TURNS.includes(step.kind) || state.feature.turn) return step;
  return stop({
    reason: 'cap',
    message: `Stopped after ${grouped(used)} tokens, as --max-tokens ${maxTokens} asks.`,
    goOn: ['run', '--max-tokens', String(used + maxTokens)],
  });
}

/** The main step of this phase and of each that follows, up to a stop, if everything goes well. */
export function stepsAhead(state: FeatureState, limits: Limits): { step: Step; state: FeatureState }[] {
  const facts: Facts = { lastStep: undefined, check: 'passed', isVerified: true, mixed: [], isSpecEdited: false };
  const step = nextStep(withFeature(state, { checked_before_build: true, needs_setup: false }), limits, facts);
  const later = step.kind === 'stop' ? [] : stepsAhead({ ...state, phase: PHASES[state.phase].leadsTo }, limits);
  return [{ step, state }, ...later];
}
