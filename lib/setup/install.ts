import { existsSync, readFileSync, renameSync, rmdirSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { digest } from '#base/digest';
import { attempt, UserError } from '#base/errors';
import { entriesOf, isFile, isFolder, readRecord, toJson } from '#base/files';
import { claudeHome, isWithin, realPath, relativeTo } from '#base/paths';
import { lines, someOf } from '#base/text';
import { remove, writeWhole } from '#base/write';
import type { installOptions, Values } from '#cli/options';
import type { Report } from '#cli/output';
import { ownCommand } from '#cli/shell';

/** The build lists the skill's files here, each with its digest. */
const MANIFEST = 'scripts/files.json';

/** A checkout, a zip and another installer's copy all have the manifest. Only a copy that `install` made has this. */
const RECEIPT = 'scripts/.installed';

type Manifest = Record<string, string>;
type Options = Values<typeof installOptions>;

const manifestOf = (folder: string) => readRecord(path.join(folder, MANIFEST), v.record(v.string(), v.string())) ?? {};

const digestOf = (file: string) => (isFile(file) ? digest(readFileSync(file)) : undefined);

/** The files in `target` that installing would replace, and that no earlier copy of ours put there as they are. */
function foreignFiles(target: string, shipped: Manifest): string[] {
  const earlier = manifestOf(target);
  const isOurs = (name: string) => [shipped[name], earlier[name] ?? ''].includes(digestOf(path.join(target, name)));
  return Object.keys(shipped)
    .filter((name) => existsSync(path.join(target, name)) && !isOurs(name))
    .map((name) => path.join(target, name));
}

function backUp(file: string): string {
  let backup = `${file}.bak`;
  for (let copy = 2; existsSync(backup); copy++) backup = `${file}.${copy}.bak`;
  renameSync(file, backup);
  return backup;
}

function copySkill(source: string, target: string, shipped: Manifest): void {
  for (const name of Object.keys(shipped)) writeWhole(path.join(target, name), readFileSync(path.join(source, name)));
  for (const [name, earlier] of Object.entries(manifestOf(target))) {
    const file = path.join(target, name);
    if (!(name in shipped) && isWithin(target, file) && digestOf(file) === earlier) remove(file);
  }
  writeWhole(path.join(target, MANIFEST), toJson(shipped));
  writeWhole(path.join(target, RECEIPT), 'The install command made this copy, and uninstall removes it.\n');
}

function skillFolders(skill: string, project: string | undefined): string[] {
  if (project && !isFolder(project)) throw new UserError(`${project} is not a folder. Correct --project.`);
  const homes = [project ? path.join(project, '.claude') : claudeHome(), path.join(project ?? homedir(), '.agents')];
  return homes.map((home) => path.join(home, 'skills', skill));
}

/** One host's folder is often a link to the other's. */
const distinct = (folders: string[]) =>
  folders.filter((folder, index) => folders.map(realPath).indexOf(realPath(folder)) === index);

/** Copies this script's own skill folder to where each host looks for skills. */
export function installSkill(skill: string, { project, force }: Options): Report {
  const source = realPath(fileURLToPath(new URL('..', import.meta.url)));
  const names = Object.keys(manifestOf(source)).filter((name) => isFile(path.join(source, name)));
  if (!names.includes('SKILL.md'))
    throw new UserError(`${source} is not a whole skill folder. Run "npm ci" in the checkout, or unzip a release.`);
  const shipped = Object.fromEntries(names.map((name) => [name, digest(readFileSync(path.join(source, name)))]));

  const folders = skillFolders(skill, project);
  const isSource = (folder: string) => realPath(folder) === source;
  const targets = distinct(folders).filter((folder) => !isSource(folder));
  const checkout = targets.find((target) => isWithin(realPath(target), source));
  if (checkout) {
    throw new UserError(
      `Nothing was installed: ${skill} belongs in ${checkout}, and this checkout lies there. ` +
        'Move the checkout out of the skills folder, then install from its new place.',
    );
  }
  const foreign = targets.flatMap((target) => foreignFiles(target, shipped));
  if (foreign.length > 0 && !force) {
    throw new UserError(
      `Installing would replace files that were edited or are not ours: ${someOf(foreign)}. ` +
        `To replace them and keep a backup of each, run: ${ownCommand(...process.argv.slice(2), '--force')}`,
    );
  }
  const backups = foreign.map(backUp);
  for (const target of targets) copySkill(source, target, shipped);
  const text = lines(
    ...folders.map((folder) => (isSource(folder) ? `Already in ${folder}` : `Installed ${skill} in ${folder}`)),
    backups.length > 0 && `Kept as backups: ${someOf(backups)}`,
    `Next: ${ownCommand('doctor')}`,
  );
  return { text, data: { installed: folders, backups } };
}

/** Removes the files under `folder` that are ours, and the folders that this empties. Returns what stays. */
function removeFiles(folder: string, isOurs: (file: string) => boolean): string[] {
  const entries = entriesOf(folder);
  if (entries.length === 0) return [folder];
  const kept = entries.flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) return removeFiles(file, isOurs);
    if (!entry.isFile() || !isOurs(file)) return [file];
    remove(file);
    return [];
  });
  // This fails on a link, which is the user's, and on Windows while a shell is in the folder.
  if (kept.length === 0) attempt(() => rmdirSync(folder));
  return kept;
}

function removeSkill(target: string): string[] {
  const manifest = manifestOf(target);
  removeFiles(target, (file) => {
    const installed = manifest[relativeTo(target, file)];
    return installed !== undefined && digestOf(file) === installed;
  });
  // The records go last, so that a removal that was killed can be repeated.
  return removeFiles(target, (file) => [MANIFEST, RECEIPT].includes(relativeTo(target, file)));
}

/** Removes the files that `install` put where each host looks for skills, unless they were edited since. */
export function uninstallSkill(skill: string, { project }: Pick<Options, 'project'>): Report {
  const folders = distinct(skillFolders(skill, project));
  const removed = folders.filter((folder) => isFile(path.join(folder, RECEIPT)));
  const others = folders.filter((folder) => !removed.includes(folder) && existsSync(folder));
  const kept = removed.flatMap(removeSkill);
  const text = lines(
    ...removed.map((folder) => `Removed ${skill} from ${folder}`),
    removed.length === 0 && `Nothing was removed: install has no copy in ${folders.join(' or ')}`,
    kept.length > 0 && `Kept, as edited or not ours: ${someOf(kept)}`,
    ...others.map((folder) => `Kept ${folder}: remove it by hand, or with the installer that put it there.`),
  );
  return { text, data: { removed, kept: [...kept, ...others] } };
}
