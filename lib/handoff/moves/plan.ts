import * as v from 'valibot';
import { UserError } from '../../base/errors.ts';
import { parseDocument, readMessage } from '../../base/files.ts';
import { projectPath } from '../../base/paths.ts';
import { counted, oneLine } from '../../base/text.ts';
import { scanSecrets } from '../../safety/secret-scan.ts';
import { type Outcome, requireSound, transition } from '../commands/transition.ts';
import { newFeature } from '../protocol/feature.ts';
import { type Board, isIdle, signalAt } from '../protocol/state.ts';
import { flawOf, idsOf, keyOf, pendingTasks, type Task, TasksSchema } from '../protocol/tasks.ts';
import { checkpoint } from '../store/checkpoints.ts';
import type { PlaceOptions } from '../store/location.ts';
import { type Desk, save } from '../store/session.ts';
import { readDocument, specPath } from '../store/spec.ts';
import { originNow } from '../store/work.ts';

const filled = v.pipe(v.string(), v.trim(), v.nonEmpty('must not be empty'));

export const ProposalSchema = v.looseObject({
  feature: filled,
  spec_file: filled,
  tasks: v.pipe(TasksSchema, v.nonEmpty('must list at least one task')),
});

export type Proposal = v.InferOutput<typeof ProposalSchema>;

function checkedTask(project: string, task: Task): Task {
  if (!task.desc.trim() || !keyOf(task.id))
    throw new UserError(`Task ${idsOf([task])} needs an id and a desc. Mend the plan.`);
  const files = task.files.map((file) => {
    const relative = projectPath(project, file);
    if (relative !== undefined) return relative || '.';
    throw new UserError(
      `Task ${idsOf([task])} names ${oneLine(file, 200)}, which is outside the project. Mend the plan.`,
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

function requireSameFeature(board: Board, name: string, spec: string | undefined): void {
  const current = board.plan?.feature;
  const answersObjection = board.phase === 'spec-issue' && (specPath(board) ?? spec) === spec;
  if (isIdle(board) || answersObjection || current === name || (!current && board.phase === 'plan-ready')) return;
  throw new UserError(
    `The feature "${oneLine(current ?? 'under review', 100)}" is not finished (phase ${board.phase}). ` +
      'To revise its plan, keep its name. To drop it, the user can ask for "reset".',
  );
}

/** Prepares the board for a feature that begins now. Returns whether the last one has to be archived. */
export function beginFeature(board: Board, what: string, keepEarlierWorkOut: boolean): boolean {
  const origin = originNow(board.place, what, keepEarlierWorkOut);
  if (board.phase === 'done') board.feature = newFeature();
  // A check that ran before the plan may have rewritten files, which is none of the user's doing.
  for (const file of board.feature.built) delete origin.earlier[file];
  board.feature.origin = origin;
  return board.phase === 'done';
}

export function recordPlan(desk: Desk, proposal: Proposal): Outcome {
  const { board } = desk;
  const { project } = board.place;
  // A plan replaces a broken one.
  requireSound({ problems: board.problems.filter((problem) => problem !== signalAt(board, 'plan-ready')?.problem) });
  if (!readDocument(scanSecrets(project), proposal.spec_file))
    throw new UserError(`${proposal.spec_file} is empty. Write the spec first.`);
  const spec = projectPath(project, proposal.spec_file);
  requireSameFeature(board, proposal.feature, spec);
  const isRevision = !isIdle(board);
  const { tasks, reopened } = revised(
    isRevision ? (board.plan?.tasks ?? []) : [],
    proposal.tasks.map((task) => checkedTask(project, task)),
  );
  const flaw = flawOf(tasks);
  if (flaw) throw new UserError(`The plan cannot be built: ${flaw}. Mend the plan.`);

  const afresh = !isRevision && beginFeature(board, '"plan"', true);
  board.feature.name = proposal.feature;
  const { stage: _stage, timestamp: _timestamp, ...fields } = proposal;
  save(desk, {
    afresh,
    notes: null,
    signal: ['plan-ready', { ...fields, spec_file: spec, task_count: tasks.length, tasks }],
  });
  checkpoint(desk);
  return {
    summary: `${isRevision ? 'Revised' : 'Planned'} "${oneLine(proposal.feature, 100)}": ${counted(pendingTasks(tasks).length, 'task')} to build.`,
    warnings: [reopened.length > 0 && `Pending again, because the desc changed: task ${idsOf(reopened)}.`],
  };
}

export const plan = transition((desk, { file }: PlaceOptions & { file: string }) => {
  const remedy = 'A plan is JSON: {"feature", "spec_file", "tasks": [{"id", "desc", "files", "depends_on"}]}.';
  return recordPlan(desk, parseDocument({ file, text: readMessage(file), remedy }, ProposalSchema));
});
