import { UserError } from '#base/errors';
import { readText, STDIN } from '#base/files';
import { inline } from '#base/markdown';
import { counted, lines, oneLine, paragraphs, printable, someOf } from '#base/text';
import { NOTES } from '#handoff/protocol/files';
import { fixesSignal, type Move, type Outcome } from '#handoff/protocol/move';
import { type Finding, notAmong, numbered, stillFails, unanswered, untouched } from '#handoff/protocol/review/findings';
import { isBlocking, SEVERITIES } from '#handoff/protocol/review/levels';
import { FORM_OF_NONE, readNotes } from '#handoff/protocol/review/notes';
import { describeWithProof } from '#handoff/protocol/review/proof';
import { type Review, readReview, VERDICT_SHAPE, type Verdict } from '#handoff/protocol/review/verdict';
import { type FeatureState, signalAt } from '#handoff/protocol/state';
import { inFolder } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { type Work, workOf } from '#handoff/store/work';
import { requirePhase } from './advice.ts';
import { requirePassingCheck } from './check.ts';
import { runRepros } from './repro.ts';

/** A finding that is raised this often is not going to be settled by another round. */
const RECURRING = 3;

const MAX_NAMED = 10;

const HEADINGS = { P0: '## P0 - Blocking', P1: '## P1 - Should Fix', P2: '## P2 - Style' };

const idsOf = (findings: Finding[]) =>
  someOf(
    findings.map((finding) => finding.id),
    30,
  );

function notesFor(findings: Finding[]): string {
  const sections = SEVERITIES.map((severity) => {
    const bullets = findings
      .filter((finding) => finding.severity === severity)
      .map(({ id, desc }) => `- ${id}: ${inline(desc)}`);
    return paragraphs(HEADINGS[severity], bullets.join('\n') || 'None');
  });
  return `${paragraphs('# Review notes', ...sections)}\n`;
}

export const passSignal = (work: Work, fields: object): NonNullable<Move['signal']> => [
  'review-passed',
  { reviewer: 'claude', ...fields, reviewed: work.contents },
];

/** The findings that a review may name by id. */
export const knownFindings = ({ findings, feature }: FeatureState) => [...findings, ...(feature.waived ?? [])];

/** A reviewer cannot raise again what the user has overruled. */
export const unwaived = ({ feature }: FeatureState, remarks: Review['remarks']) =>
  notAmong(feature.waived ?? [], remarks);

/** Records a verdict on `work`, which is what the reviewer saw. `asWritten` is kept, since notes say more than findings. */
export function recordReview(
  state: FeatureState,
  verdict: Verdict['verdict'],
  { remarks, text, message = '' }: Pick<Review, 'remarks' | 'text' | 'message'>,
  work: Work,
): Outcome {
  const { raised: before, judged, reviews, waived } = state.feature;
  const earlier = new Set(state.findings.map((finding) => finding.id));
  const findings = numbered(remarks, state.findings, [...Object.keys(before), ...earlier]);
  const raised = { ...before, ...Object.fromEntries(findings.map(({ id }) => [id, (before[id] ?? 0) + 1])) };
  const isRecurring = ({ id }: Finding) =>
    (raised[id] ?? 0) >= RECURRING || (judged === work.fingerprint && earlier.has(id));
  const recurring = findings
    .filter((finding) => isBlocking(finding) && isRecurring(finding))
    .map((finding) => finding.id);
  const move = {
    notes: notesFor(findings),
    feature: {
      raised,
      recurring,
      copies: undefined,
      judged: work.fingerprint,
      reviews: reviews + 1,
      proposed_message: printable(message).trim() || undefined,
    },
  };
  if (verdict === 'pass') {
    return {
      move: {
        ...move,
        findings: [],
        signal: passSignal(work, { notes: text, waived }),
      },
      summary: `The review passed${findings.length > 0 ? `, with ${counted(findings.length, 'optional finding')}` : ''}.`,
    };
  }
  return {
    move: { ...move, findings, signal: ['review-fixes', { ...fixesSignal(findings), notes: text }] },
    summary: `The review asks for fixes: ${idsOf(findings)}.`,
    data: { findings },
  };
}

/** Notes that the reviewer has written into the handoff folder for this review, and not those of the last one. */
function freshNotes(state: FeatureState): Review {
  const { entries, leader, location } = state;
  const entry = entries.get(NOTES);
  const text = entry && entry.modified >= (leader?.modified ?? 0) ? readText(inFolder(location, NOTES)) : '';
  const notes = readNotes(text);
  if (notes.fixes.length === 0) return readReview(NOTES, text, state.findings);
  return { remarks: untouched(notes, signalAt(state, 'review-fixes')), rest: '' };
}

function requirePass({ verdict, remarks }: Review): void {
  const blocking = remarks.filter(isBlocking);
  const named = blocking
    .slice(0, MAX_NAMED)
    .map(({ line, severity, id, desc }) => `  ${line ? `line ${line}, ` : ''}${severity}: ${oneLine(desc, 100) || id}`);
  if (blocking.length > 0) {
    throw new UserError(
      lines(
        `The notes hold what reads as ${counted(blocking.length, 'finding')} at P0 or P1:`,
        ...named,
        `If any is open, use "review fixes". ${verdict ? 'Otherwise leave out what is closed.' : FORM_OF_NONE}`,
      ),
    );
  }
  if (verdict === 'fixes')
    throw new UserError('The verdict in the file is "fixes". Use "review fixes", or change it to "pass".');
}

/** A verdict that is given by hand, with its notes in a file or in the handoff folder. */
export async function reviewByHand(
  session: Session,
  verdict: Verdict['verdict'],
  file: string | undefined,
  timeout: number,
): Promise<Outcome> {
  const { state } = session;
  requirePhase(state, 'review');
  const written = file
    ? readReview(file === STDIN ? 'Standard input' : file, readText(file), knownFindings(state))
    : freshNotes(state);
  const given = { ...written, remarks: unwaived(state, written.remarks) };
  if (verdict === 'fixes' && given.remarks.length === 0)
    throw new UserError(`The notes hold no finding. Give --file with ${VERDICT_SHAPE}`);
  if (verdict === 'pass') {
    requirePass(given);
    await requirePassingCheck(session, timeout);
  }
  const outcome = recordReview(session.state, verdict, given, workOf(session.state));
  if (!outcome.move?.findings?.some(({ repro }) => repro)) return outcome;
  session.apply(outcome.move);
  const tried = await runRepros(session, timeout);
  return { ...tried, summary: `${outcome.summary} ${tried?.summary}`, data: { findings: tried?.move?.findings } };
}

export function recordFixes(state: FeatureState, answers: Map<string, string>): Outcome {
  requirePhase(state, 'fixed');
  const known = new Set(state.findings.map((finding) => finding.id));
  const unknown = [...answers.keys()].filter((id) => !known.has(id));
  if (unknown.length > 0)
    throw new UserError(
      `There is no finding ${someOf(unknown)}. Unanswered: ${idsOf(unanswered(state.findings)) || 'none'}.`,
    );
  const findings = state.findings.map((finding) => ({
    ...finding,
    answer: answers.get(finding.id) ?? finding.answer,
    after_fix: undefined,
  }));
  const sections = [...answers].map(([id, note]) => lines(`### Fix Applied: ${id}\n`, `Note: ${inline(note)}`));
  return {
    move: { findings, amend: fixesSignal(findings), addToNotes: paragraphs(...sections) },
    summary: `Answered ${someOf([...answers.keys()])}.`,
  };
}

export function completePolish(state: FeatureState): Outcome {
  requirePhase(state, 'polished');
  const open = unanswered(state.findings).filter(isBlocking);
  const failing = open.filter(stillFails);
  if (failing.length > 0)
    throw new UserError(
      lines(
        ...failing.map(describeWithProof),
        'Fix that and answer again with "fixed ID --note TEXT", or begin the note with "declined".',
      ),
      2,
    );
  if (open.length > 0)
    throw new UserError(`These findings are unanswered: ${idsOf(open)}. Answer each with "fixed ID --note TEXT".`);
  const applied = state.findings.flatMap(({ id, answer }) => (answer === undefined ? [] : { id, note: answer }));
  return {
    move: { signal: ['polish-done', { fixes_applied: applied }] },
    summary: `The polish is done: ${counted(applied.length, 'finding')} answered.`,
  };
}
