import path from 'node:path';
import { type Change, type Comparison, contentsOf, listChanges } from '../shared/changes.ts';
import { digest } from '../shared/digest.ts';
import { attempt, UserError } from '../shared/errors.ts';
import { readText } from '../shared/files.ts';
import { askGit, requireRepository, resolveCommit } from '../shared/git.ts';
import { leavesFolder, relativeTo } from '../shared/paths.ts';
import { isSparringFile } from '../shared/secret-names.ts';
import { hiddenMatches, type Scan, scanSecrets, secrecyTest } from '../shared/secret-scan.ts';
import type { Board } from './board.ts';
import type { Feature } from './feature.ts';
import type { Place } from './place.ts';
import { specPath } from './spec.ts';

/** The feature's work, as git sees it now. */
export interface Work {
  comparison: Comparison;
  scan: Scan;
  /** What is reviewed and committed: every change since the base but the user's earlier work and new secrets. */
  changes: Change[];
  /** Changes since the base that are not the feature's. */
  excluded: Set<string>;
  newSecrets: string[];
  /** Files that hold both the user's earlier edits and the build's. */
  mixed: string[];
  /** What a pass is tied to: the content of each changed file, and of the spec. */
  contents: Record<string, string>;
  /** One value for all of `contents`. */
  fingerprint: string;
}

const currentBranch = (root: string) => askGit(root, ['symbolic-ref', '--quiet', '--short', 'HEAD']) ?? null;

export function changesInProject({ project, folder }: Place, comparison: Comparison): Change[] {
  const own = `${relativeTo(project, folder)}/`;
  return listChanges(comparison).filter(
    ({ path: file }) => !leavesFolder(file) && !file.startsWith(own) && !isSparringFile(project, file),
  );
}

/** The starting point for work that begins now. With `keepOut`, what is uncommitted now is not part of that work. */
export function originNow(place: Place, what: string, keepOut: boolean): NonNullable<Feature['origin']> {
  const root = requireRepository(place.project, what);
  const base = resolveCommit(root, 'HEAD') ?? null;
  const earlier = keepOut ? changesInProject(place, { project: place.project, root, base }) : [];
  const hidden = hiddenMatches(scanSecrets(place.project)).filter((match) => match.isSource);
  return { base, branch: currentBranch(root), earlier: contentsOf(earlier), hidden: hidden.map((match) => match.path) };
}

function measure(board: Board, what: string): Work {
  const { place, feature } = board;
  const { project } = place;
  const root = requireRepository(project, what);
  // A hand-written plan does not say where it began, so all that is uncommitted counts.
  const { base, branch, earlier, hidden } = feature.origin ?? originNow(place, what, false);
  if (branch !== currentBranch(root)) {
    throw new UserError(
      `This feature began on the branch ${branch ?? '(detached HEAD)'}. Switch back to it, or drop the feature with "reset".`,
    );
  }
  if (base && !resolveCommit(root, base))
    throw new UserError(`The feature's base commit ${base} is gone. Name a new one with "jump review --base".`);

  const comparison = { project, root, base };
  const spec = specPath(board);
  const scan = scanSecrets(project);
  const wasHidden = new Set(hidden);
  for (const match of scan.matches) match.hidden ||= wasHidden.has(match.path);
  const isSecret = secrecyTest(scan);
  const before = new Map(Object.entries(earlier).filter(([file]) => file !== spec));
  const all = changesInProject(place, comparison);
  const touched = all.filter((change) => before.get(change.path) !== change.content);
  const isNewSecret = (change: Change) => change.kind === 'added' && change.path !== spec && isSecret(change.path);
  const changes = touched.filter((change) => !isNewSecret(change));
  const contents = contentsOf(changes);
  // Git does not watch a spec that it ignores.
  if (spec && !Object.hasOwn(contents, spec))
    contents[spec] = digest(attempt(() => readText(path.join(project, spec))) ?? '');
  return {
    comparison,
    scan,
    changes,
    excluded: new Set(all.map((change) => change.path).filter((file) => !Object.hasOwn(contents, file))),
    newSecrets: touched.filter(isNewSecret).map((change) => change.path),
    mixed: changes.map((change) => change.path).filter((file) => before.has(file)),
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
