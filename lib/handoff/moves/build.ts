import { UserError } from '../../base/errors.ts';
import { readMessage } from '../../base/files.ts';
import { contained } from '../../base/markdown.ts';
import { projectPath, repositoryRoot, upwardsFrom } from '../../base/paths.ts';
import { counted, oneLine, someOf } from '../../base/text.ts';
import { byHand, type Outcome, requirePhase } from '../commands/transition.ts';
import type { Board } from '../protocol/state.ts';
import { idsOf, keyOf, pendingTasks, type Task } from '../protocol/tasks.ts';
import type { PlaceOptions } from '../store/location.ts';
import { type Desk, save } from '../store/session.ts';
import { builtFiles, describeLeftOut, workOf } from '../store/work.ts';
import { taskInstructions } from './brief.ts';

/** Whether any of a task's files has changed since the plan, and since the last task that named it. Notes their content. */
function noteChanges(board: Board, task: Task): boolean {
  const { project } = board.place;
  if (!repositoryRoot(project)) return true;
  const named = new Set(task.files.map((file) => projectPath(project, file) || '.'));
  const isOwn = (file: string) => named.size === 0 || [...upwardsFrom(file)].some((each) => named.has(each));
  const { contents } = workOf(board);
  const changed = builtFiles(board).filter((file) => isOwn(file) && board.feature.ticked[file] !== contents[file]);
  for (const file of changed) board.feature.ticked[file] = contents[file] ?? '';
  return changed.length > 0;
}

export function completeTask(desk: Desk, id: string): Outcome {
  const { board } = desk;
  requirePhase(board, 'task', 'plan-ready');
  const tasks = board.plan?.tasks ?? [];
  const task = tasks.find((each) => keyOf(each.id) === id);
  if (!task)
    throw new UserError(`There is no task "${oneLine(id, 60)}". Pending: ${idsOf(pendingTasks(tasks)) || 'none'}.`);
  const needed = new Set(task.depends_on.map(keyOf));
  const blockers = pendingTasks(tasks).filter((other) => needed.has(keyOf(other.id)));
  if (blockers.length > 0)
    throw new UserError(`Task ${idsOf([task])} depends on ${idsOf(blockers)}. Finish that first.`);
  if (task.status === 'completed') return { summary: `Task ${idsOf([task])} was already completed.` };

  const hasChanged = noteChanges(board, task);
  save(desk, { amend: { tasks: tasks.map((each) => (each === task ? { ...task, status: 'completed' } : each)) } });
  return {
    summary: `Task ${idsOf([task])} is completed; ${pendingTasks(tasks).length - 1} to go.`,
    warnings: [
      !hasChanged && `None of the files of task ${idsOf([task])} changed (${someOf(task.files) || 'it names none'}).`,
    ],
  };
}

/** The signal that hands a change to the reviewer. Its files come from git, never from a model. */
export const buildSignal = (board: Board) => ({
  completed_tasks: (board.plan?.tasks ?? []).filter((task) => task.status === 'completed').map((task) => task.id),
  files_changed: builtFiles(board),
});

export function completeBuild(desk: Desk, notes?: string): Outcome {
  const { board } = desk;
  requirePhase(board, 'built', 'plan-ready');
  const pending = pendingTasks(board.plan?.tasks ?? []);
  if (pending.length > 0)
    throw new UserError(`Tasks are still pending: ${idsOf(pending)}. Build each, and mark it with "task ID".`);
  const work = workOf(board, '"built"');
  const fields = buildSignal(board);
  save(desk, { signal: ['build-done', { ...fields, notes }] });
  return {
    summary: `The build is done: ${counted(fields.files_changed.length, 'file')} changed.`,
    warnings: [fields.files_changed.length === 0 && 'The build changed nothing.', ...describeLeftOut(work)],
  };
}

export function recordObjection(desk: Desk, text: string): Outcome {
  desk.board.feature.spec_issues++;
  save(desk, { objection: `${contained(text)}\n` });
  return { summary: 'The objection to the spec is recorded.' };
}

export const task = byHand((desk, { id }: PlaceOptions & { id: string }) => ({
  ...completeTask(desk, id),
  next: taskInstructions(desk.board),
}));

export const built = byHand((desk, { notes }: PlaceOptions & { notes: string | undefined }) =>
  completeBuild(desk, notes),
);

export const object = byHand((desk, { file }: PlaceOptions & { file: string }) => {
  requirePhase(desk.board, 'object', 'plan-ready', 'review-fixes');
  return recordObjection(desk, readMessage(file));
});
