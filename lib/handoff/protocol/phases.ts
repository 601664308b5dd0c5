import type { Phase } from './files.ts';
import type { Signal } from './signals.ts';
import { pendingTasks } from './tasks.ts';

/** A late tick rewrites the plan too, and must not undo a finished build. */
function startsWork({ plan }: Signal, others: Signal[], knownFeature: string | undefined): boolean {
  const earlierName = knownFeature ?? others.findLast((other) => other.fields.feature)?.fields.feature;
  return (
    pendingTasks(plan?.tasks ?? []).length > 0 || Boolean(plan?.feature && earlierName && plan.feature !== earlierName)
  );
}

/**
 * The signal that decides the phase. `signals` are in protocol order. Ours rank by that order alone, because each
 * transition archives what it supersedes; hand-written ones by modification time.
 */
export function leadingSignal(signals: Signal[], knownFeature: string | undefined): Signal | undefined {
  const believable = signals.filter(
    ({ stage, problem }) => !(problem && (stage === 'review-passed' || stage === 'committed')),
  );
  const lastOfOurs = believable.findLast((signal) => signal.marked);
  const [newest, runnerUp] = believable
    .filter((signal) => !signal.marked || signal === lastOfOurs)
    .sort((a, b) => a.modified - b.modified)
    .reverse();
  if (newest?.stage !== 'plan-ready' || !runnerUp) return newest;
  return startsWork(newest, believable.slice(1), knownFeature) ? newest : runnerUp;
}

/** Our transitions archive an objection that is dealt with, so only a later hand-written signal can leave one behind. */
export function phaseOf(signals: Signal[], leader: Signal | undefined, objectionModified: number | undefined): Phase {
  const answersObjection = ({ stage, marked, modified, problem }: Signal) =>
    (stage === 'plan-ready' || stage === 'committed') && !marked && !problem && modified > (objectionModified ?? 0);
  if (objectionModified !== undefined && !signals.some(answersObjection)) return 'spec-issue';
  return leader?.stage === 'committed' ? 'done' : (leader?.stage ?? 'init');
}
