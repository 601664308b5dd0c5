import { cpSync, existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { statOf } from './files.ts';
import { git, gitPath, inScratchFolder, nulSeparated, resolveCommit } from './git.ts';
import { readEnd } from './line-reader.ts';
import { relativeTo } from './paths.ts';
import { oneLine } from './text.ts';

/** A file larger than this is listed, but not shown. */
const MAX_SHOWN_FILE_BYTES = 200_000;

export interface Change {
  /** Relative to the project; it starts with `../` for a file elsewhere in the repository. */
  path: string;
  /** Relative to the repository. */
  repositoryPath: string;
  kind: 'added' | 'modified' | 'deleted';
  /** Git's mode and object id for the present content; zeros for a deleted file. */
  content: string;
}

export interface Comparison {
  project: string;
  root: string;
  /** A commit, or null where the repository had none. */
  base: string | null;
}

const treeOf = ({ root, base }: Comparison) => base ?? git(root, ['hash-object', '-t', 'tree', '--stdin']).trim();

/**
 * Makes `index` a private index of the base commit plus the present content of `paths`. It starts as a copy of the
 * real one, whose cached file times spare git from reading every file.
 */
export function stage(comparison: Comparison, paths: string[], env: { GIT_INDEX_FILE: string }, flags: string[] = []) {
  const { root, base } = comparison;
  const realIndex = gitPath(root, 'index');
  if (existsSync(realIndex)) cpSync(realIndex, env.GIT_INDEX_FILE, { preserveTimestamps: true });
  git(root, ['read-tree', ...(base ? ['--reset', base] : ['--empty'])], { env });
  git(root, ['update-index', '--add', '--remove', '--replace', ...flags, '-z', '--stdin'], { env, input: paths });
}

export function parseRawDiff({ root, project }: Omit<Comparison, 'base'>, raw: string): Change[] {
  return [...raw.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g)].map(([, mode, id, letter, name = '']) => ({
    path: root === project ? name : relativeTo(project, path.join(root, name)),
    repositoryPath: name,
    kind: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
    content: `${mode} ${id}`,
  }));
}

export function stagedChanges(comparison: Comparison, env: NodeJS.ProcessEnv): Change[] {
  const args = ['diff-index', '--cached', '--raw', '-z', '--no-renames', treeOf(comparison)];
  return parseRawDiff(comparison, git(comparison.root, args, { env }));
}

export const contentsOf = (changes: Change[]) =>
  Object.fromEntries(changes.map((change) => [change.path, change.content]));

/** The keys that only one side has, or whose values differ. */
export const differences = (a: Record<string, string>, b: Record<string, string>) =>
  Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);

/** Every file that differs from the base: committed, staged, unstaged or new. Writes nothing under `.git`. */
export function listChanges(comparison: Comparison): Change[] {
  const { root, base } = comparison;
  // A look inside a submodule would run git, and any filter, under a config that a builder can replace.
  const scope = ['--untracked-files=all', '--ignore-submodules=dirty', '--no-renames'];
  const status = git(root, ['status', '--porcelain', '-z', ...scope]);
  const head = resolveCommit(root, 'HEAD');
  const committed =
    head && head !== base ? git(root, ['diff-tree', '-r', '-z', '--name-only', treeOf(comparison), head]) : '';
  // An entry that ends in a slash is another repository, lying untracked inside this one.
  const suspects = [...nulSeparated(status).map((entry) => entry.slice(3)), ...nulSeparated(committed)].filter(
    (name) => !name.endsWith('/'),
  );
  if (suspects.length === 0) return [];
  return inScratchFolder((folder) => {
    const env = { GIT_INDEX_FILE: path.join(folder, 'index') };
    // Sorted, because git appends to an index in constant time but inserts in linear time.
    stage(comparison, [...new Set(suspects)].sort(), env, ['--info-only']);
    return stagedChanges(comparison, env);
  });
}

export const describeChange = (change: Change) => `${change.kind} ${oneLine(change.path)}`;

/** A unified diff of whole files, up to `limit` bytes, and the changes that did not fit into it. */
export function patchOf(comparison: Comparison, changes: Change[], limit: number) {
  const { root, project } = comparison;
  const sizeOf = (change: Change) => statOf(path.join(project, change.path))?.size ?? 0;
  const wanted = changes.filter((change) => sizeOf(change) <= MAX_SHOWN_FILE_BYTES);
  const patch = inScratchFolder((folder) => {
    // New objects go to a scratch store, because `.git` is read-only inside Codex's sandbox.
    const env = {
      GIT_INDEX_FILE: path.join(folder, 'index'),
      GIT_OBJECT_DIRECTORY: path.join(folder, 'objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(gitPath(root, 'objects')),
    };
    mkdirSync(env.GIT_OBJECT_DIRECTORY);
    stage(
      comparison,
      wanted.map((change) => change.repositoryPath),
      env,
    );
    const output = path.join(folder, 'patch');
    const diff = ['diff-index', '--cached', '--patch', '--find-renames', '--relative', `--output=${output}`];
    // The threshold keeps the text of a huge deleted file out, as git does for a binary one.
    git(project, ['-c', `core.bigFileThreshold=${MAX_SHOWN_FILE_BYTES}`, ...diff, treeOf(comparison)], { env });
    const text = readEnd(output, 'head', limit);
    const isWhole = (statOf(output)?.size ?? 0) <= limit;
    return isWhole ? { text, isWhole } : { text: text.slice(0, text.lastIndexOf('\ndiff --git ') + 1), isWhole };
  });
  const headers = new Set(patch.text.match(/^(diff --git|rename (from|to)) .*/gm));
  const isInPatch = ({ path: name }: Change) =>
    patch.isWhole ||
    [`diff --git a/${name} b/${name}`, `rename from ${name}`, `rename to ${name}`].some((header) =>
      headers.has(header),
    );
  const shown = new Set(wanted.filter(isInPatch));
  return { text: patch.text.trimEnd(), omitted: changes.filter((change) => !shown.has(change)) };
}
