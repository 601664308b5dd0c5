import { cpSync, existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { linkStatOf, statOf } from '#base/files';
import { readEnd } from '#base/line-reader';
import { isRepositoryRoot, isUnderAny, isWithin, realPath, rebased, relativeTo } from '#base/paths';
import { oneLine } from '#base/text';
import { git, gitPath, inScratchFolder, nulSeparated } from './git.ts';
import { installedAmong, readBlindSpots, readTreeStatus } from './status.ts';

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
  /** The same for the base. */
  before: string;
}

export interface Comparison {
  project: string;
  root: string;
  /** A commit, or null where the repository had none. */
  base: string | null;
  /** Of what was committed since the base, only these paths count. By default, all do. */
  committed?: string[] | undefined;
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
  const update = (args: string[], input: string[]) =>
    input.length > 0 && git(root, ['update-index', '-z', ...args], { env, input });
  // Git takes a flagged file to be unchanged. One that is absent lies outside a sparse checkout, and is not deleted.
  const { flagged } = readBlindSpots(root);
  const blind = paths.filter((name) => flagged.has(name));
  const sparse = new Set(blind.filter((name) => !linkStatOf(path.join(root, name))));
  update(
    ['--index-info'],
    blind.map((name) => `${flagged.get(name)}\t${name}`),
  );
  update(
    ['--add', '--remove', '--replace', ...flags, '--stdin'],
    paths.filter((name) => !sparse.has(name)),
  );
}

export function parseRawDiff({ root, project }: Omit<Comparison, 'base'>, raw: string): Change[] {
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]+)\0/g)].map(
    ([, oldMode, mode, oldId, id, letter, name = '']) => ({
      path: rebased(name, root, project),
      repositoryPath: name,
      kind: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
      content: `${mode} ${id}`,
      before: `${oldMode} ${oldId}`,
    }),
  );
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

/**
 * Every file that differs from the base: committed, staged, unstaged or new. Writes nothing under `.git`.
 * `forced` are project-relative files and folders that count though git, or we, would pass over them.
 */
export function listChanges(comparison: Comparison, forced: string[] = []) {
  const { root, project, base } = comparison;
  const { head, tracked, untracked, ignored, repositories } = readTreeStatus(root);
  const committed =
    comparison.committed ??
    nulSeparated(
      head && head !== base ? git(root, ['diff-tree', '-r', '-z', '--name-only', treeOf(comparison), head]) : '',
    );
  const wanted = new Set(forced.map((file) => rebased(file, project, root)));
  const installed = installedAmong(
    root,
    untracked.filter((name) => !isUnderAny(wanted, name)),
  );
  const suspects = new Set([
    ...tracked.keys(),
    // Claude Code's sandbox lays a device over some absent names, and git lists those as untracked.
    ...untracked.filter(
      (name) =>
        !installed.has(name) &&
        !(process.env.SANDBOX_RUNTIME && linkStatOf(path.join(root, name))?.isCharacterDevice()),
    ),
    ...committed,
    ...[...wanted].filter((name) => !linkStatOf(path.join(root, name))?.isDirectory()),
  ]);
  const compare = (folder: string) => {
    const env = { GIT_INDEX_FILE: path.join(folder, 'index') };
    // Sorted, because git appends to an index in constant time but inserts in linear time.
    stage(comparison, [...suspects].sort(), env, ['--info-only']);
    return stagedChanges(comparison, env);
  };
  const local = (names: Iterable<string>) => [...new Set(names)].map((name) => rebased(name, root, project));
  return {
    changes: suspects.size > 0 ? inScratchFolder(compare) : [],
    installed: local(installed.values()),
    ignored: local(ignored),
    repositories: local(repositories),
  };
}

/** Edits that `git status` passes over: in flagged files, and inside submodules. Paths are relative to the project. */
export function blindSpotsOf({ root, project }: Comparison) {
  const { flagged, submodules } = readBlindSpots(root, relativeTo(root, project));
  const local = (name: string) => rebased(name, root, project);
  const inSubmodules = submodules.flatMap((name) => {
    const folder = path.join(root, name);
    if (!isRepositoryRoot(folder)) return [];
    // Git is run there only under a config that lies in our own `.git`, where no builder can have put a filter.
    if (!isWithin(realPath(gitPath(root, 'modules')), realPath(gitPath(folder, 'config')))) return name;
    const { tracked, untracked } = readTreeStatus(folder);
    return [...tracked.keys(), ...untracked].map((file) => `${name}/${file}`);
  });
  const present = [...flagged.keys()].filter((name) => existsSync(path.join(root, name)));
  return { flagged: present.map(local), inSubmodules: inSubmodules.map(local) };
}

export const describeChange = (change: Change) => `${change.kind} ${oneLine(change.path)}`;

/** A unified diff of whole files, up to `limit` bytes, and the changes that did not fit into it. */
export function patchOf(comparison: Comparison, changes: Change[], limit: number) {
  const sizeOf = (change: Change) => statOf(path.join(comparison.project, change.path))?.size ?? 0;
  const wanted = changes.filter((change) => sizeOf(change) <= MAX_SHOWN_FILE_BYTES);
  const names = wanted.map((change) => change.repositoryPath);
  return stagedPatch(comparison, changes, wanted, limit, (env) => stage(comparison, names, env));
}

/** Every file that differs between the base and a commit. */
export const committedChanges = (comparison: Comparison, commit: string) =>
  parseRawDiff(
    comparison,
    git(comparison.root, ['diff-tree', '-r', '--raw', '-z', '--no-renames', treeOf(comparison), commit]),
  );

/** As `patchOf`, for changes whose content is in a commit and not in the working tree. */
export function committedPatchOf(comparison: Comparison, changes: Change[], limit: number) {
  const { root, base } = comparison;
  return stagedPatch(comparison, changes, changes, limit, (env) => {
    git(root, ['read-tree', base ?? '--empty'], { env });
    const input = changes.map((change) => `${change.content}\t${change.repositoryPath}`);
    git(root, ['update-index', '-z', '--index-info'], { env, input });
  });
}

/** The diff from the base to the private index that `fill` makes of `wanted`, and the changes that it lacks. */
function stagedPatch(
  comparison: Comparison,
  changes: Change[],
  wanted: Change[],
  limit: number,
  fill: (env: { GIT_INDEX_FILE: string }) => void,
) {
  const { root, project } = comparison;
  const patch = inScratchFolder((folder) => {
    // New objects go to a scratch store, because `.git` is read-only inside Codex's sandbox.
    const env = {
      GIT_INDEX_FILE: path.join(folder, 'index'),
      GIT_OBJECT_DIRECTORY: path.join(folder, 'objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(gitPath(root, 'objects')),
    };
    mkdirSync(env.GIT_OBJECT_DIRECTORY);
    fill(env);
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
