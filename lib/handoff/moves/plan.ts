import * as v from 'valibot';
import { UserError } from '#base/errors';
import { projectPath } from '#base/paths';
import { counted, oneLine } from '#base/text';
import { newFeature } from '#handoff/protocol/feature';
import type { Move, Outcome } from '#handoff/protocol/move';
import { type FeatureState, isIdle, signalAt } from '#handoff/protocol/state';
import { flawOf, idsOf, keyOf, pendingTasks, type Task, TasksSchema } from '#handoff/protocol/tasks';
import { digestOfSpec, readDocument, specPath } from '#handoff/store/spec';
import { originNow, scanOf } from '#handoff/store/tree';
import { requireValid } from './advice.ts';

const filled = v.pipe(v.string(), v.trim(), v.nonEmpty('must not be empty'));

export const ProposalSchema = v.looseObject({
  feature: filled,
  spec_file: filled,
  tasks: v.pipe(TasksSchema, v.nonEmpty('must list at least one task')),
});

export type Proposal = v.InferOutput<typeof ProposalSchema>;

function checkedTask(project: string, task: Task): Task {
  if (!task.desc.trim() || !keyOf(task.id))
    throw new UserError(`Task ${idsOf([task])} needs an id and a desc. Correct the plan.`);
  const files = task.files.map((file) => {
    const relative = projectPath(project, file);
    if (relative !== undefined) return relative || '.';
    throw new UserError(
      `Task ${idsOf([task])} names ${oneLine(file, 200)}, which is outside the project. Correct the plan.`,
    );
  });
  return { ...task, files, status: 'pending' };
}

/** A finished task stays finished, also if the revision leaves it out. An id with another desc is other work. */
function revised(earlier: Task[], proposed: Task[]): { tasks: Task[]; reopened: Task[] } {
  const finished = new Map(earlier.filter((task) => task.status === 'completed').map((task) => [keyOf(task.id), task]));
  const ids = new Set([...finished.keys(), ...proposed.map((task) => keyOf(task.id))]);
  const listed = proposed.map((task): Task => {
    const isSame = oneLine(finished.get(keyOf(task.id))?.desc ?? '') === oneLine(task.desc);
    return isSame ? { ...task, status: 'completed' } : task;
  });
  const reopened = pendingTasks(listed).filter((task) => finished.has(keyOf(task.id)));
  for (const task of proposed) finished.delete(keyOf(task.id));
  const unlisted = [...finished.values()].map((task) => ({
    ...task,
    depends_on: task.depends_on.filter((id) => ids.has(keyOf(id))),
  }));
  return { tasks: [...unlisted, ...listed], reopened };
}

function requireSameFeature(state: FeatureState, name: string, spec: string | undefined): void {
  const current = state.plan?.feature;
  const answersObjection = state.phase === 'spec-issue' && (specPath(state) ?? spec) === spec;
  if (isIdle(state) || answersObjection || current === name || (!current && state.phase === 'plan-ready')) return;
  throw new UserError(
    `The feature "${oneLine(current ?? 'under review', 100)}" is not finished (phase ${state.phase}). ` +
      'To revise its plan, keep its name. The user can drop it with "reset".',
  );
}

/** The part of a move that begins a feature, if none is under way. It archives one that is done. */
export function beginning(state: FeatureState, keepEarlierWorkOut: boolean): Pick<Move, 'afresh' | 'feature'> {
  if (!isIdle(state)) return {};
  const afresh = state.phase === 'done';
  return {
    afresh,
    feature: { origin: originNow(afresh ? { ...state, feature: newFeature() } : state, keepEarlierWorkOut) },
  };
}

export function recordPlan(state: FeatureState, proposal: Proposal): Outcome {
  const { project } = state.location;
  // A plan replaces a broken one.
  requireValid({ problems: state.problems.filter((problem) => problem !== signalAt(state, 'plan-ready')?.problem) });
  if (!readDocument(scanOf(state), proposal.spec_file))
    throw new UserError(`${proposal.spec_file} is empty. Write the spec first.`);
  const spec = projectPath(project, proposal.spec_file);
  requireSameFeature(state, proposal.feature, spec);
  const isRevision = !isIdle(state);
  const { tasks, reopened } = revised(
    isRevision ? (state.plan?.tasks ?? []) : [],
    proposal.tasks.map((task) => checkedTask(project, task)),
  );
  const flaw = flawOf(tasks);
  if (flaw) throw new UserError(`The plan cannot be built: ${flaw}. Correct the plan.`);

  const { afresh = false, feature } = beginning(state, true);
  const { stage: _stage, timestamp: _timestamp, ...fields } = proposal;
  const signal = { ...fields, spec_file: spec, task_count: tasks.length, tasks };
  const planned = {
    name: proposal.feature,
    planned_spec: digestOfSpec(project, spec),
    said: afresh ? undefined : state.feature.said?.map((words) => ({ ...words, is_new: undefined })),
    points: undefined,
  };
  return {
    move: { afresh, notes: null, signal: ['plan-ready', signal], feature: { ...feature, ...planned } },
    summary: `${isRevision ? 'Revised' : 'Planned'} "${oneLine(proposal.feature, 100)}": ${counted(pendingTasks(tasks).length, 'task')} to build.`,
    warnings: [reopened.length > 0 && `Pending again, because the desc changed: task ${idsOf(reopened)}.`],
  };
}
