import path from 'node:path';
import { digest } from '../../base/digest.ts';
import { attempt, UserError } from '../../base/errors.ts';
import { readText } from '../../base/files.ts';
import { isUnderAny, leavesFolder, projectPath, relativeTo } from '../../base/paths.ts';
import { someOf } from '../../base/text.ts';
import { type Change, type Comparison, contentsOf, listChanges } from '../../git/changes.ts';
import { requireRepository, resolveCommit } from '../../git/git.ts';
import { branchNames, continues, currentBranch, followBase, unfinishedOperation } from '../../git/history.ts';
import { isSparringFile } from '../../safety/secret-names.ts';
import { hiddenMatches, type Scan, scanSecrets, secrecyTest } from '../../safety/secret-scan.ts';
import type { Feature } from '../protocol/feature.ts';
import type { Board } from '../protocol/state.ts';
import type { Place } from './location.ts';
import { isPrivate, specPath } from './spec.ts';

/** Why a file that differs from the base is not part of the feature. */
const REASONS = {
  earlier: "the user's own",
  user: 'changed by the user, and named by no task',
  secret: 'named like secrets',
  ignored: 'ignored by git, now or when the build began',
  nested: 'inside a submodule or another repository',
  flagged: 'marked skip-worktree or assume-unchanged',
  generated: 'written by the check',
  installed: 'installed packages',
};

export type Reason = keyof typeof REASONS;

/** The feature's work, as git sees it now. */
export interface Work {
  comparison: Comparison;
  scan: Scan;
  /** What is reviewed and committed. */
  changes: Change[];
  leftOut: Map<string, Reason>;
  /** Of those, the ones that git sees, with their content. */
  excluded: Change[];
  /** Files that hold both the user's own edits and the build's. */
  mixed: string[];
  /** What a pass is tied to: the content of each changed file, and of the spec. */
  contents: Record<string, string>;
  /** One value for all of `contents`. */
  fingerprint: string;
}

/** A line for each kind of file that the commit leaves out. The user's earlier work is no news to them. */
export function describeLeftOut({ leftOut }: Work, includesEarlier = false): string[] {
  return Object.entries(REASONS).flatMap(([reason, why]) => {
    const files = [...leftOut].filter(([, each]) => each === reason).map(([file]) => file);
    return files.length > 0 && (includesEarlier || reason !== 'earlier') ? `Left out (${why}): ${someOf(files)}.` : [];
  });
}

export const isInProject = ({ project, folder }: Place, file: string) =>
  !leavesFolder(file) && !file.startsWith(`${relativeTo(project, folder)}/`) && !isSparringFile(project, file);

/** The files that the plan names one by one. */
export function namedFiles(board: Board): Set<string> {
  const files = new Set((board.plan?.tasks ?? []).flatMap((task) => task.files));
  const paths = [...files].map((file) => projectPath(board.place.project, file));
  return new Set([specPath(board), ...paths].filter((file) => file !== undefined));
}

export const hasBuildBegun = ({ phase, plan, feature }: Board) =>
  (phase !== 'init' && phase !== 'plan-ready') ||
  Boolean(
    feature.builder || (feature.turn && phase !== 'init') || plan?.tasks.some((task) => task.status === 'completed'),
  );

/** Whether a builder has reported work since the last checkpoint, by a command or by a hand-written signal. */
export const isBuiltByHand = ({ feature, signals }: Board) =>
  feature.by_hand ||
  signals.some(
    ({ marked, stage, plan }) =>
      !marked &&
      (stage === 'build-done' || stage === 'polish-done' || plan?.tasks.some((task) => task.status === 'completed')),
  );

/** The starting point for work that begins now. With `keepOut`, what is uncommitted now is not part of that work. */
export function originNow(place: Place, what: string, keepOut: boolean): NonNullable<Feature['origin']> {
  const { project } = place;
  const root = requireRepository(project, what);
  const base = resolveCommit(root, 'HEAD') ?? null;
  const earlier = keepOut
    ? listChanges({ project, root, base }).changes.filter((change) => isInProject(place, change.path))
    : [];
  const hidden = hiddenMatches(scanSecrets(project)).filter((match) => match.isSource);
  return {
    base,
    tip: base,
    branch: currentBranch(root),
    branches: branchNames(root),
    earlier: contentsOf(earlier),
    hidden: hidden.map((match) => match.path),
  };
}

export function requireNoOperation(root: string): void {
  const operation = unfinishedOperation(root);
  if (operation) throw new UserError(`Git is in the middle of a ${operation}. Finish or abort that first.`);
}

function comparisonFor(root: string, project: string, origin: NonNullable<Feature['origin']>): Comparison {
  const branch = currentBranch(root);
  if (!continues(root, origin, branch)) {
    requireNoOperation(root);
    throw new UserError(
      `This feature began on the branch ${origin.branch ?? '(detached HEAD)'}. Switch back to it, or drop the feature with "reset".`,
    );
  }
  if (origin.base && !resolveCommit(root, origin.base))
    throw new UserError(`The feature's base commit ${origin.base} is gone. Name a new one with "jump review --base".`);
  return { project, root, ...followBase(root, origin, branch) };
}

function measure(board: Board, what: string): Work {
  const { place, feature } = board;
  const { project } = place;
  // A hand-written plan does not say where it began, so all that is uncommitted counts.
  const origin = feature.origin ?? originNow(place, what, false);
  const comparison = comparisonFor(requireRepository(project, what), project, origin);
  const scan = scanSecrets(project);
  const wasHidden = new Set(origin.hidden);
  for (const match of scan.matches) match.hidden ||= wasHidden.has(match.path);
  const spec = [specPath(board)].find((file) => file && !isPrivate(scan, file));
  const isSecret = secrecyTest(scan);
  const earlier = new Map(Object.entries(origin.earlier));
  const named = namedFiles(board);
  const [built, theirs, generated] = [new Set(feature.built), new Set(feature.theirs), new Set(feature.generated)];
  const [included, ignored] = [new Set(feature.included), new Set(feature.ignored)];
  const isByHand = isBuiltByHand(board);

  function reasonToLeaveOut({ path: file, kind, content }: Change): Reason | undefined {
    if (file === spec) return undefined;
    const isIncluded = isUnderAny(included, file);
    if (!isIncluded && earlier.get(file) === content) return 'earlier';
    if (kind === 'added' && isSecret(file)) return 'secret';
    if (isIncluded) return undefined;
    if (kind === 'added' && isUnderAny(ignored, file) && !built.has(file)) return 'ignored';
    if (named.has(file)) return undefined;
    if (generated.has(file)) return 'generated';
    if (!feature.driven || built.has(file) || (isByHand && !theirs.has(file))) return undefined;
    return earlier.has(file) ? 'earlier' : 'user';
  }

  const listing = listChanges(comparison, feature.included);
  const all = listing.changes.filter((change) => isInProject(place, change.path));
  const reasons = new Map(all.map((change) => [change.path, reasonToLeaveOut(change)]));
  const changes = all.filter((change) => !reasons.get(change.path));
  const leftOut = new Map<string, Reason>([
    ...Object.entries(feature.unseen).filter(([file]) => !reasons.has(file) && isInProject(place, file)),
    ...listing.installed.filter((folder) => !leavesFolder(folder)).map((folder) => [folder, 'installed'] as const),
    ...[...reasons].flatMap(([file, reason]) => (reason ? [[file, reason] as const] : [])),
  ]);
  const contents = contentsOf(changes);
  // Git does not watch a spec that it ignores.
  if (spec && !Object.hasOwn(contents, spec))
    contents[spec] = digest(attempt(() => readText(path.join(project, spec))) ?? '');
  const isMixed = (file: string) =>
    file !== spec && !isUnderAny(included, file) && (earlier.has(file) || theirs.has(file));
  return {
    comparison,
    scan,
    changes,
    leftOut,
    excluded: all.filter((change) => reasons.get(change.path)),
    mixed: changes.map((change) => change.path).filter(isMixed),
    contents,
    fingerprint: digest(JSON.stringify(contents)),
  };
}

/** Asks git once per board. Clear `board.work` after anything that may have changed files. */
export function workOf(board: Board, what = 'This step'): Work {
  board.work ??= measure(board, what);
  return board.work;
}

/** The paths of the feature's changes, without the spec. */
export function builtFiles(board: Board): string[] {
  const spec = specPath(board);
  return workOf(board)
    .changes.map((change) => change.path)
    .filter((file) => file !== spec);
}
