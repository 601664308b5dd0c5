import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { attempt } from './errors.ts';

export const isWindows = process.platform === 'win32';

export const isDeno = 'Deno' in globalThis;

/** Resolves a path as a person or a model types it: `~` anywhere, and Git Bash's `/c/...` on Windows. */
export function resolveTyped(typed: string, from = process.cwd()): string {
  const expanded = typed.replace(/^~(?=$|[\\/])/, () => homedir());
  return path.resolve(from, isWindows ? expanded.replace(/^\/([a-z])(?::?\/|$)/i, '$1:/') : expanded);
}

/** The path with links and letter case resolved, as far as it exists. */
export function realPath(file: string): string {
  const parent = path.dirname(file);
  // A look is many times quicker than an error.
  const resolved = existsSync(file) ? attempt(() => realpathSync.native(file)) : undefined;
  return resolved ?? (parent === file ? file : path.join(realPath(parent), path.basename(file)));
}

export const withSlashes = (file: string) => (isWindows ? file.replaceAll('\\', '/') : file);

export const relativeTo = (folder: string, file: string) => withSlashes(path.relative(folder, file));

export const leavesFolder = (relative: string) => /^\.\.(\/|$)/.test(relative) || path.isAbsolute(relative);

export const isWithin = (folder: string, file: string) => !leavesFolder(relativeTo(folder, file));

/** The path itself, then each folder above it. */
export function* upwardsFrom(start: string): Generator<string> {
  for (let current = start, previous = ''; current !== previous; current = path.dirname(current)) {
    yield current;
    previous = current;
  }
}

/** Whether `file` is one of `paths`, or lies under one. */
export const isUnderAny = (paths: Set<string>, file: string) =>
  paths.size > 0 && [...upwardsFrom(file)].some((each) => paths.has(each));

/** A linked worktree or a submodule has a `.git` file. An empty `.git` folder is a leftover of Codex's sandbox. */
export const isRepositoryRoot = (folder: string) =>
  existsSync(path.join(folder, '.git', 'HEAD')) ||
  (existsSync(path.join(folder, '.git')) && statSync(path.join(folder, '.git')).isFile());

export const repositoryRoot = (folder: string) => [...upwardsFrom(folder)].find(isRepositoryRoot);

/** A path as a model wrote it, made relative to the project with its links resolved. Undefined if it leads outside. */
export function projectPath(project: string, written: string): string | undefined {
  const typed = written.replaceAll('\\', '/').replace(/^\/(?=[a-z]:\/)/i, '');
  // On Windows, merely looking at //host/share sends the user's credentials to that host.
  const isRemote = typed.startsWith('//') && leavesFolder(relativeTo(project, typed));
  if (isRemote || (!isWindows && /^[a-z]:\//i.test(typed))) return undefined;
  const relative = relativeTo(project, realPath(resolveTyped(typed, project)));
  return leavesFolder(relative) ? undefined : relative;
}

export const claudeHome = () => resolveTyped(process.env.CLAUDE_CONFIG_DIR || '~/.claude');

export const codexHome = () => resolveTyped(process.env.CODEX_HOME || '~/.codex');

/** Our own per-user folder: outside every project, so that neither a clone nor a sandboxed agent can write to it. */
export function storePath(...parts: string[]): string {
  const base = isWindows ? process.env.APPDATA || '~/AppData/Roaming' : process.env.XDG_STATE_HOME || '~/.local/state';
  return path.join(resolveTyped(base), 'claude-codex-skills', ...parts);
}

export const pathsOf = (items: readonly { path: string }[]) => items.map((item) => item.path);

/** A path that is relative to one folder, made relative to another. */
export const rebased = (file: string, from: string, to: string) =>
  from === to ? file : relativeTo(to, path.join(from, file));

/** For what can be deleted at any time. */
export const cachePath = (...parts: string[]) =>
  path.join(resolveTyped(process.env.XDG_CACHE_HOME || '~/.cache'), 'claude-codex-skills', ...parts);

/** The paths that lie under no other of them, in order. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((file) => file === path.dirname(file) || !isUnderAny(all, path.dirname(file))).sort();
}
