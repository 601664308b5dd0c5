import { existsSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { digest } from '#base/digest';
import { UserError } from '#base/errors';
import { isFile, isFolder, readRecord, toJson } from '#base/files';
import { claudeHome, isWithin, realPath } from '#base/paths';
import { lines, someOf } from '#base/text';
import { remove, writeWhole } from '#base/write';
import type { installOptions, Values } from '#cli/options';
import type { Report } from '#cli/output';
import { ownCommand } from '#cli/shell';

/** The build lists the skill's files here, each with its digest. */
const MANIFEST = 'scripts/files.json';

type Manifest = Record<string, string>;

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
}

/** Copies this script's own skill folder to where each host looks for skills. */
export function installSkill(
  skill: string,
  hosts: ('claude' | 'codex')[],
  { project, force }: Values<typeof installOptions>,
): Report {
  const source = realPath(fileURLToPath(new URL('..', import.meta.url)));
  const names = Object.keys(manifestOf(source)).filter((name) => isFile(path.join(source, name)));
  if (!names.includes('SKILL.md'))
    throw new UserError(`${source} is not a whole skill folder. Run "npm ci" in the checkout, or unzip a release.`);
  if (project && !isFolder(project)) throw new UserError(`${project} is not a folder. Correct --project.`);
  const shipped = Object.fromEntries(names.map((name) => [name, digest(readFileSync(path.join(source, name)))]));

  const homes = {
    claude: project ? path.join(project, '.claude') : claudeHome(),
    codex: path.join(project ?? homedir(), '.agents'),
  };
  const folders = hosts.map((host) => path.join(homes[host], 'skills', skill));
  // A checkout that lies in a skills folder already serves the skill, through its own SKILL.md.
  const targets = folders.filter((folder) => !isWithin(realPath(folder), source));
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
    ...folders.map((folder) => `Installed ${skill} in ${folder}`),
    backups.length > 0 && `Kept as backups: ${someOf(backups)}`,
    `Next: ${ownCommand('doctor')}`,
  );
  return { text, data: { installed: folders, backups } };
}
