import path from 'node:path';
import { UserError } from '../../base/errors.ts';
import { linkStatOf } from '../../base/files.ts';
import { realPath, relativeTo } from '../../base/paths.ts';
import { counted, oneLine } from '../../base/text.ts';
import { forkPoint, requireRepository, resolveCommit } from '../../git/git.ts';
import { secrecyTest } from '../../safety/secret-scan.ts';
import { type Outcome, requireSound, transition } from '../commands/transition.ts';
import { JOURNAL } from '../protocol/files.ts';
import { type Board, isIdle } from '../protocol/state.ts';
import { keyOf, pendingTasks, type Task } from '../protocol/tasks.ts';
import { checkpoint, endCheckpoints } from '../store/checkpoints.ts';
import type { PlaceOptions } from '../store/location.ts';
import { type Desk, save } from '../store/session.ts';
import { isInProject, originNow, workOf } from '../store/work.ts';
import { buildSignal } from './build.ts';
import { beginFeature } from './plan.ts';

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
  checkpoint(desk);
  return {
    summary: `Straight to the build, at the user's wish: ${counted(pendingTasks(tasks).length, 'task')} to build.`,
  };
}

function includable(board: Board, file: string): string {
  const relative = relativeTo(board.place.project, path.join(realPath(path.dirname(file)), path.basename(file)));
  if (!relative || !isInProject(board.place, relative))
    throw new UserError(`${file} is not a file of the project. Correct --include.`);
  const { scan, leftOut } = workOf(board, '"jump review"');
  if (!linkStatOf(file) && !leftOut.has(relative)) throw new UserError(`${file} does not exist. Correct --include.`);
  if (secrecyTest(scan)(relative))
    throw new UserError(`${file} is named like a secret, and is never reviewed or committed.`);
  return relative;
}

/** What the user changed between the turns of a driven feature becomes part of it. */
function takeInUsersFiles(board: Board): void {
  const { feature } = board;
  board.work = undefined;
  const taken = new Set([...workOf(board).leftOut].flatMap(([file, reason]) => (reason === 'user' ? file : [])));
  feature.built.push(...taken);
  feature.theirs = feature.theirs.filter((file) => !taken.has(file));
  board.work = undefined;
}

function jumpToReview(desk: Desk, ref: string | undefined, include: string[] = []): Outcome {
  const { board } = desk;
  const root = requireRepository(board.place.project, '"jump review"');
  const afresh = isIdle(board) && beginFeature(board, '"jump review"', false);
  if (afresh) board.plan = undefined;
  if (ref)
    board.feature.origin = {
      ...(board.feature.origin ?? originNow(board.place, '"jump review"', false)),
      base: forkPoint(root, ref),
      tip: resolveCommit(root, 'HEAD'),
    };
  board.feature.included.push(...include.map((file) => includable(board, file)));
  takeInUsersFiles(board);
  if (workOf(board).changes.length === 0)
    throw new UserError('There is no change to review. To review commits, name where they begin with --base.');
  const fields = buildSignal(board);
  save(desk, { afresh, notes: null, signal: ['build-done', { ...fields, shortcut: 'jump review' }] });
  checkpoint(desk);
  return {
    summary: `Straight to the review, at the user's wish: ${counted(fields.files_changed.length, 'file')} changed.`,
  };
}

type JumpOptions = PlaceOptions & {
  to: 'build' | 'review';
  request: string | undefined;
  base: string | undefined;
  include: string[] | undefined;
};

export const jump = transition((desk, { to, request, base, include }: JumpOptions) => {
  requireSound(desk.board);
  if (to === 'build' ? base || include : request)
    throw new UserError('"jump build" takes a request, and "jump review" takes --base and --include.');
  return to === 'build' ? jumpToBuild(desk, request) : jumpToReview(desk, base, include);
});

export const reset = transition((desk) => {
  if (![...desk.board.entries.keys()].some((name) => name !== JOURNAL))
    return { summary: 'There is nothing to reset.' };
  save(desk, { afresh: true });
  endCheckpoints(desk);
  return { summary: "The feature's signals are archived in handoff/history. No code was touched." };
});
