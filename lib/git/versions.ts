import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { digest } from '#base/digest';
import { attempt, succeeds } from '#base/errors';
import { isFile, linkStatOf } from '#base/files';
import { realPath, rebased, upwardsFrom } from '#base/paths';
import { askGit, git, gitBytes, inScratchFolder, mergeBytes } from './git.ts';

// A version names a file's content: "MODE DIGEST" for bytes that we saved, or "git MODE ID" for a blob of git's.
// Saved bytes lie outside git, so no secret enters its objects, no filter alters them, and nothing can be pushed.

export interface Vault {
  project: string;
  /** The folder of saved contents, each named by its digest. */
  objects: string;
}

export const ABSENT = '';

const LINK = 0o120000;

export const inGit = (entry: string) => `git ${entry}`;

const modeOf = (version: string) => Number.parseInt(version.split(' ').at(-2) ?? '', 8);

export const isLink = (version: string) => modeOf(version) === LINK;

/** A builder can put a link where a folder was. Nothing is read, written or removed through one. */
function isReachable(folder: string, file: string): boolean {
  const parent = path.dirname(path.join(realPath(folder), file));
  return path.relative(parent, realPath(parent)) === '';
}

export function contentStatOf({ project }: Vault, file: string): Stats | undefined {
  const stats = isReachable(project, file) ? linkStatOf(path.join(project, file)) : undefined;
  return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
}

function saveBytes({ objects }: Vault, mode: number, bytes: Uint8Array): string {
  const id = digest(bytes);
  const object = path.join(objects, id);
  if (!fs.existsSync(object)) {
    fs.writeFileSync(`${object}.part`, bytes, { mode: 0o600 });
    fs.renameSync(`${object}.part`, object);
  }
  return `${mode.toString(8)} ${id}`;
}

/** Undefined for a file that is closed to us. */
export function saveVersion(vault: Vault, file: string, stats: Stats): string | undefined {
  const full = path.join(vault.project, file);
  const bytes = attempt(() => (stats.isSymbolicLink() ? fs.readlinkSync(full, 'buffer') : fs.readFileSync(full)));
  return bytes && saveBytes(vault, stats.isSymbolicLink() ? LINK : stats.mode & 0o777, bytes);
}

export function bytesOf({ project, objects }: Vault, file: string, version: string): Buffer {
  const id = version.slice(version.lastIndexOf(' ') + 1);
  if (!version.startsWith('git ')) return fs.readFileSync(path.join(objects, id));
  return gitBytes(project, ['cat-file', ...(isLink(version) ? ['blob'] : ['--filters', `--path=${file}`]), id]);
}

/**
 * Saves those of these versions that are git's, with one checkout in place of a call for each. Returns the saved version
 * by path, for all but links; or for none, where two of the paths cannot stand side by side.
 */
export function saveFromGit(vault: Vault & { root: string }, versions: Map<string, string>): Map<string, string> {
  const { root, project } = vault;
  const wanted = [...versions].filter(([, version]) => version.startsWith('git ') && !isLink(version)).sort();
  if (wanted.length === 0) return new Map();
  return inScratchFolder((folder) => {
    const env = { GIT_INDEX_FILE: path.join(folder, 'index') };
    const input = wanted.map(([file, version]) => `${version.slice('git '.length)}\t${rebased(file, project, root)}`);
    git(root, ['update-index', '-z', '--index-info'], { env, input });
    const isWhole = askGit(root, ['checkout-index', '--all', `--prefix=${folder}/tree/`], { env }) !== undefined;
    const saved = (isWhole ? wanted : []).flatMap(([file, version]) => {
      const copy = path.join(folder, 'tree', rebased(file, project, root));
      return isFile(copy) ? [[file, saveBytes(vault, modeOf(version) & 0o777, fs.readFileSync(copy))] as const] : [];
    });
    return new Map(saved);
  });
}

/** Makes `file` under `folder` hold a version. Fails, and changes nothing, if a folder or a link is in the way. */
export function writeVersion(vault: Vault, file: string, version: string, folder = vault.project): boolean {
  const target = path.join(folder, file);
  if (!isReachable(folder, file)) return false;
  const bytes = version === ABSENT ? undefined : bytesOf(vault, file, version);
  return succeeds(() => {
    if (linkStatOf(target)?.isDirectory()) fs.rmdirSync(target);
    fs.rmSync(target, { force: true });
    if (!bytes) {
      for (const parent of [...upwardsFrom(file)].slice(1, -1)) attempt(() => fs.rmdirSync(path.join(folder, parent)));
      return;
    }
    fs.mkdirSync(path.dirname(target), { recursive: true });
    if (isLink(version)) return fs.symlinkSync(bytes, target);
    fs.writeFileSync(target, bytes, { mode: 0o600 });
    fs.chmodSync(target, modeOf(version) & 0o777);
  });
}

/** The version that `current` would be without one edit, or undefined if later edits are entangled with it. */
export function withoutEdit(vault: Vault, file: string, current: string, before: string, after: string) {
  if (current === after || current === before) return before;
  const sides = [current, after, before];
  if (sides.some((version) => version === ABSENT || isLink(version))) return undefined;
  const merged = mergeBytes(sides.map((version) => bytesOf(vault, file, version)));
  return merged && saveBytes(vault, modeOf(current) & 0o777, merged);
}
