import path from 'node:path';
import { digest } from '#base/digest';
import { attempt } from '#base/errors';
import { readText } from '#base/files';
import { isUnderAny, leavesFolder, pathsOf } from '#base/paths';
import { isByProduct } from '#base/regenerated';
import { someOf } from '#base/text';
import { type Change, type Comparison, contentsOf } from '#git/changes';
import type { FeatureState } from '#handoff/protocol/state';
import { isBuiltByHand } from '#handoff/protocol/state';
import { hiddenMatches, type Scan, secrecyTest } from '#safety/secrets/scan';
import { isPrivate, namedFiles, specPath } from './spec.ts';
import { changesOf, isInProject, scanOf } from './tree.ts';

/** Why a file that differs from the base is not part of the feature. */
const REASONS = {
  earlier: "the user's own",
  user: 'changed by the user, and named by no task',
  secret: 'named like secrets',
  ignored: 'ignored by git, now or when the build began',
  nested: 'inside a submodule or another repository',
  flagged: 'marked skip-worktree or assume-unchanged',
  generated: 'written by the check',
  litter: 'left by a compiler, an editor or the desktop',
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

function measure(state: FeatureState): Work {
  const { location, feature } = state;
  const { project } = location;
  const { comparison, ...listing } = changesOf(state);
  const scan = scanOf(state);
  const spec = [specPath(state)].find((file) => file && !isPrivate(scan, file));
  const isSecret = secrecyTest(scan);
  const earlier = new Map(Object.entries(feature.origin?.earlier ?? {}));
  const named = namedFiles(state);
  const [built, theirs, generated] = [new Set(feature.built), new Set(feature.theirs), new Set(feature.generated)];
  const [included, ignored] = [new Set(feature.included), new Set(feature.ignored)];
  const hidden = new Set(pathsOf(hiddenMatches(scan)));
  const isByHand = isBuiltByHand(state);

  function reasonToLeaveOut({ path: file, kind, content }: Change): Reason | undefined {
    if (file === spec) return undefined;
    const isIncluded = isUnderAny(included, file);
    if (!isIncluded && earlier.get(file) === content) return 'earlier';
    if (kind === 'added' ? isSecret(file) : hidden.has(file)) return 'secret';
    if (isIncluded) return undefined;
    if (kind === 'added' && isUnderAny(ignored, file) && !built.has(file)) return 'ignored';
    if (named.has(file)) return undefined;
    if (generated.has(file)) return 'generated';
    if (kind === 'added' && isByProduct(file)) return 'litter';
    if (!feature.driven || built.has(file) || (isByHand && !theirs.has(file))) return undefined;
    return earlier.has(file) ? 'earlier' : 'user';
  }

  const all = listing.changes.filter((change) => isInProject(location, change.path));
  const reasons = new Map(all.map((change) => [change.path, reasonToLeaveOut(change)]));
  const changes = all.filter((change) => !reasons.get(change.path));
  const leftOut = new Map<string, Reason>([
    ...Object.entries(feature.unseen).filter(([file]) => !reasons.has(file) && isInProject(location, file)),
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
    mixed: pathsOf(changes).filter(isMixed),
    contents,
    fingerprint: digest(JSON.stringify(contents)),
  };
}

const measured = new WeakMap<FeatureState, Work>();

export const workOf = (state: FeatureState): Work =>
  measured.get(state) ?? (measured.set(state, measure(state)).get(state) as Work);

/** The paths of the feature's changes, without the spec. */
export function builtFiles(state: FeatureState): string[] {
  const spec = specPath(state);
  return workOf(state)
    .changes.map((change) => change.path)
    .filter((file) => file !== spec);
}
