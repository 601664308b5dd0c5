import path from 'node:path';
import { UserError } from '#base/errors';
import { someOf } from '#base/text';
import { writeWhole } from '#base/write';
import { type Change, contentsOf, differences, parseRawDiff } from '#git/changes';
import {
  askGit,
  git,
  gitBytes,
  inScratchFolder,
  mergeBytes,
  nulTerminated,
  requireRepository,
  resolveCommit,
} from '#git/git';
import { idOf, isAbsentEntry, readBlindSpots } from '#git/status';
import type { Feature } from '#handoff/protocol/feature';
import { type FeatureState, signalAt } from '#handoff/protocol/state';
import { endCheckpoints } from '#handoff/store/checkpoints';
import type { Session } from '#handoff/store/session';
import { runGit } from './hooks.ts';

type Committing = NonNullable<Feature['committing']>;

export const rewrittenSoFar = (state: FeatureState) =>
  [signalAt(state, 'review-passed')?.fields.rewritten_by_hooks ?? []].flat().map(String);

export function recordCommit(session: Session, root: string, commit: string, lately: string[] = []): void {
  const rewritten = [...new Set([...rewrittenSoFar(session.state), ...lately])];
  const message = git(root, ['log', '-1', '--format=%B', commit]).trim();
  const byHooks = rewritten.length > 0 ? { rewritten_by_hooks: rewritten } : {};
  session.apply({
    signal: ['committed', { commit_hash: commit, commit_message: message, ...byHooks }],
    feature: { committing: undefined, finished: true },
  });
  endCheckpoints(session, true);
}

/** Where the commit would be. Release 0.1.0 noted no parent, but named its commit in the reflog. */
function candidate(root: string, { name, parent }: Committing): string | undefined {
  if (parent === undefined)
    return askGit(root, ['log', '--walk-reflogs', '--format=%H', '-1', `--grep-reflog=^${name}`, 'HEAD']);
  const rows = askGit(root, ['rev-list', '--first-parent', '--parents', parent ? `${parent}..HEAD` : 'HEAD', '--']);
  const [commit, ...parents] = rows?.split('\n').at(-1)?.split(' ') ?? [];
  return parents.join() === (parent ?? '') ? commit : undefined;
}

/** The commit that was under way, if the branch has it: on the right parent, and with exactly the reviewed paths. */
export function landedCommit({ state: { feature, location } }: Session) {
  const root = requireRepository(location.project, '"commit"');
  const commit = feature.committing && candidate(root, feature.committing);
  if (!commit || commit === feature.origin?.base) return undefined;
  const raw = git(root, ['diff-tree', '-r', '-z', '--root', '--no-commit-id', commit]);
  const changes = parseRawDiff({ root, project: location.project }, raw);
  const { staged = {}, paths = Object.keys(staged) } = feature.committing ?? {};
  const wanted = new Set(paths);
  const isExact = changes.length === wanted.size && changes.every((change) => wanted.has(change.path));
  return isExact ? { root, commit, changes, rewritten: differences(staged, contentsOf(changes)) } : undefined;
}

/** The entry for an edit that only the index had, carried over to the new commit. Undefined if they conflict. */
function carriedOver(root: string, staged: string, { before, content }: Change): string | undefined {
  const sides = [staged, before, content];
  const merged =
    !sides.some(isAbsentEntry) && mergeBytes(sides.map((entry) => gitBytes(root, ['cat-file', 'blob', idOf(entry)])));
  if (!merged) return undefined;
  return inScratchFolder((folder) => {
    writeWhole(path.join(folder, 'merged'), merged, { durable: false });
    return `${content.split(' ')[0]} ${git(root, ['hash-object', '-w', '--no-filters', path.join(folder, 'merged')]).trim()}`;
  });
}

/** The commit came from a private index. The user's own learns of these files only, and keeps what it has staged. */
export async function updateIndex(
  session: Session,
  { root, commit, changes }: NonNullable<ReturnType<typeof landedCommit>>,
): Promise<void> {
  const { feature, location } = session.state;
  if (commit !== resolveCommit(root, 'HEAD')) return;
  const raw = git(root, ['diff-index', '--cached', '--raw', '-z', '--no-renames', commit]);
  const inIndex = new Map(
    parseRawDiff({ root, project: location.project }, raw).map((change) => [change.path, change.content]),
  );
  const conflicts: string[] = [];
  const entries = changes.flatMap((change) => {
    const staged = inIndex.get(change.path);
    if (staged === undefined) return [];
    // What the file itself once held is in the commit, or was reviewed away.
    const known = [change.before, feature.committing?.staged[change.path], feature.origin?.earlier[change.path]];
    const entry = known.includes(staged) || isAbsentEntry(staged) ? change.content : carriedOver(root, staged, change);
    if (!entry) conflicts.push(change.path);
    return entry ? `${entry}\t${change.repositoryPath}` : [];
  });
  const { flagged } = readBlindSpots(root);
  const trouble = await runGit(session, ['update-index', '-z', '--index-info'], nulTerminated(entries));
  if (trouble !== undefined)
    throw new UserError(`The commit is made, but git's index was not updated: ${trouble}\nRun "commit" again.`, 2);
  const unflagged = changes.filter((change) => flagged.has(change.repositoryPath)).map((change) => change.path);
  await runGit(session, ['update-index', '-q', '--refresh']);
  if (unflagged.length > 0)
    session.warnings.push(`No longer marked skip-worktree or assume-unchanged: ${someOf(unflagged)}.`);
  if (conflicts.length > 0)
    session.warnings.push(
      `The index keeps its staged version of ${someOf(conflicts)}, which does not merge with the commit's.`,
    );
}

/** Records the commit that was under way, if it was made. After a crash, this is what prevents a second one. */
export async function finishCommit(session: Session): Promise<boolean> {
  if (!session.state.feature.committing) return false;
  const landed = landedCommit(session);
  if (!landed) {
    session.update({ committing: undefined });
    return false;
  }
  await updateIndex(session, landed);
  recordCommit(session, landed.root, landed.commit, landed.rewritten);
  return true;
}
