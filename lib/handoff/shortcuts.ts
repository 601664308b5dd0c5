import { UserError } from '../shared/errors.ts';
import { forkPoint, requireRepository } from '../shared/git.ts';
import { counted, oneLine } from '../shared/text.ts';
import { isIdle } from './board.ts';
import { buildSignal } from './build.ts';
import { type Outcome, requireSound, transition } from './desk.ts';
import { JOURNAL } from './names.ts';
import type { PlaceOptions } from './place.ts';
import { beginFeature } from './plan.ts';
import { type Desk, save } from './save.ts';
import { keyOf, pendingTasks, type Task } from './tasks.ts';
import { originNow, workOf } from './work.ts';

function jumpToBuild(desk: Desk, request: string | undefined): Outcome {
  const { board } = desk;
  const earlier = isIdle(board) ? undefined : board.plan;
  if (!earlier && !request) throw new UserError('There is no plan, so say what to build: jump build "the request".');
  const tasks: Task[] = [...(earlier?.tasks ?? [])];
  if (request) {
    const taken = new Set(tasks.map((task) => keyOf(task.id)));
    let id = tasks.length + 1;
    while (taken.has(keyOf(id))) id++;
    tasks.push({ id, desc: request, files: [], depends_on: [], status: 'pending' });
  }
  const afresh = isIdle(board) && beginFeature(board, '"jump build"', true);
  const name = earlier?.feature ?? oneLine(request ?? 'Unnamed feature', 66);
  board.feature.name = name;
  save(desk, {
    afresh,
    notes: null,
    signal: ['plan-ready', { ...earlier, feature: name, task_count: tasks.length, tasks, shortcut: 'jump build' }],
  });
  return {
    summary: `Straight to the build, at the user's wish: ${counted(pendingTasks(tasks).length, 'task')} to build.`,
  };
}

function jumpToReview(desk: Desk, ref: string | undefined): Outcome {
  const { board } = desk;
  const root = requireRepository(board.place.project, '"jump review"');
  const afresh = isIdle(board) && beginFeature(board, '"jump review"', false);
  if (afresh) board.plan = undefined;
  if (ref)
    board.feature.origin = {
      ...(board.feature.origin ?? originNow(board.place, '"jump review"', false)),
      base: forkPoint(root, ref),
    };
  board.work = undefined;
  if (workOf(board).changes.length === 0)
    throw new UserError('There is no change to review. To review commits, name where they begin with --base.');
  const fields = buildSignal(board);
  save(desk, { afresh, notes: null, signal: ['build-done', { ...fields, shortcut: 'jump review' }] });
  return {
    summary: `Straight to the review, at the user's wish: ${counted(fields.files_changed.length, 'file')} changed.`,
  };
}

type JumpOptions = PlaceOptions & { to: 'build' | 'review'; request: string | undefined; base: string | undefined };

export const jump = transition((desk, { to, request, base }: JumpOptions) => {
  requireSound(desk.board);
  if (to === 'build' ? base : request)
    throw new UserError('"jump build" takes a request, and "jump review" takes --base.');
  return to === 'build' ? jumpToBuild(desk, request) : jumpToReview(desk, base);
});

export const reset = transition((desk) => {
  if (![...desk.board.entries.keys()].some((name) => name !== JOURNAL))
    return { summary: 'There is nothing to reset.' };
  save(desk, { afresh: true });
  return { summary: "The feature's signals are archived in handoff/history. No code was touched." };
});
