import { copyFileSync, existsSync, mkdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { attempt, succeeds, UserError } from '#base/errors';
import { entriesOf, toJson } from '#base/files';
import { isUnderAny, isWithin, realPath, relativeTo } from '#base/paths';
import { installedFolderFinder, isByProduct, isRegeneratedFolder } from '#base/regenerated';
import { someOf } from '#base/text';
import { remove, writeWhole } from '#base/write';
import type { Report } from '#cli/output';
import { askGit, git, gitPath, nulSeparated, requireRepository, resolveCommit } from '#git/git';
import { branchNames } from '#git/history';
import { readTreeStatus } from '#git/status';
import { activeHooks } from '#handoff/moves/commit/hooks';
import { type Location, RECORD, RESULT, type Worktree } from '#handoff/protocol/files';
import type { FeatureState } from '#handoff/protocol/state';
import { inFolder, WORKTREE_FILE, type WorktreeFile, worktreeLocation, worktreesOf } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { withLock } from '#process/lock';
import { isLocked } from '#process/lock-holder';
import { waitUntil } from '#process/processes';

const MAX_NAME = 32;

/** The folder, beside a checkout, for the ignored files that it held. */
const IGNORED = '.ignored';

function nameFor(request: string): string {
  const title = request.match(/^# +(.+)/m)?.[1] ?? request;
  const words = title
    .slice(0, 200)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return `${words?.join('-') ?? 'feature'}-`.slice(0, MAX_NAME + 1).replace(/-[^-]*$/, '');
}

/** Git can fail on a worktree that another of its processes is still making. */
const oneAtATime = <T>(project: string, work: () => T) =>
  withLock(path.join(worktreesOf(project).folder, '.lock'), { advice: 'Try again.', patienceMs: 120_000 }, work);

/** The hooks of all worktrees work in one `.git`, where lint-staged, for one, keeps its backup in the one stash. */
export async function whenHooksAreFree<T>({ state, lock }: Session, commit: () => Promise<T>): Promise<T> {
  const { project, worktree } = state.location;
  if (!worktree || activeHooks(project).length === 0) return commit();
  const file = path.join(worktreesOf(project).folder, '.hooks.lock');
  await waitUntil(() => lock.cancelled || !isLocked(file), Infinity);
  if (lock.cancelled) throw new UserError('The run was cancelled.', 2);
  return withLock(file, { advice: 'Try again.', patienceMs: 600_000 }, commit);
}

/** Husky keeps its hooks in a folder of the checkout that git ignores. Without them, the commit would skip every hook. */
function copyHooks(root: string, checkout: string): void {
  const [from, to] = [gitPath(root, 'hooks'), realPath(gitPath(checkout, 'hooks'))];
  if (existsSync(to) || !isWithin(checkout, to)) return;
  for (const { name } of entriesOf(from).filter((entry) => entry.isFile())) {
    mkdirSync(to, { recursive: true });
    copyFileSync(path.join(from, name), path.join(to, name));
  }
}

/** Makes a worktree for a request, on a new branch from HEAD, and returns its name. A repeated request gets the same. */
export function openWorktree({ project, folder }: Location, request: string): Promise<string> {
  const root = requireRepository(project, '--worktree');
  const head = resolveCommit(root, 'HEAD');
  if (!head) throw new UserError('--worktree needs a commit to begin from. Make the first one.');
  const all = worktreesOf(project).folder;
  return oneAtATime(project, () => {
    const known = entriesOf(all).flatMap(({ name }) => worktreeLocation(project, name)?.worktree ?? []);
    const open = known.filter(({ checkout }) => existsSync(checkout));
    const same = open.find((worktree) => worktree.request === request);
    if (same) return same.name;
    const inUse = [...open, ...known.filter(({ home }) => existsSync(path.join(home, IGNORED)))];
    const taken = new Set([...branchNames(root), ...inUse.map(({ branch }) => branch)]);
    let name = nameFor(request);
    for (let suffix = 2; taken.has(`handoff/${name}`); suffix++) name = `${nameFor(request)}-${suffix}`;
    const stored: WorktreeFile = { version: 1, folder: relativeTo(root, folder), request };
    remove(path.join(all, name));
    writeWhole(path.join(all, name, WORKTREE_FILE), toJson(stored));
    const { branch, checkout } = (worktreeLocation(project, name) as Required<Location>).worktree;
    git(root, ['worktree', 'add', '--quiet', '--no-track', '-b', branch, checkout, head]);
    copyHooks(root, checkout);
    return name;
  });
}

/** What is in a finished worktree and in no commit, apart from what a tool can make again. */
function leftovers({ feature, location }: FeatureState, { checkout }: Worktree): string[] {
  const status = git(checkout, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']);
  const dirty = nulSeparated(status).map((row) => relativeTo(location.project, path.join(checkout, row.slice(3))));
  const generated = new Set(feature.generated);
  const isInstalled = installedFolderFinder(location.project);
  return [...dirty, ...Object.keys(feature.unseen)].filter(
    (file) => !isUnderAny(generated, file) && !isByProduct(file) && !isInstalled(file),
  );
}

/** Git would remove ignored files with the worktree, and the user may have put one there. Returns a warning if any is kept. */
function keepIgnored({ folder }: Location, { home, checkout }: Worktree): string | undefined {
  const kept = path.join(home, IGNORED);
  const ours = [folder, realPath(gitPath(checkout, 'hooks'))];
  for (const name of readTreeStatus(checkout).ignored) {
    const file = path.join(checkout, name);
    if (isByProduct(name) || isRegeneratedFolder(file) || ours.some((each) => isWithin(each, file))) continue;
    mkdirSync(path.dirname(path.join(kept, name)), { recursive: true });
    renameSync(file, path.join(kept, name));
  }
  const names = entriesOf(kept).map(({ name }) => name);
  return names.length > 0 ? `What git ignored in the worktree is moved to ${kept}: ${someOf(names)}.` : undefined;
}

/** Completes the removal of a checkout that is out of its place. */
export function clearAway({ main, home, checkout }: Worktree): void {
  askGit(main, ['worktree', 'remove', '--force', checkout]);
  attempt(() => remove(path.join(home, '.removed')));
}

/**
 * Removes the worktree of a committed feature, and keeps its record and its report. `reportWith` gets the record's
 * path, and a warning if the worktree, or some of it, has to stay.
 */
export function closeWorktree(
  state: FeatureState,
  worktree: Worktree,
  reportWith: (record: string, warning?: string) => Report,
): Report {
  const { home, checkout } = worktree;
  const record = inFolder(state.location, RECORD);
  const left = leftovers(state, worktree);
  if (left.length > 0)
    return reportWith(record, `The worktree ${checkout} stays, because no commit has ${someOf(left)}.`);
  const report = reportWith(path.join(home, RECORD), keepIgnored(state.location, worktree));
  copyFileSync(record, path.join(home, RECORD));
  writeWhole(path.join(home, RESULT), JSON.stringify(report));
  // In one step, so that a kill leaves no half of a checkout.
  if (!succeeds(() => renameSync(checkout, path.join(home, '.removed'))))
    return reportWith(record, `The worktree ${checkout} stays, because it is in use.`);
  clearAway(worktree);
  return report;
}
