import path from 'node:path';
import { UserError } from '#base/errors';
import { isUnderAny, isWithin, leavesFolder, realPath, relativeTo, upwardsFrom } from '#base/paths';
import type { Access } from './access.ts';

/** Linux takes at most 128 KB in one argument. */
const MAX_ARGUMENT_BYTES = 120_000;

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

/** The protected paths as a profile takes them: real, relative and not nested. Codex protects `.git` itself. */
export function readOnlyPaths({ root, writable }: Access): string[] {
  const relative = new Set(writable?.except.map((file) => relativeTo(root, realPath(file))));
  const isCovered = (file: string) => isUnderAny(new Set(['.git', ...relative]), path.posix.dirname(file));
  return [...relative].filter((file) => file && !leavesFolder(file) && !isCovered(file));
}

/** The overrides that define a permission profile. `--sandbox` must not accompany them: it cancels the profile. */
export function profileOverrides(name: string, access: Access): string[] {
  const { root, hidden: denied, writable: build } = access;
  const readOnly = new Set(readOnlyPaths(access).map((file) => path.join(root, file)));
  // A denial goes by path, so renaming a folder above a hidden file would uncover it for the next command. A folder
  // with an entry of its own is a mount point on Linux, and cannot be renamed.
  const above = build ? [...denied, ...readOnly].flatMap((file) => [...upwardsFrom(path.dirname(file))]) : [];
  const pinned = above.filter((folder) => folder !== root && isWithin(root, folder) && !isUnderAny(readOnly, folder));
  // As a plain key, Codex would read a path such as `app/[id]` as a glob.
  const entries = (paths: Iterable<string>, mode: string) => [...paths].map((file) => [file, { '.': mode }]);
  const filesystem = Object.fromEntries([
    ...entries(pinned, 'write'),
    ...entries(readOnly, 'read'),
    ...entries(denied, 'deny'),
  ]);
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
