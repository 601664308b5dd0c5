import type { Feature } from './feature.ts';
import { JOURNAL, NOTES, OBJECTION, OWN_FILES, RECORD, STAGES, type Stage, signalFile } from './files.ts';
import type { Finding } from './review/findings.ts';
import { signalText } from './signals.ts';
import type { FeatureState } from './state.ts';

/** A transition, as the change that it makes. */
export interface Move {
  feature?: Partial<Feature>;
  findings?: Finding[];
  /** The signal to write, which then leads. Without one, the phase's signal stays. */
  signal?: [Stage, object];
  /** New fields for the leading signal, whose old version is not worth keeping. */
  amend?: object;
  /** Replaces the notes; null archives them. */
  notes?: string | null;
  addToNotes?: string;
  objection?: string;
  /** Archives the whole of the feature that the folder holds. */
  afresh?: boolean;
}

export const fixesSignal = (findings: Finding[]) => ({
  has_p0: findings.some(({ severity }) => severity === 'P0'),
  fixes: findings,
});

/** What a move comes to in files, such that the folder afterwards reads right by existence alone. */
export function filesFor(state: FeatureState, move: Move): { archive: string[]; write: Record<string, string> } {
  const stage = move.signal?.[0] ?? state.leader?.stage;
  const archive = move.afresh ? [...OWN_FILES.filter((name) => name !== JOURNAL), RECORD] : [OBJECTION];
  const write: Record<string, string> = {};
  for (const signal of move.afresh ? [] : state.signals) {
    const name = signalFile(signal.stage);
    const isSuperseded = !stage || STAGES.indexOf(signal.stage) >= STAGES.indexOf(stage) + (move.signal ? 0 : 1);
    if (isSuperseded || !signal.marked) archive.push(name);
    const amendment = signal === state.leader ? move.amend : undefined;
    if (isSuperseded || (signal.marked && !amendment)) continue;
    // A hand-written signal that stays is rewritten with the mark, so that its time no longer matters.
    const findings = signal.stage === 'review-fixes' && fixesSignal(state.findings);
    write[name] = signalText(signal.stage, { ...signal.fields, ...findings, ...amendment });
  }
  if (move.signal) write[signalFile(move.signal[0])] = signalText(...move.signal);
  if (move.objection) write[OBJECTION] = move.objection;
  if (move.notes !== undefined) archive.push(NOTES);
  if (move.notes) write[NOTES] = move.notes;
  if (move.addToNotes)
    write[NOTES] = `${`${state.entries.get(NOTES)?.text.trimEnd() ?? ''}\n\n${move.addToNotes}`.trimStart()}\n`;
  return { archive, write };
}

/** What a transition does, and what to say of it. */
export interface Outcome {
  move?: Move;
  summary: string;
  warnings?: (string | false)[];
  data?: object;
}

export const warningsOf = ({ warnings = [] }: Outcome) => warnings.filter((warning) => warning !== false);
