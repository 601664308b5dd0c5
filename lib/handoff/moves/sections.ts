import { attempt, messageOf } from '#base/errors';
import { clip, counted, frame, lines, oneLine, paragraphs, someOf } from '#base/text';
import { quoted } from '#cli/shell';
import { type Change, describeChange, patchOf } from '#git/changes';
import { askGit } from '#git/git';
import { NOTES, OBJECTION } from '#handoff/protocol/files';
import { describeFinding, notAmong, textBeside, unanswered } from '#handoff/protocol/review/findings';
import { isBlocking } from '#handoff/protocol/review/levels';
import { readNotes } from '#handoff/protocol/review/notes';
import { describeWithProof } from '#handoff/protocol/review/proof';
import { readReview } from '#handoff/protocol/review/verdict';
import { type FeatureState, signalAt } from '#handoff/protocol/state';
import { describeCheck } from '#handoff/protocol/stop';
import { describeTask, keyOf, nextTask, pendingTasks } from '#handoff/protocol/tasks';
import { commandLine, inFolder } from '#handoff/store/location';
import { readDocument, specPath } from '#handoff/store/spec';
import { scanOf } from '#handoff/store/tree';
import { describeLeftOut, type Work, workOf } from '#handoff/store/work';
import { secrecyTest } from '#safety/secrets/scan';
import { checkCommand, currentResult } from './check.ts';

// What an agent needs to know for its turn. `next` prints these, and `run` puts the same into its prompts.

export const MAX_PATCH = 8_000_000;

export const SEVERITY_GUIDE =
  'P0 blocks: a wrong result, data loss, a security hole or a breach of the spec. ' +
  "P1 should be fixed: a fault in a rare case, new behaviour without a test, a breach of the project's rules, or a change that has nothing to do with the feature. " +
  'P2 is style, and optional.';

export function specSection(state: FeatureState): string {
  const { plan } = state;
  if (!plan?.spec_file) return 'There is no spec: the user chose a shortcut.';
  try {
    return `The spec, ${oneLine(plan.spec_file)}:\n${frame('spec', readDocument(scanOf(state), plan.spec_file))}`;
  } catch (error) {
    return `The spec cannot be read: ${messageOf(error)}`;
  }
}

export function tasksSection({ plan }: FeatureState): string {
  const rows = (plan?.tasks ?? []).map((task) => `${oneLine(keyOf(task.id))} (${task.status}): ${oneLine(task.desc)}`);
  return rows.length > 0 ? frame('tasks', rows.join('\n')) : '';
}

/** The request, and all that the user has said since. */
export function userSection({ feature: { request, said = [] } }: FeatureState): string {
  const later = said.map(({ text, question, is_new }) =>
    lines(
      question && frame('question', question),
      frame(`${is_new ? 'new-' : ''}${question ? 'answer' : 'revision'}`, text),
    ),
  );
  const words = lines(request && frame('request', request), ...later);
  return words && `The user's own words, of which the later go before the earlier:\n${words}`;
}

const OBJECTORS = {
  builder: 'Codex objects to the spec',
  challenger: 'Codex has criticised the spec before the build. Answer each point',
  user: 'The plan has to be revised',
};

export const objectionSection = ({ entries, feature }: FeatureState) =>
  `${OBJECTORS[feature.objector ?? 'builder']}:\n${frame('objection', entries.get(OBJECTION)?.text.trim() ?? '')}`;

/** The open findings, and whatever else the reviewer wrote: the signal has the text of a review that we recorded. */
export function openFindingsSection(state: FeatureState): string {
  const { findings, location, entries } = state;
  const texts = [signalAt(state, 'review-fixes')?.fields.notes, entries.get(NOTES)?.text];
  const others = texts
    .filter((text) => typeof text === 'string')
    .map((text) => textBeside(findings, attempt(() => readReview(NOTES, text, findings)) ?? readNotes(text)));
  const rest = paragraphs(...new Set(others));
  return lines(
    findings.length === 0
      ? `No finding could be read from ${inFolder(location, NOTES)}.`
      : frame('findings', unanswered(findings).map(describeWithProof).join('\n') || 'All are answered.'),
    findings.some(({ reproduced }) => reproduced) &&
      'Keep each case that reproduced as a test in the project. Its repro runs again after your fix.',
    rest && `The rest of the reviewer's notes:\n${frame('notes', rest)}`,
  );
}

function earlierFindingsSection({ findings, feature }: FeatureState): string {
  const rows = notAmong(feature.waived ?? [], findings).map(
    (finding) => `${describeWithProof(finding)}\n  Builder: ${finding.answer ?? '(no answer recorded)'}`,
  );
  return lines(
    rows.length > 0 &&
      `Earlier findings. Verify each answer in the code, and repeat the id of any that is still open:\n${frame('findings', rows.join('\n'))}`,
  );
}

function waivedSection({ feature: { waived = [] } }: FeatureState): string {
  const rows = waived.map((finding) => `${describeFinding(finding)}\n  User: ${finding.note}`);
  return lines(
    rows.length > 0 && `The user has overruled these. Do not raise them again:\n${frame('waived', rows.join('\n'))}`,
  );
}

function logSection({ location }: FeatureState): string {
  const subjects = askGit(location.project, ['log', '-10', '--no-merges', '--format=%s']);
  return lines(
    subjects &&
      `The latest commits, whose style a "commit_message" in your verdict should follow:\n${frame('log', clip(subjects, 1500))}`,
  );
}

function checkSection(state: FeatureState): string {
  const command = checkCommand(state);
  if (!command) return 'No check is set, so no test has been run on this change.';
  const result = currentResult(state);
  return result ? describeCheck(result) : `The check (${command}) has not run on this content. "review pass" runs it.`;
}

/** The changes whose content a reviewer gets as a diff. */
export function showableChanges(state: FeatureState, { changes, scan }: Work): Change[] {
  const [isSecret, spec] = [secrecyTest(scan), specPath(state)];
  return changes.filter((change) => !isSecret(change.path) && !(change.path === spec && change.kind === 'added'));
}

/**
 * The builder's own summary is left out: being told that a change is sound makes a reviewer miss faults. `shorten` may
 * give something in place of the whole diff.
 */
export function reviewSections(state: FeatureState, shorten?: (patch: string) => string | undefined): string[] {
  const work = workOf(state);
  const { comparison, changes, scan, mixed, leftOut } = work;
  const [isSecret, spec] = [secrecyTest(scan), specPath(state)];
  const patch = patchOf(comparison, showableChanges(state, work), MAX_PATCH);
  const omitted = new Set(patch.omitted);
  const remark = (file: string) => (file !== spec && isSecret(file) ? ' (named like a secret; not shown)' : '');
  const listed = changes.map(
    (change) => describeChange(change) + (omitted.has(change) ? ' (too big to show; read it)' : remark(change.path)),
  );
  return [
    lines(
      state.changedSincePass && `The earlier pass has lapsed. Changed since: ${someOf(state.changedSincePass)}.`,
      mixed.length > 0 && `These hold the user's earlier edits as well as the build's: ${someOf(mixed, 50)}.`,
      ...describeLeftOut(work, true),
      leftOut.size > 0 && 'The commit will lack those. If the change needs one, that is a P0.',
      checkSection(state),
    ),
    userSection(state) && `${userSection(state)}\nWhere the spec has misread the user, that is a P0.`,
    earlierFindingsSection(state),
    waivedSection(state),
    logSection(state),
    specSection(state),
    tasksSection(state),
    `The change, ${counted(changes.length, 'file')}:\n${frame('changed-files', listed.join('\n'))}`,
    patch.text && (shorten?.(patch.text) ?? frame('diff', patch.text)),
  ];
}

/** The next ready task and the command that follows it. */
export function taskInstructions({ plan, location }: FeatureState): string {
  const tasks = plan?.tasks ?? [];
  const task = nextTask(tasks);
  if (!task) return `Every task is done.\nNext: ${commandLine(location, 'built')}`;
  const id = keyOf(task.id);
  const command = id.startsWith('-')
    ? `${commandLine(location, 'task')} -- ${quoted(id)}`
    : commandLine(location, 'task', id);
  const text = clip(describeTask(task), 6000);
  return paragraphs(
    frame('task', text),
    `Next (${pendingTasks(tasks).length} of ${tasks.length} pending): build it, then run: ${command}`,
  );
}

export function polishInstructions({ findings, location }: FeatureState): string {
  const open = unanswered(findings);
  const first = open.find(isBlocking);
  if (first)
    return `Next: fix ${first.id}, or say why not: ${commandLine(location, 'fixed', first.id, '--note', 'what you did')}`;
  return lines(
    open.length > 0 && `Optional: ${someOf(open.map((finding) => finding.id))}.`,
    `Next: ${commandLine(location, 'polished')}`,
  );
}
