import { installedFolderFinder } from '#base/regenerated';
import { git, nulSeparated } from './git.ts';

// Paths here are relative to the repository, and an entry is git's "mode id".

export interface TrackedChange {
  head: string;
  index: string;
  /** The index holds an edit that neither HEAD nor the file has. */
  isOnlyInIndex: boolean;
}

export interface TreeStatus {
  head: string | null;
  tracked: Map<string, TrackedChange>;
  untracked: string[];
  /** Files, and whole folders. */
  ignored: string[];
  /** Other repositories that lie untracked inside this one. */
  repositories: string[];
}

export const isAbsentEntry = (entry: string) => entry.startsWith('000000');

export const idOf = (entry: string) => entry.slice(entry.indexOf(' ') + 1);

const pathspec = (folder: string) => (folder ? ['--', `:(literal)${folder}`] : []);

/** What differs from HEAD, in the whole repository or in one folder of it. */
export function readTreeStatus(root: string, folder = ''): TreeStatus {
  // A look inside a submodule would run git, and any filter, under a config that a builder can replace.
  const scope = ['--untracked-files=all', '--ignored=matching', '--ignore-submodules=dirty', '--no-renames'];
  const format = ['--porcelain=v2', '-z', '--branch', '--no-ahead-behind'];
  const status: TreeStatus = { head: null, tracked: new Map(), untracked: [], ignored: [], repositories: [] };
  for (const row of nulSeparated(git(root, ['status', ...format, ...scope, ...pathspec(folder)]))) {
    const name = row.slice(2).replace(/\/$/, '');
    if (row[0] === '!') status.ignored.push(name);
    else if (row[0] === '?') (row.endsWith('/') ? status.repositories : status.untracked).push(name);
    else if (row[0] === '#') status.head = row.match(/^# branch\.oid (\w+)$/)?.[1] ?? status.head;
    else {
      // A conflict has three stages where a change has two sides, and the second stage is HEAD's.
      const fields = row.split(' ');
      const [head, index, ids, path] = row[0] === 'u' ? [4, 4, 4, 10] : [3, 4, 3, 8];
      status.tracked.set(fields.slice(path).join(' '), {
        head: `${fields[head]} ${fields[head + ids]}`,
        index: `${fields[index]} ${fields[index + ids]}`,
        isOnlyInIndex: /^[MA][MD]$/.test(fields[1] ?? ''),
      });
    }
  }
  return status;
}

/** The index entries whose files `git status` does not look at. */
export interface BlindSpots {
  /** Marked skip-worktree, as in a sparse checkout, or assume-unchanged. */
  flagged: Map<string, string>;
  submodules: string[];
}

export function readBlindSpots(root: string, folder = ''): BlindSpots {
  const spots: BlindSpots = { flagged: new Map(), submodules: [] };
  const listing = `\0${git(root, ['ls-files', '-v', '--stage', '-z', ...pathspec(folder)])}`;
  for (const [, entry = '', name = ''] of listing.matchAll(/\0(?:[a-zS]|.(?= 160000)) (\d+ \w+) \d\t([^\0]+)/g)) {
    if (entry.startsWith('160000')) spots.submodules.push(name);
    else spots.flagged.set(name, entry);
  }
  return spots;
}

/** Untracked folders of installed packages, by the files in them. A repository that commits such a folder has none. */
export function installedAmong(root: string, untracked: string[]): Map<string, string> {
  const around = installedFolderFinder(root);
  const found = untracked.flatMap((name) => (around(name) ? [[name, around(name) ?? ''] as const] : []));
  const tracked = new Set(found.length > 0 ? nulSeparated(git(root, ['ls-files', '-z'])).map(around) : []);
  return new Map(found.filter(([, folder]) => !tracked.has(folder)));
}
