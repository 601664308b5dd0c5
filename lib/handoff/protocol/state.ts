import { messageOf } from '#base/errors';
import { parseDocument } from '#base/files';
import { type Feature, FeatureSchema, newFeature } from './feature.ts';
import { type Entry, FEATURE, type Location, NOTES, OBJECTION, STAGES, type Stage, signalFile } from './files.ts';
import type { Phase } from './phases.ts';
import { type Finding, findingsOf, untouched } from './review/findings.ts';
import { isBlocking } from './review/levels.ts';
import { FORM_OF_NONE, readNotes } from './review/notes.ts';
import { type Plan, readSignal, type Signal } from './signals.ts';
import { pendingTasks } from './tasks.ts';

/** Everything that the handoff folder says. A change makes a new one. */
export interface FeatureState {
  readonly location: Location;
  readonly entries: ReadonlyMap<string, Entry>;
  readonly signals: Signal[];
  /** The signal that decides the phase. */
  readonly leader: Signal | undefined;
  readonly phase: Phase;
  readonly plan: Readonly<Plan> | undefined;
  readonly feature: Feature;
  /** The latest review's findings. Only the reviewer closes them. */
  readonly findings: Finding[];
  readonly problems: string[];
  /** The files that have changed since the pass, which therefore no longer holds. */
  readonly changedSincePass?: string[];
  /** Why git cannot tell whether the pass still holds. */
  readonly unverified?: string;
  /** States that share this object saw the same project files, so git is asked about them only once. */
  readonly moment: object;
}

export const withFeature = (state: FeatureState, patch: Partial<Feature>): FeatureState => ({
  ...state,
  feature: { ...state.feature, ...patch },
});

export const signalAt = (state: Pick<FeatureState, 'signals'>, stage: Stage) =>
  state.signals.find((signal) => signal.stage === stage);

export const isIdle = ({ phase }: FeatureState) => phase === 'init' || phase === 'done';

export const hasBuildBegun = ({ phase, plan, feature }: FeatureState) =>
  (phase !== 'init' && phase !== 'plan-ready') ||
  Boolean(
    feature.builder || (feature.turn && phase !== 'init') || plan?.tasks.some((task) => task.status === 'completed'),
  );

/** Whether a builder has reported work since the last checkpoint, by a command or by a hand-written signal. */
export const isBuiltByHand = ({ feature, signals }: FeatureState) =>
  feature.by_hand ||
  signals.some(
    ({ marked, stage, plan }) =>
      !marked &&
      (stage === 'build-done' || stage === 'polish-done' || plan?.tasks.some((task) => task.status === 'completed')),
  );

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

function readFeature(entry: Entry | undefined): { stored?: Feature; problem?: string | undefined } {
  if (!entry || entry.problem) return { problem: entry?.problem };
  try {
    return {
      stored: parseDocument(
        { file: FEATURE, text: entry.text, remedy: 'Restore it, or begin again with "reset".' },
        FeatureSchema,
      ),
    };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

/** Signals written or removed by hand may have moved on to another feature, which must inherit nothing. */
function isCurrent(stored: Feature, phase: Phase, plan: Plan | undefined): boolean {
  if (phase === 'init') return !stored.origin;
  if (stored.finished) return phase === 'done';
  return stored.name === undefined || !plan?.feature || stored.name === plan.feature;
}

/** A hand-written pass cannot stand over blocking findings that nobody has touched. */
function disputePass(signals: Signal[], notes: Entry | undefined): void {
  const pass = signalAt({ signals }, 'review-passed');
  if (!pass || pass.marked || !notes) return;
  const outdatesNotes = ({ stage, modified }: Signal) =>
    stage === 'polish-done'
      ? modified >= notes.modified
      : stage !== 'review-passed' && stage !== 'review-fixes' && modified > notes.modified;
  if (signals.some(outdatesNotes)) return;
  const open = untouched(readNotes(notes.text), signalAt({ signals }, 'review-fixes')).find(isBlocking);
  if (!open) return;
  pass.problem ??= `review-passed.json contradicts ${NOTES}, which has an open P0 or P1 in line ${open.line}. Delete the one that is wrong. ${FORM_OF_NONE}`;
}

export function stateOf(location: Location, entries: Map<string, Entry>, moment: object): FeatureState {
  const signals = STAGES.flatMap((stage) => {
    const entry = entries.get(signalFile(stage));
    return entry ? readSignal(stage, entry) : [];
  });
  const [notes, objection] = [entries.get(NOTES), entries.get(OBJECTION)];
  disputePass(signals, notes);
  const { stored, problem } = readFeature(entries.get(FEATURE));
  const leader = leadingSignal(signals, stored?.name);
  const phase = phaseOf(signals, leader, objection?.modified);
  const plan = signalAt({ signals }, 'plan-ready')?.plan;
  const feature = stored && isCurrent(stored, phase, plan) ? stored : newFeature();
  const isPolishing = leader?.stage === 'review-fixes' || leader?.stage === 'polish-done';
  const findings = isPolishing
    ? findingsOf(signalAt({ signals }, 'review-fixes'), notes?.text ?? '')
    : feature.findings;
  const problems = [
    ...signals.map((signal) => signal.problem),
    problem,
    isPolishing && notes?.problem,
    phase === 'spec-issue' && objection?.problem,
  ];
  return {
    location,
    entries,
    signals,
    leader,
    phase,
    plan,
    feature,
    findings,
    moment,
    problems: problems.filter((each) => typeof each === 'string'),
  };
}
