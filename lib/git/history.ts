import { existsSync } from 'node:fs';
import path from 'node:path';
import { UserError } from '#base/errors';
import { askGit, git, nulSeparated, resolveCommit } from './git.ts';

/** Where a piece of work began. */
export interface Start {
  base: string | null;
  branch: string | null;
  /** HEAD at that time, and the branches that existed. */
  tip?: string | null | undefined;
  branches?: string[] | undefined;
}

export const currentBranch = (root: string) => askGit(root, ['symbolic-ref', '--quiet', '--short', 'HEAD']) ?? null;

const rows = (root: string, args: string[]) => askGit(root, args)?.split('\n').filter(Boolean) ?? [];

export const branchNames = (root: string) => rows(root, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads']);

const OPERATION_FILES = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  sequencer: 'cherry-pick',
  BISECT_LOG: 'bisect',
};

/** In a reftable repository these are no files, so git is asked for them. */
const OPERATION_REFS = { MERGE_HEAD: 'merge', CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' };

/** The operation that git is in the middle of. A commit made now would be taken into it, or lost with its `--abort`. */
export function unfinishedOperation(root: string): string | undefined {
  const folder = git(root, ['rev-parse', '--absolute-git-dir']).trimEnd();
  const isThere = (name: string) => existsSync(path.join(folder, name));
  const hasRef = (name: string) => (isThere('reftable') ? resolveCommit(root, name) : isThere(name));
  return (Object.entries(OPERATION_REFS).find(([name]) => hasRef(name)) ??
    Object.entries(OPERATION_FILES).find(([name]) => isThere(name)))?.[1];
}

const reflogOf = (root: string, branch: string | null, format: string) =>
  rows(root, ['log', '--walk-reflogs', `--format=${format}`, branch ? `refs/heads/${branch}` : 'HEAD', '--']);

/** Whether `branch` carries on the work: it is the same branch, stands where the work began, or has since grown out of it. */
export function continues(root: string, start: Start, branch: string | null): boolean {
  if (branch === start.branch) return true;
  if (!branch) return false;
  const tip = start.tip ?? start.base;
  if ((resolveCommit(root, 'HEAD') ?? null) === tip) return true;
  if (start.branches?.includes(branch) !== false) return false;
  const own = new Set([tip, ...reflogOf(root, start.branch, '%H')]);
  const origin = reflogOf(root, branch, '%H');
  // A renamed branch brings its reflog along.
  return origin.includes(tip ?? '') || own.has(origin.at(-1) ?? '');
}

/** A rebase keeps a commit's author date and subject. */
const IDENTITY = '%at %s';

/**
 * The base to compare with now, and which paths the work's own commits touch if other commits have come in between,
 * as they do with a rebase, a pull or a merge. In doubt a commit is the work's own, and so is reviewed.
 */
export function followBase(
  root: string,
  start: Start,
  branch: string | null,
): { base: string | null; committed?: string[] } {
  const { base, tip } = start;
  const head = resolveCommit(root, 'HEAD');
  if (!base || !tip || !head || head === tip) return { base };
  const log = (format: string, ...range: string[]) =>
    rows(root, ['log', '--no-merges', '--topo-order', `--format=${format}`, ...range, '--']);
  const branches = [...new Set([start.branch, branch])];
  const madeHere = branches
    .flatMap((name) => reflogOf(root, name, `%H\t${IDENTITY}\t%gs`))
    .filter((row) => /\t(commit|cherry-pick|revert|am)\b[^\t]*$/.test(row))
    .flatMap((row) => row.split('\t', 2));
  const otherRefs = [...branches.map((name) => `--exclude=${name}`), '--branches', '--remotes', '--tags'];
  const own = new Set([
    ...madeHere,
    ...log(IDENTITY, `${base}..${tip}`),
    ...log('%H', head, '--not', base, ...otherRefs),
  ]);
  const rewritten = new Set(log(IDENTITY, `${head}..${base}`));
  const commits = log(`%H\t${IDENTITY}`, `${base}..${head}`).map((row) => row.split('\t'));
  const ours = commits
    .filter(([hash = '', identity = '']) =>
      rewritten.has(identity) ? madeHere.includes(hash) : own.has(hash) || own.has(identity),
    )
    .map(([hash]) => `${hash}\n`);
  if (ours.length === commits.length && rewritten.size === 0) return { base };
  if (ours.length === 0) return { base: head, committed: [] };
  const names = git(root, ['diff-tree', '--stdin', '-r', '-z', '--root', '--name-only', '--no-commit-id'], {
    input: ours.join(''),
  });
  return { base: resolveCommit(root, `${ours.at(-1)?.trim()}^`) ?? null, committed: nulSeparated(names) };
}

export function requireNoOperation(root: string): void {
  const operation = unfinishedOperation(root);
  if (operation) throw new UserError(`Git is in the middle of a ${operation}. Finish or abort that first.`);
}
