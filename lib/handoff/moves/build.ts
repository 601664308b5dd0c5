import { UserError } from '#base/errors';
import { contained } from '#base/markdown';
import { isUnderAny, projectPath, repositoryRoot } from '#base/paths';
import { counted, oneLine, someOf } from '#base/text';
import type { Outcome } from '#handoff/protocol/move';
import type { FeatureState } from '#handoff/protocol/state';
import { idsOf, keyOf, pendingTasks, type Task } from '#handoff/protocol/tasks';
import { builtFiles, describeLeftOut, workOf } from '#handoff/store/work';
import { requirePhase } from './advice.ts';

/** The content of those files of a task that have changed since the plan, and since the last task that named them. */
function changesFor(state: FeatureState, task: Task): Record<string, string> {
  const named = new Set(task.files.map((file) => projectPath(state.location.project, file) || '.'));
  const { contents } = workOf(state);
  const isNew = (file: string) =>
    (named.size === 0 || isUnderAny(named, file)) && state.feature.ticked[file] !== contents[file];
  return Object.fromEntries(
    builtFiles(state)
      .filter(isNew)
      .map((file) => [file, contents[file] ?? '']),
  );
}

export function completeTask(state: FeatureState, id: string): Outcome {
  requirePhase(state, 'task');
  const tasks = state.plan?.tasks ?? [];
  const task = tasks.find((each) => keyOf(each.id) === id);
  if (!task)
    throw new UserError(`There is no task "${oneLine(id, 60)}". Pending: ${idsOf(pendingTasks(tasks)) || 'none'}.`);
  const needed = new Set(task.depends_on.map(keyOf));
  const blockers = pendingTasks(tasks).filter((other) => needed.has(keyOf(other.id)));
  if (blockers.length > 0)
    throw new UserError(`Task ${idsOf([task])} depends on ${idsOf(blockers)}. Finish that first.`);
  if (task.status === 'completed') return { summary: `Task ${idsOf([task])} was already completed.` };

  const changed = repositoryRoot(state.location.project) ? changesFor(state, task) : undefined;
  const hasChanged = !changed || Object.keys(changed).length > 0;
  const amend = { tasks: tasks.map((each) => (each === task ? { ...task, status: 'completed' } : each)) };
  return {
    move: { amend, feature: { ticked: { ...state.feature.ticked, ...changed } } },
    summary: `Task ${idsOf([task])} is completed; ${pendingTasks(tasks).length - 1} to go.`,
    warnings: [
      !hasChanged && `None of the files of task ${idsOf([task])} changed (${someOf(task.files) || 'it names none'}).`,
    ],
  };
}

/** The signal that hands a change to the reviewer. Its files come from git, never from a model. */
export const buildSignal = (state: FeatureState) => ({
  completed_tasks: (state.plan?.tasks ?? []).filter((task) => task.status === 'completed').map((task) => task.id),
  files_changed: builtFiles(state),
});

export function completeBuild(state: FeatureState, notes?: string): Outcome {
  requirePhase(state, 'built');
  const pending = pendingTasks(state.plan?.tasks ?? []);
  if (pending.length > 0)
    throw new UserError(`Tasks are still pending: ${idsOf(pending)}. Build each, and mark it with "task ID".`);
  const work = workOf(state);
  const fields = buildSignal(state);
  return {
    move: { signal: ['build-done', { ...fields, notes }] },
    summary: `The build is done: ${counted(fields.files_changed.length, 'file')} changed.`,
    warnings: [fields.files_changed.length === 0 && 'The build changed nothing.', ...describeLeftOut(work)],
  };
}

export const recordObjection = ({ feature }: FeatureState, text: string): Outcome => ({
  move: { objection: `${contained(text)}\n`, feature: { spec_issues: feature.spec_issues + 1 } },
  summary: 'The objection to the spec is recorded.',
});
