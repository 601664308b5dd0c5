import path from 'node:path';
import { UserError } from '#base/errors';
import { linkStatOf } from '#base/files';
import { realPath, relativeTo } from '#base/paths';
import { counted, oneLine } from '#base/text';
import { forkPoint, requireRepository, resolveCommit } from '#git/git';
import { newFeature } from '#handoff/protocol/feature';
import type { Outcome } from '#handoff/protocol/move';
import { type FeatureState, isIdle, withFeature } from '#handoff/protocol/state';
import { keyOf, pendingTasks, type Task } from '#handoff/protocol/tasks';
import { isInProject, originNow } from '#handoff/store/tree';
import { workOf } from '#handoff/store/work';
import { secrecyTest } from '#safety/secrets/scan';
import { buildSignal } from './build.ts';
import { beginning } from './plan.ts';

export function jumpToBuild(state: FeatureState, request: string | undefined): Outcome {
  const earlier = isIdle(state) ? undefined : state.plan;
  if (!earlier && !request) throw new UserError('There is no plan, so say what to build: jump build "the request".');
  const tasks: Task[] = [...(earlier?.tasks ?? [])];
  if (request) {
    const taken = new Set(tasks.map((task) => keyOf(task.id)));
    let id = tasks.length + 1;
    while (taken.has(keyOf(id))) id++;
    tasks.push({ id, desc: request, files: [], depends_on: [], status: 'pending' });
  }
  const { afresh = false, feature } = beginning(state, true);
  const name = earlier?.feature ?? oneLine(request ?? 'Unnamed feature', 66);
  const signal = { ...earlier, feature: name, task_count: tasks.length, tasks, shortcut: 'jump build' };
  return {
    move: { afresh, notes: null, signal: ['plan-ready', signal], feature: { ...feature, name } },
    summary: `Straight to the build: ${counted(pendingTasks(tasks).length, 'task')} to build.`,
  };
}

function includable(state: FeatureState, file: string): string {
  const relative = relativeTo(state.location.project, path.join(realPath(path.dirname(file)), path.basename(file)));
  if (!relative || !isInProject(state.location, relative))
    throw new UserError(`${file} is not a file of the project. Correct --include.`);
  const { scan, leftOut } = workOf(state);
  if (!linkStatOf(file) && !leftOut.has(relative)) throw new UserError(`${file} does not exist. Correct --include.`);
  if (secrecyTest(scan)(relative))
    throw new UserError(`${file} is named like a secret, and is never reviewed or committed.`);
  return relative;
}

export function jumpToReview(before: FeatureState, ref: string | undefined, include: string[] = []): Outcome {
  const root = requireRepository(before.location.project, '"jump review"');
  const { afresh = false, feature } = beginning(before, false);
  const state = withFeature(afresh ? { ...before, plan: undefined, feature: newFeature() } : before, feature ?? {});
  const { origin = originNow(state, false), built, theirs, included } = state.feature;
  // What the user changed between the turns of a driven feature becomes part of it.
  const taken = new Set([...workOf(state).leftOut].flatMap(([file, reason]) => (reason === 'user' ? file : [])));
  const patch = {
    origin: ref ? { ...origin, base: forkPoint(root, ref), tip: resolveCommit(root, 'HEAD') } : origin,
    included: [...included, ...include.map((file) => includable(state, file))],
    built: [...built, ...taken],
    theirs: theirs.filter((file) => !taken.has(file)),
  };
  const after = withFeature(state, patch);
  if (workOf(after).changes.length === 0)
    throw new UserError('There is no change to review. To review commits, name where they begin with --base.');
  const fields = buildSignal(after);
  return {
    move: { afresh, notes: null, signal: ['build-done', { ...fields, shortcut: 'jump review' }], feature: patch },
    summary: `Straight to the review: ${counted(fields.files_changed.length, 'file')} changed.`,
  };
}
