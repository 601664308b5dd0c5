import { attempt, messageOf } from '../../base/errors.ts';
import { clip, counted, frame, lines, oneLine, paragraphs, someOf } from '../../base/text.ts';
import { quoted } from '../../cli/output.ts';
import { describeChange, patchOf } from '../../git/changes.ts';
import { scanSecrets, secrecyTest } from '../../safety/secret-scan.ts';
import { NOTES, OBJECTION } from '../protocol/files.ts';
import { describeFinding, isBlocking, textBeside, unanswered } from '../protocol/review/findings.ts';
import { readNotes } from '../protocol/review/notes.ts';
import { readReview } from '../protocol/review/verdict.ts';
import { type Board, signalAt } from '../protocol/state.ts';
import { describeTask, keyOf, nextTask, pendingTasks } from '../protocol/tasks.ts';
import { inFolder, step } from '../store/location.ts';
import { readDocument, specPath } from '../store/spec.ts';
import { describeLeftOut, workOf } from '../store/work.ts';
import { checkCommand, currentResult, describeCheck } from './check.ts';

// What an agent needs to know for its turn. `next` prints these, and `run` puts the same into its prompts.

const MAX_PATCH = 8_000_000;

export const SEVERITY_GUIDE =
  'P0 blocks: a wrong result, data loss, a security hole or a breach of the spec. P1 should be fixed. P2 is style, and optional.';

export function specSection({ place, plan, work }: Board): string {
  if (!plan?.spec_file) return 'There is no spec: the user chose a shortcut.';
  try {
    return `The spec, ${oneLine(plan.spec_file)}:\n${frame('spec', readDocument(work?.scan ?? scanSecrets(place.project), plan.spec_file))}`;
  } catch (error) {
    return `The spec cannot be read: ${messageOf(error)}`;
  }
}

export function tasksSection({ plan }: Board): string {
  const rows = (plan?.tasks ?? []).map((task) => `${oneLine(keyOf(task.id))} (${task.status}): ${oneLine(task.desc)}`);
  return rows.length > 0 ? frame('tasks', rows.join('\n')) : '';
}

export const objectionSection = ({ entries }: Board) =>
  `Codex objects to the spec:\n${frame('objection', entries.get(OBJECTION)?.text.trim() ?? '')}`;

/** The open findings, and whatever else the reviewer wrote: the signal has the text of a review that we recorded. */
export function openFindingsSection(board: Board): string {
  const { findings, place, entries } = board;
  const texts = [signalAt(board, 'review-fixes')?.fields.notes, entries.get(NOTES)?.text];
  const others = texts
    .filter((text) => typeof text === 'string')
    .map((text) => textBeside(findings, attempt(() => readReview(NOTES, text, findings)) ?? readNotes(text)));
  const rest = paragraphs(...new Set(others));
  return lines(
    findings.length === 0
      ? `No finding could be read from ${inFolder(place, NOTES)}.`
      : frame('findings', unanswered(findings).map(describeFinding).join('\n') || 'All are answered.'),
    rest && `The rest of the reviewer's notes:\n${frame('notes', rest)}`,
  );
}

function earlierFindingsSection({ findings }: Board): string {
  const rows = findings.map(
    (finding) => `${describeFinding(finding)}\n  Builder: ${finding.answer ?? '(no answer recorded)'}`,
  );
  return lines(
    rows.length > 0 &&
      `Earlier findings. Verify each answer in the code, and repeat the id of any that is still open:\n${frame('findings', rows.join('\n'))}`,
  );
}

function checkSection(board: Board): string {
  const command = checkCommand(board);
  if (!command) return 'No check is set, so no test has been run on this change.';
  const result = currentResult(board);
  return result ? describeCheck(result) : `The check (${command}) has not run on this content. "review pass" runs it.`;
}

/** The builder's own summary is left out: being told that a change is sound makes a reviewer miss faults. */
export function reviewSections(board: Board): string[] {
  const work = workOf(board, 'The review');
  const { comparison, changes, scan, mixed, leftOut } = work;
  const isSecret = secrecyTest(scan);
  const spec = specPath(board);
  const showable = changes.filter(
    (change) => !isSecret(change.path) && !(change.path === spec && change.kind === 'added'),
  );
  const patch = patchOf(comparison, showable, MAX_PATCH);
  const omitted = new Set(patch.omitted);
  const remark = (file: string) => (file !== spec && isSecret(file) ? ' (named like a secret; not shown)' : '');
  const listed = changes.map(
    (change) => describeChange(change) + (omitted.has(change) ? ' (too big to show; read it)' : remark(change.path)),
  );
  return [
    lines(
      board.lapsed && `The earlier pass has lapsed. Changed since: ${someOf(board.lapsed)}.`,
      mixed.length > 0 && `These hold the user's earlier edits as well as the build's: ${someOf(mixed, 50)}.`,
      ...describeLeftOut(work, true),
      leftOut.size > 0 && 'The commit will lack those. If the change needs one, that is a P0.',
      checkSection(board),
    ),
    earlierFindingsSection(board),
    specSection(board),
    tasksSection(board),
    `The change, ${counted(changes.length, 'file')}:\n${frame('changed-files', listed.join('\n'))}`,
    patch.text && frame('diff', patch.text),
  ];
}

/** The next ready task and the command that follows it. */
export function taskInstructions({ plan, place }: Board): string {
  const tasks = plan?.tasks ?? [];
  const task = nextTask(tasks);
  if (!task) return `Every task is done.\nNext: ${step(place, 'built')}`;
  const id = keyOf(task.id);
  const command = id.startsWith('-') ? `${step(place, 'task')} -- ${quoted(id)}` : step(place, 'task', id);
  const text = clip(describeTask(task), 6000);
  return paragraphs(
    frame('task', text),
    `Next (${pendingTasks(tasks).length} of ${tasks.length} pending): build it, then run: ${command}`,
  );
}

export function polishInstructions({ findings, place }: Board): string {
  const open = unanswered(findings);
  const first = open.find(isBlocking);
  if (first)
    return `Next: fix ${first.id}, or say why not: ${step(place, 'fixed', first.id, '--note', 'what you did')}`;
  return lines(
    open.length > 0 && `Optional: ${someOf(open.map((finding) => finding.id))}.`,
    `Next: ${step(place, 'polished')}`,
  );
}
