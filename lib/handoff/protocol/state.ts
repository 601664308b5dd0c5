import { messageOf } from '../../base/errors.ts';
import { parseDocument } from '../../base/files.ts';
import { type Entry, readFolder } from '../store/folder.ts';
import type { Place } from '../store/location.ts';
import type { Work } from '../store/work.ts';
import { type Feature, FeatureSchema, newFeature } from './feature.ts';
import { FEATURE, NOTES, OBJECTION, type Phase, STAGES, type Stage, signalFile } from './files.ts';
import { leadingSignal, phaseOf } from './phases.ts';
import { type Finding, findingsOf, isBlocking, untouched } from './review/findings.ts';
import { FORM_OF_NONE, readNotes } from './review/notes.ts';
import { type Plan, readSignal, type Signal } from './signals.ts';

/** Everything that the handoff folder says. */
export interface Board {
  place: Place;
  entries: Map<string, Entry>;
  signals: Signal[];
  leader: Signal | undefined;
  phase: Phase;
  plan: Plan | undefined;
  feature: Feature;
  /** The latest review's findings. Only the reviewer closes them. */
  findings: Finding[];
  problems: string[];
  /** The files that have changed since the pass, which so no longer holds. */
  lapsed?: string[];
  /** Why git cannot tell whether the pass still holds. */
  unverified?: string;
  /** What git says, once it has been asked. */
  work?: Work | undefined;
}

export const signalAt = (board: Pick<Board, 'signals'>, stage: Stage) =>
  board.signals.find((signal) => signal.stage === stage);

export const isIdle = ({ phase }: Board) => phase === 'init' || phase === 'done';

export const needsPlan = ({ phase }: Board) => phase === 'init' || phase === 'spec-issue';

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

export function readBoard(place: Place): Board {
  const entries = readFolder(place);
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
    place,
    entries,
    signals,
    leader,
    phase,
    plan,
    feature,
    findings,
    problems: problems.filter((each) => typeof each === 'string'),
  };
}
