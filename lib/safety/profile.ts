import path from 'node:path';
import { UserError } from '../base/errors.ts';
import { isFolder } from '../base/files.ts';
import {
  GLOB_CHARACTER,
  isUnderAny,
  isWithin,
  leavesFolder,
  realPath,
  relativeTo,
  upwardsFrom,
} from '../base/paths.ts';
import type { Access } from './access.ts';

/** Linux takes at most 128 KB in one argument. */
const MAX_ARGUMENT_BYTES = 120_000;

const ANY_DEPTH = 64;

/** Writes a value as inline TOML. Keys for which `skip` holds are left out. */
function toToml(value: unknown, key: string, skip: (key: string) => boolean): string {
  if (typeof value === 'string') return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  if (Array.isArray(value)) return `[${value.map((item) => toToml(item, key, skip))}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  const pairs = Object.entries(value)
    .filter(([name, item]) => item !== undefined && !skip(`${key}.${name}`))
    .map(
      ([name, item]) =>
        `${/^[\w-]+$/.test(name) ? name : toToml(name, key, skip)}=${toToml(item, `${key}.${name}`, skip)}`,
    );
  return `{${pairs}}`;
}

export function asOverrides(settings: Record<string, unknown>, skip: (key: string) => boolean = () => false): string[] {
  return Object.entries(settings)
    .filter(([key, value]) => value !== undefined && !skip(key))
    .flatMap(([key, value]) => ['-c', `${key}=${toToml(value, key, skip)}`]);
}

/**
 * Codex reads a path such as `app/[id]/.env` as a glob, and a glob that names a folder denies nothing. Codex 0.154
 * also matches nothing unless the part that it has to search for begins with a double star, and within the
 * project names nothing above it.
 */
function denialOf(file: string, project: string): { pattern: string; searchDepth: number } {
  const parts = file.split('/');
  const first = parts.findIndex((part) => GLOB_CHARACTER.test(part));
  if (first < 0) return { pattern: file, searchDepth: 0 };
  const from = isWithin(project, file) ? Math.max(first, project.split('/').length) : first;
  const searched = parts.slice(from).map((part) => part.replace(/[*?[{}]/g, '[$&]').replaceAll('\\', '?'));
  const pattern = [...parts.slice(0, first), '**', ...searched].join('/');
  return isFolder(file)
    ? { pattern: `${pattern}/**`, searchDepth: ANY_DEPTH }
    : { pattern, searchDepth: parts.length - first };
}

/** The protected paths as a profile takes them: real, relative and not nested. Codex protects `.git` itself. */
export function readOnlyPaths({ root, writable }: Access): string[] {
  const relative = new Set(writable?.except.map((file) => relativeTo(root, realPath(file))));
  const isCovered = (file: string) => isUnderAny(new Set(['.git', ...relative]), path.posix.dirname(file));
  return [...relative].filter((file) => file && !leavesFolder(file) && !GLOB_CHARACTER.test(file) && !isCovered(file));
}

/**
 * A denial goes by path, so renaming a folder above a hidden file would uncover it for the next command. A folder with
 * an entry of its own is a mount point on Linux, and cannot be renamed. Only a denial may look like a glob.
 */
function workspaceEntries(access: Access): Record<string, string> {
  const { root: project, hidden: denied } = access;
  const readOnly = readOnlyPaths(access);
  const inside = denied.map((file) => relativeTo(project, file)).filter((file) => !leavesFolder(file));
  const isPinnable = (folder: string) =>
    folder !== '.' && !GLOB_CHARACTER.test(folder) && !readOnly.some((file) => `${folder}/`.startsWith(`${file}/`));
  const pinned = [...inside, ...readOnly].flatMap((file) => [...upwardsFrom(file)].slice(1)).filter(isPinnable);
  return Object.fromEntries([...pinned.map((folder) => [folder, 'write']), ...readOnly.map((file) => [file, 'read'])]);
}

/** The overrides that define a permission profile. `--sandbox` must not accompany them: it cancels the profile. */
export function profileOverrides(name: string, access: Access): string[] {
  const { root: project, hidden: denied, writable: build } = access;
  const denials = denied.map((file) => denialOf(file, project));
  const depth = denials.reduce((deepest, { searchDepth }) => Math.max(deepest, searchDepth), 0);
  const filesystem = {
    ...(depth > 0 && { glob_scan_max_depth: depth }),
    ...Object.fromEntries(denials.map(({ pattern }) => [pattern, 'deny'])),
    ...(build && { ':workspace_roots': workspaceEntries(access) }),
  };
  const network = access.network ? { enabled: true } : undefined;
  const overrides = asOverrides({
    [`permissions.${name}`]: { extends: build ? ':workspace' : ':read-only', network, filesystem },
  });
  if (Buffer.byteLength(overrides.join('')) <= MAX_ARGUMENT_BYTES) return overrides;
  throw new UserError(
    `${denied.length} files named like secrets are more than one command line can hide. ` +
      'Git-ignore the folders that hold them, and each folder is hidden as one.',
  );
}
