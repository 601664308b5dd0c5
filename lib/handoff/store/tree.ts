import { UserError } from '#base/errors';
import { leavesFolder, relativeTo } from '#base/paths';
import { type Change, type Comparison, contentsOf, listChanges } from '#git/changes';
import { requireRepository, resolveCommit } from '#git/git';
import { branchNames, continues, currentBranch, followBase, requireNoOperation } from '#git/history';
import type { Feature } from '#handoff/protocol/feature';
import type { Location } from '#handoff/protocol/files';
import type { FeatureState } from '#handoff/protocol/state';
import { isSparringFile } from '#safety/secrets/names';
import { hiddenMatches, type Scan, scanSecrets } from '#safety/secrets/scan';

// What git and the secret scan say of the project. Each is asked once for the states of one moment.

type Origin = NonNullable<Feature['origin']>;

const answers = new WeakMap<object, Map<string, unknown>>();

function remembered<T>({ moment }: FeatureState, question: unknown, ask: () => T): T {
  const known = answers.get(moment) ?? new Map<string, unknown>();
  const key = JSON.stringify(question);
  if (!known.has(key)) answers.set(moment, known.set(key, ask()));
  return known.get(key) as T;
}

/** A file that was hidden when the feature began stays hidden, whatever has become of .gitignore. */
export function scanOf(state: FeatureState): Scan {
  const scan = remembered(state, 'scan', () => scanSecrets(state.location.project));
  const wasHidden = new Set(state.feature.origin?.hidden);
  return {
    ...scan,
    matches: scan.matches.map((match) => (wasHidden.has(match.path) ? { ...match, hidden: true } : match)),
  };
}

export const isInProject = ({ project, folder }: Location, file: string) =>
  !leavesFolder(file) && !file.startsWith(`${relativeTo(project, folder)}/`) && !isSparringFile(project, file);

/** The starting point for work that begins now. With `keepOut`, what is uncommitted now is not part of that work. */
export function originNow(state: FeatureState, keepOut: boolean): Origin {
  const { project } = state.location;
  const root = requireRepository(project, 'This step');
  const base = resolveCommit(root, 'HEAD') ?? null;
  // A check that ran before the plan may have rewritten files, which is none of the user's doing.
  const built = new Set(state.feature.built);
  const isUsers = ({ path: file }: Change) => isInProject(state.location, file) && !built.has(file);
  const earlier = keepOut ? listChanges({ project, root, base }).changes.filter(isUsers) : [];
  const hidden = hiddenMatches(scanOf(state)).flatMap((match) => (match.isSource ? match.path : []));
  return {
    base,
    tip: base,
    branch: currentBranch(root),
    branches: branchNames(root),
    earlier: contentsOf(earlier),
    hidden,
  };
}

function comparisonFor(root: string, project: string, origin: Origin): Comparison {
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

/** Everything that differs from the feature's base. A hand-written plan names none, so all that is uncommitted counts. */
export function changesOf(state: FeatureState) {
  const {
    location: { project },
    feature,
  } = state;
  return remembered(state, [feature.origin, feature.included], () => {
    const comparison = comparisonFor(
      requireRepository(project, 'This step'),
      project,
      feature.origin ?? originNow(state, false),
    );
    return { comparison, ...listChanges(comparison, [...feature.included]) };
  });
}
