import * as v from 'valibot';
import { oneLine, someOf } from '#base/text';

/** PowerShell's ConvertTo-Json writes a list of one as the bare item. */
export const listOf = <S extends v.GenericSchema>(item: S) =>
  v.pipe(
    v.nullish(v.unknown(), []),
    v.transform((given) => (given === '' ? [] : [given].flat())),
    v.array(item),
  );

const id = v.union([v.string(), v.number()]);

const TaskSchema = v.pipe(
  v.unknown(),
  v.transform((given) => (typeof given === 'string' ? { desc: given } : given)),
  v.looseObject({
    id: v.nullish(id),
    desc: v.nullish(v.string()),
    files: v.optional(listOf(v.string()), []),
    status: v.nullish(v.string()),
    depends_on: v.optional(listOf(id), []),
  }),
);

const FINISHED = /^(completed?|done|finished|已?完成)$/i;

/** Keys that we do not know are kept. */
export const TasksSchema = v.pipe(
  listOf(TaskSchema),
  v.transform((tasks) =>
    tasks.map((task, index) => ({
      ...task,
      id: task.id ?? index + 1,
      desc: task.desc ?? String(task.description ?? task.title ?? ''),
      status: FINISHED.test(task.status?.trim() ?? '') ? ('completed' as const) : ('pending' as const),
    })),
  ),
);

export type Task = v.InferOutput<typeof TasksSchema>[number];

/** The ids 1 and "1" are the same. */
export const keyOf = (taskId: string | number) => String(taskId).trim();

export const pendingTasks = (tasks: Task[]) => tasks.filter((task) => task.status === 'pending');

export const idsOf = (tasks: Task[]) => someOf(tasks.map((task) => keyOf(task.id)));

export function nextTask(tasks: Task[]): Task | undefined {
  const pending = new Set(pendingTasks(tasks).map((task) => keyOf(task.id)));
  return pendingTasks(tasks).find((task) => !task.depends_on.some((other) => pending.has(keyOf(other))));
}

/** Why these tasks cannot all be done in some order, if they cannot. */
export function flawOf(tasks: Task[]): string | undefined {
  const dependents = new Map<string, Task[]>();
  for (const task of tasks) {
    if (dependents.has(keyOf(task.id))) return `two tasks have the id ${oneLine(keyOf(task.id), 60)}`;
    dependents.set(keyOf(task.id), []);
  }
  for (const task of tasks) {
    for (const other of task.depends_on.map(keyOf)) {
      if (!dependents.get(other)?.push(task))
        return `task ${idsOf([task])} depends on ${oneLine(other, 60)}, an unknown id`;
    }
  }
  const waitingFor = new Map(tasks.map((task) => [task, task.depends_on.length]));
  const ordered = tasks.filter((task) => task.depends_on.length === 0);
  for (const task of ordered) {
    for (const dependent of dependents.get(keyOf(task.id)) ?? []) {
      waitingFor.set(dependent, (waitingFor.get(dependent) ?? 0) - 1);
      if (waitingFor.get(dependent) === 0) ordered.push(dependent);
    }
  }
  const stuck = tasks.filter((task) => waitingFor.get(task));
  return stuck.length > 0 ? `a cycle of dependencies blocks the tasks ${idsOf(stuck)}` : undefined;
}

export const describeTask = ({ id: taskId, desc, files }: Task) =>
  `Task ${oneLine(keyOf(taskId), 60)}: ${desc}${files.length > 0 ? `\nFiles: ${someOf(files, 50)}` : ''}`;
