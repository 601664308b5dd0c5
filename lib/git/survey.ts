import type { Stats } from 'node:fs';
import path from 'node:path';
import { entriesOf, isFolder, linkStatOf, readIfThere } from '#base/files';
import { isUnderAny, relativeTo } from '#base/paths';
import { isByProduct, isRegeneratedFolder } from '#base/regenerated';
import { installedAmong, isAbsentEntry, readBlindSpots, readTreeStatus, type TreeStatus } from './status.ts';

/** A file or an ignored folder beyond either of these is too large to save, and so is whatever exceeds the total. */
const MAX_BYTES = 100 * 2 ** 20;
const MAX_FILES = 5000;
const MAX_TOTAL_BYTES = 2 ** 30;

/** Why `git status` does not show a change to a file. */
export type Blindness = 'ignored' | 'nested' | 'flagged';

export interface Listed {
  /** Undefined for a deleted file. */
  stats: Stats | undefined;
  unseen?: Blindness | undefined;
  /** Its entries in HEAD and in the index. */
  entries?: string[];
}

export interface Scope {
  root: string;
  project: string;
  /** Project-relative paths that are the caller's own business. */
  isOwn(file: string): boolean;
}

/** Everything in a project that git could not bring back. Paths are relative to the project. */
export interface Survey {
  head: string | null;
  files: Map<string, Listed>;
  /** The entries of edits that exist only in the index. */
  staged: Record<string, string>;
  ignored: string[];
  regenerated: string[];
  unsaved: string[];
}

const isContent = (stats: Stats | undefined) => Boolean(stats?.isFile() || stats?.isSymbolicLink());

/** A repository's history, or a worktree in which someone else may be at work, cannot be put back file by file. */
const isGitsOwn = (folder: string) =>
  path.basename(folder) === '.git' || /[\\/]worktrees[\\/][^\\/]+$/.test(readIfThere(path.join(folder, '.git')));

/** Lists `name`, and what is under it, as one item: all of it can be saved, or none. */
function listItem({ project, isOwn }: Scope, name: string, unseen: Blindness | undefined, skipped: Set<string>) {
  const item = { files: new Map<string, Listed>(), regenerated: [] as string[], unsaved: [] as string[], bytes: 0 };
  const isTooLarge = () => item.bytes > MAX_BYTES || item.files.size > MAX_FILES;
  function visit(file: string): void {
    if (isTooLarge() || skipped.has(file) || isOwn(file) || (unseen && isByProduct(file))) return;
    const full = path.join(project, file);
    const stats = linkStatOf(full);
    if (!stats?.isDirectory()) {
      item.files.set(file, { stats: isContent(stats) ? stats : undefined, unseen });
      item.bytes += stats?.size ?? 0;
    } else if (!unseen) item.files.set(file, { stats: undefined });
    else if (isRegeneratedFolder(full) && (unseen === 'ignored' || file !== name)) item.regenerated.push(file);
    else if (isGitsOwn(full)) item.unsaved.push(file);
    else for (const entry of entriesOf(full)) visit(`${file}/${entry.name}`);
  }
  visit(name);
  return isTooLarge() ? undefined : item;
}

/** `known` are folders that an earlier survey passed over. They stay out, whatever has become of .gitignore. */
export function survey(scope: Scope, known: string[] = []): Survey {
  const { root, project } = scope;
  const prefix = relativeTo(root, project);
  const local = (name: string) => (prefix ? name.slice(prefix.length + 1) : name);
  const status: TreeStatus = readTreeStatus(root, prefix);
  const { flagged, submodules } = readBlindSpots(root, prefix);
  const ignored = status.ignored.map(local).filter(Boolean);
  const found: Survey = { head: status.head, files: new Map(), staged: {}, ignored, regenerated: [], unsaved: [] };
  const skipped = new Set(known);
  let room = MAX_TOTAL_BYTES;

  function add(name: string, unseen?: Blindness, entries?: string[]): void {
    if (found.files.has(name) || (!entries && isUnderAny(skipped, name))) return;
    const item = listItem(scope, name, unseen, skipped);
    if (!item || item.bytes > room) return void found.unsaved.push(name);
    room -= item.bytes;
    for (const [file, listed] of item.files) found.files.set(file, entries ? { ...listed, entries } : listed);
    found.regenerated.push(...item.regenerated);
    found.unsaved.push(...item.unsaved);
  }

  for (const [name, { head, index, isOnlyInIndex }] of status.tracked) {
    if (submodules.includes(name)) continue;
    add(local(name), undefined, [head, index]);
    if (isOnlyInIndex && !isAbsentEntry(index)) found.staged[local(name)] = index;
  }
  const installed = installedAmong(root, status.untracked);
  found.regenerated.push(...new Set([...installed.values()].map(local)));
  for (const name of status.untracked) if (!installed.has(name)) add(local(name));
  // A sparse checkout flags most of a repository, in folders that do not exist.
  const present = new Map<string, boolean>();
  for (const [name, entry] of flagged) {
    const folder = path.dirname(path.join(root, name));
    if (!present.has(folder)) present.set(folder, isFolder(folder));
    if (present.get(folder)) add(local(name), 'flagged', [entry, entry]);
  }
  for (const name of ignored) add(name, 'ignored');
  for (const name of [...submodules, ...status.repositories]) add(local(name), 'nested');
  return found;
}
