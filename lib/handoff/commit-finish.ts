import { contentsOf, differences, parseRawDiff } from '../shared/changes.ts';
import { UserError } from '../shared/errors.ts';
import { askGit, git, gitInvocation, nulTerminated, requireRepository, resolveCommit } from '../shared/git.ts';
import { readEnd } from '../shared/line-reader.ts';
import { supervise } from '../shared/supervise.ts';
import { printable } from '../shared/text.ts';
import { scratchFile } from './place.ts';
import { type Desk, save, saveFeature } from './save.ts';

/**
 * Runs a git command that takes git's own locks. In a process group of its own it is never killed along with us, and
 * so never leaves one of them behind. Returns what it printed if it failed.
 */
export async function runGit({ board, lock }: Desk, args: string[], input: string, env?: NodeJS.ProcessEnv) {
  const outputFile = scratchFile(board.place, 'git.txt');
  const invocation = gitInvocation(requireRepository(board.place.project, '"commit"'), args, env);
  const { code, stopped } = await supervise(invocation, {
    lock,
    limits: { timeout: 0, idleTimeout: 0 },
    input,
    outputFile,
  });
  if (code === 0) return undefined;
  return stopped ? 'It was cancelled.' : printable(readEnd(outputFile, 'tail', 3000)).trim();
}

export function recordCommit(desk: Desk, root: string, commit: string, rewritten: string[] = []): void {
  const message = git(root, ['log', '-1', '--no-show-signature', '--format=%B', commit]).trim();
  Object.assign(desk.board.feature, { committing: undefined, finished: true });
  const byHooks = rewritten.length > 0 ? { rewritten_by_hooks: rewritten } : {};
  save(desk, { signal: ['committed', { commit_hash: commit, commit_message: message, ...byHooks }] });
}

/** Records the commit that was under way, if git made it. After a crash, this is what prevents a second one. */
export async function finishCommit(desk: Desk): Promise<boolean> {
  const { feature, place } = desk.board;
  if (!feature.committing) return false;
  const { name, staged } = feature.committing;
  const root = requireRepository(place.project, '"commit"');
  const commit = askGit(root, [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--format=%H',
    '-1',
    `--grep-reflog=^${name}`,
    'HEAD',
  ]);
  if (!commit) {
    feature.committing = undefined;
    saveFeature(desk);
    return false;
  }
  const committed = parseRawDiff(
    { root, project: place.project },
    git(root, ['diff-tree', '-r', '-z', '--root', '--no-commit-id', commit]),
  );
  // The commit came from a private index. The user's own learns of these files only, and keeps what else it has staged.
  const isHead = commit === resolveCommit(root, 'HEAD');
  const entries = isHead ? committed.map((change) => `${change.content}\t${change.repositoryPath}`) : [];
  const trouble = await runGit(desk, ['update-index', '-z', '--index-info'], nulTerminated(entries));
  if (trouble !== undefined)
    throw new UserError(`The commit is made, but git's index was not updated: ${trouble}\nRun "commit" again.`, 2);
  await runGit(desk, ['update-index', '-q', '--refresh'], '');
  recordCommit(desk, root, commit, differences(staged, contentsOf(committed)));
  return true;
}
