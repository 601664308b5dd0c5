import { existsSync } from 'node:fs';
import path from 'node:path';
import { entriesOf } from '#base/files';
import { shellLine } from '#cli/shell';
import { type Location, RESULT, type Worktree } from '#handoff/protocol/files';
import { readReport } from '#handoff/run/activity';
import { worktreeLocation, worktreesOf } from '#handoff/store/location';

const gitLine = ({ main }: Worktree, ...words: string[]) => shellLine(['git', '-C', main, ...words]);

export const mergeCommand = (worktree: Worktree) => gitLine(worktree, 'merge', worktree.branch);

export const dropCommands = (worktree: Worktree) => [
  ...(existsSync(worktree.checkout) ? [gitLine(worktree, 'worktree', 'remove', '--force', worktree.checkout)] : []),
  gitLine(worktree, 'branch', '-D', worktree.branch),
];

/** The last report of a feature whose worktree was removed when it finished. */
export const finalReport = ({ worktree }: Location) =>
  worktree && !existsSync(worktree.checkout) ? readReport(path.join(worktree.home, RESULT)) : undefined;

/** The repository's features that have a worktree, or a branch that is not merged yet. */
export async function worktreeFeatures({ project }: Location): Promise<Required<Location>[]> {
  const { main, folder } = worktreesOf(project);
  const all = entriesOf(folder).flatMap(({ name }) => worktreeLocation(project, name) ?? []);
  if (all.length === 0) return [];
  const { askGit } = await import('#git/git');
  const query = ['for-each-ref', '--no-merged=HEAD', '--format=%(refname:lstrip=2)', 'refs/heads/handoff'];
  const unmerged = askGit(main, query)?.split('\n') ?? [];
  return all.filter(({ worktree }) => existsSync(worktree.checkout) || unmerged.includes(worktree.branch));
}
