import path from 'node:path';
import { UserError } from '#base/errors';
import { isFolder } from '#base/files';
import { isUnderAny, realPath, upwardsFrom } from '#base/paths';
import { grouped } from '#base/text';
import type { Access } from './access.ts';

/** Linux takes at most 128 KB in one argument, and Codex hands its helper each path with this much around it. */
const [MAX_ARGUMENT_BYTES, ENTRY_BYTES] = [128_000, 55];

const TOO_MANY_REMEDY = 'Git-ignore the folders that hold them, and each folder is hidden as one.';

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

/** The protected paths as a profile takes them: real, inside a writable folder, and not nested. */
export function readOnlyPaths({ writable }: Access): string[] {
  const folders = new Set(writable?.folders);
  // The nearest entry decides, so a path that is itself listed as writable stays so.
  const real = new Set(
    writable?.except.map(realPath).filter((file) => !folders.has(file) && isUnderAny(folders, file)),
  );
  const isCovered = (file: string) =>
    real.has([...upwardsFrom(path.dirname(file))].find((each) => real.has(each) || folders.has(each)) ?? '');
  return [...real].filter((file) => !isCovered(file));
}

/**
 * The writable folders, with each folder in them that lies above a listed path. A rule goes by path, so renaming such a
 * folder would lift it for the next command; with an entry of its own it is a mount point on Linux, and stays put.
 */
export function writeEntries(access: Access): string[] {
  const folders = new Set(access.writable?.folders);
  const readOnly = new Set(readOnlyPaths(access));
  const above = new Set(
    [...access.hidden, ...readOnly, ...folders].flatMap((file) => [...upwardsFrom(path.dirname(file))]),
  );
  const isWritable = (folder: string) =>
    folders.has([...upwardsFrom(folder)].find((each) => folders.has(each) || readOnly.has(each)) ?? '');
  return [...new Set([...folders, ...[...above].filter((folder) => isWritable(folder) && isFolder(folder))])];
}

/** The settings that confine commands to an access. `--sandbox` must not accompany them: it cancels the profile. */
export function profileSettings(name: string, access: Access): Record<string, unknown> {
  const { readable, hidden, writable, scratch, network, sandbox } = access;
  const entries = (paths: string[], mode: string) =>
    // As a plain value, Codex would read a path such as `app/[id]` as a glob.
    paths.map((file) => [file, /[*?[\]{}]/.test(file) ? { '.': mode } : mode]);
  const filesystem = Object.fromEntries([
    ...entries(readable ? [':minimal', ...readable] : [], 'read'),
    ...entries([...writeEntries(access), ...(scratch ? [scratch.work] : [])], 'write'),
    ...entries(readOnlyPaths(access), 'read'),
    ...entries(hidden, 'deny'),
  ]);
  const bytes = Object.keys(filesystem).reduce((sum, file) => sum + Buffer.byteLength(file) + ENTRY_BYTES, 0);
  if (bytes > MAX_ARGUMENT_BYTES)
    throw new UserError(
      `${grouped(hidden.length)} files named like secrets are more than the sandbox can hide. ${TOO_MANY_REMEDY}`,
    );
  // Without the proxy, `enabled` opens the whole network.
  const isProxied = network !== true && sandbox?.hasLoopback === true;
  const domains =
    isProxied && network.length > 0 ? Object.fromEntries(network.map((host) => [host, 'allow'])) : undefined;
  return {
    'features.network_proxy': isProxied || (network === true && sandbox?.hasLoopback ? false : undefined),
    [`permissions.${name}`]: {
      extends: readable ? undefined : writable ? ':workspace' : ':read-only',
      network: isProxied
        ? { enabled: true, allow_local_binding: true, domains }
        : network === true
          ? { enabled: true }
          : undefined,
      filesystem,
    },
  };
}
