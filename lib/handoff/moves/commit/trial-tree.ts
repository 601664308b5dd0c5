import { copyFileSync, cpSync, mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { attempt } from '#base/errors';
import { entriesOf, isFolder, linkStatOf } from '#base/files';
import { isUnderAny, isWithin, leavesFolder, pathsOf, rebased, relativeTo } from '#base/paths';
import { isInstalledFolder, isRegeneratedFolder } from '#base/regenerated';
import { remove } from '#base/write';
import { stage } from '#git/changes';
import { git } from '#git/git';
import { readBlindSpots, readTreeStatus } from '#git/status';
import { writeVersion } from '#git/versions';
import type { Location } from '#handoff/protocol/files';
import { type Ledger, originalsOf, scopeOf } from '#handoff/store/ledger';
import type { Work } from '#handoff/store/work';
import { secrecyTest } from '#safety/secrets/scan';

// A trial tree is what a fresh clone of the commit would hold, with the user's installed packages and ignored settings.

/** On Windows a folder can be linked without privileges, as a junction, but a file cannot. */
function link(target: string, name: string, isToFolder: boolean): void {
  mkdirSync(path.dirname(name), { recursive: true });
  attempt(() => symlinkSync(target, name, isToFolder ? 'junction' : 'file'));
}

/** Links each package. A link of the package manager's own is made anew, so that a workspace's leads into the trial. */
function mirrorPackages(root: string, trial: string, folder: string): void {
  for (const entry of entriesOf(path.join(root, folder))) {
    const [from, to] = [path.join(root, folder, entry.name), path.join(trial, folder, entry.name)];
    if (/^\.(cache|vite|tmp)/.test(entry.name)) continue;
    if (entry.isDirectory() && /^(@|\.bin$)/.test(entry.name))
      mirrorPackages(root, trial, path.join(folder, entry.name));
    else if (entry.isFile()) cpSync(from, to);
    else {
      const target = entry.isSymbolicLink() ? path.resolve(path.dirname(from), readlinkSync(from)) : undefined;
      link(target && isWithin(root, target) ? path.join(trial, path.relative(root, target)) : from, to, isFolder(from));
    }
  }
}

/** Makes files in the trial as they are in the project now. */
export function copyInto(trial: string, { comparison: { root, project } }: Work, files: string[]): void {
  const pairs = files.map(
    (file) => [path.join(project, file), path.join(trial, relativeTo(root, project), file)] as const,
  );
  for (const [, to] of pairs) attempt(() => remove(to));
  for (const [from, to] of pairs)
    if (linkStatOf(from)?.isDirectory() === false) attempt(() => cpSync(from, to, { verbatimSymlinks: true }));
}

export function makeTrialTree(trial: string, location: Location, work: Work, ledger: Ledger | undefined): void {
  const { root, project } = work.comparison;
  const status = readTreeStatus(root);
  const env = { GIT_INDEX_FILE: `${trial}.index` };
  mkdirSync(trial, { recursive: true });
  stage({ ...work.comparison, base: status.head }, [], env);
  git(root, ['checkout-index', '--all', '--force', `--prefix=${trial}/`], { env });

  const isSecret = secrecyTest(work.scan);
  const tooLarge = new Set(ledger?.snapshot.unsaved);
  const secrets = [...work.leftOut.keys()].filter(isSecret).map((file) => rebased(file, project, root));
  const installed = [...work.leftOut].flatMap(([file, reason]) =>
    reason === 'installed' ? rebased(file, project, root) : [],
  );
  function bring(name: string): void {
    const [from, to] = [path.join(root, name), path.join(trial, name)];
    const [local, stats] = [relativeTo(project, from), linkStatOf(from)];
    if (path.basename(name) === '.git' || from === location.folder) return;
    if (path.basename(name) === 'node_modules') mirrorPackages(root, trial, name);
    else if (isSecret(local) || isInstalledFolder(from) || stats?.isSymbolicLink()) link(from, to, isFolder(from));
    else if (stats?.isDirectory() && isRegeneratedFolder(from)) return;
    else if (!ledger || leavesFolder(local) || isUnderAny(tooLarge, local)) link(from, to, isFolder(from));
    else if (stats?.isDirectory()) for (const entry of entriesOf(from)) bring(`${name}/${entry.name}`);
    else if (stats?.isFile()) {
      mkdirSync(path.dirname(to), { recursive: true });
      attempt(() => copyFileSync(from, to));
    }
  }
  for (const name of [...status.ignored, ...readBlindSpots(root).submodules, ...secrets, ...installed]) bring(name);

  const inTrial = path.join(trial, relativeTo(root, project));
  for (const [file, original] of ledger ? originalsOf(ledger) : []) {
    const reason = work.leftOut.get(file);
    if ((reason === 'ignored' || reason === 'nested') && !isSecret(file))
      writeVersion(scopeOf(location), file, original, inTrial);
  }
  copyInto(trial, work, pathsOf(work.changes));
}
