import { UserError } from '../../base/errors.ts';
import { readText, STDIN } from '../../base/files.ts';
import { inline } from '../../base/markdown.ts';
import { counted, lines, oneLine, paragraphs, someOf } from '../../base/text.ts';
import { byHand, type Outcome, requirePhase, transition } from '../commands/transition.ts';
import { NOTES } from '../protocol/files.ts';
import { type Finding, isBlocking, numbered, unanswered, untouched } from '../protocol/review/findings.ts';
import { type Remark, SEVERITIES } from '../protocol/review/levels.ts';
import { FORM_OF_NONE, readNotes } from '../protocol/review/notes.ts';
import { type Review, readReview, VERDICT_SHAPE } from '../protocol/review/verdict.ts';
import { type Board, signalAt } from '../protocol/state.ts';
import { inFolder, type PlaceOptions } from '../store/location.ts';
import { type Desk, fixesSignal, save } from '../store/session.ts';
import { type Work, workOf } from '../store/work.ts';
import { polishInstructions } from './brief.ts';
import { requirePassingCheck } from './check.ts';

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

/** Records a verdict on `work`, which is what the reviewer saw. `asWritten` is kept, since notes say more than findings. */
export function recordReview(
  desk: Desk,
  verdict: 'pass' | 'fixes',
  remarks: Remark[],
  work: Work,
  asWritten?: string,
): Outcome {
  const { board } = desk;
  const { feature } = board;
  const earlier = new Set(board.findings.map((finding) => finding.id));
  const findings = numbered(remarks, board.findings, [...Object.keys(feature.raised), ...earlier]);
  for (const { id } of findings) feature.raised[id] = (feature.raised[id] ?? 0) + 1;
  const isUnchanged = feature.judged === work.fingerprint;
  const isRecurring = ({ id }: Finding) => (feature.raised[id] ?? 0) >= RECURRING || (isUnchanged && earlier.has(id));
  feature.recurring = findings
    .filter(isBlocking)
    .filter(isRecurring)
    .map((finding) => finding.id);
  feature.judged = work.fingerprint;
  feature.reviews++;
  board.findings = verdict === 'pass' ? [] : findings;
  const notes = notesFor(findings);
  if (verdict === 'pass') {
    save(desk, { notes, signal: ['review-passed', { reviewer: 'claude', notes: asWritten, reviewed: work.contents }] });
    return {
      summary: `The review passed${findings.length > 0 ? `, with ${counted(findings.length, 'optional finding')}` : ''}.`,
    };
  }
  save(desk, { notes, signal: ['review-fixes', { ...fixesSignal(findings), notes: asWritten }] });
  return { summary: `The review asks for fixes: ${idsOf(findings)}.`, data: { findings } };
}

/** Notes that the reviewer has written into the handoff folder for this review, and not those of the last one. */
function freshNotes(board: Board): Review {
  const { entries, leader, place } = board;
  const entry = entries.get(NOTES);
  const text = entry && entry.modified >= (leader?.modified ?? 0) ? readText(inFolder(place, NOTES)) : '';
  const notes = readNotes(text);
  if (notes.fixes.length === 0) return readReview(NOTES, text, board.findings);
  return { remarks: untouched(notes, signalAt(board, 'review-fixes')), rest: '' };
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

type ReviewOptions = PlaceOptions & { verdict: 'pass' | 'fixes'; file: string | undefined; checkTimeout: number };

export const review = transition(async (desk, { verdict, file, checkTimeout }: ReviewOptions) => {
  requirePhase(desk.board, 'review', 'build-done', 'polish-done');
  const given = file
    ? readReview(file === STDIN ? 'Standard input' : file, readText(file), desk.board.findings)
    : freshNotes(desk.board);
  if (verdict === 'fixes' && given.remarks.length === 0)
    throw new UserError(`The notes hold no finding. Give --file with ${VERDICT_SHAPE}`);
  if (verdict === 'pass') requirePass(given);
  workOf(desk.board, '"review"');
  if (verdict === 'pass') await requirePassingCheck(desk, checkTimeout);
  return recordReview(desk, verdict, given.remarks, workOf(desk.board), given.text);
});

export function recordFixes(desk: Desk, answers: Map<string, string>): Outcome {
  const { board } = desk;
  requirePhase(board, 'fixed', 'review-fixes');
  const known = new Set(board.findings.map((finding) => finding.id));
  const unknown = [...answers.keys()].filter((id) => !known.has(id));
  if (unknown.length > 0)
    throw new UserError(
      `There is no finding ${someOf(unknown)}. Unanswered: ${idsOf(unanswered(board.findings)) || 'none'}.`,
    );
  board.findings = board.findings.map((finding) => ({ ...finding, answer: answers.get(finding.id) ?? finding.answer }));
  const sections = [...answers].map(([id, note]) => lines(`### Fix Applied: ${id}\n`, `Note: ${inline(note)}`));
  save(desk, { amend: fixesSignal(board.findings), addToNotes: paragraphs(...sections) });
  return { summary: `Answered ${someOf([...answers.keys()])}.` };
}

export function completePolish(desk: Desk): Outcome {
  const { board } = desk;
  requirePhase(board, 'polished', 'review-fixes');
  const open = unanswered(board.findings).filter(isBlocking);
  if (open.length > 0)
    throw new UserError(`These findings are unanswered: ${idsOf(open)}. Answer each with "fixed ID --note TEXT".`);
  const applied = board.findings.flatMap(({ id, answer }) => (answer === undefined ? [] : { id, note: answer }));
  save(desk, { signal: ['polish-done', { fixes_applied: applied }] });
  return { summary: `The polish is done: ${counted(applied.length, 'finding')} answered.` };
}

export const fixed = byHand((desk, { id, note }: PlaceOptions & { id: string; note: string }) => ({
  ...recordFixes(desk, new Map([[id.toUpperCase(), note]])),
  next: polishInstructions(desk.board),
}));

export const polished = byHand(completePolish);
