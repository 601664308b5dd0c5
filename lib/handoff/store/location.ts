import { existsSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { checksum } from '#base/checksum';
import { UserError } from '#base/errors';
import { entriesOf, isFolder, readIfThere, readRecord } from '#base/files';
import { isWithin, realPath, repositoryRoot, resolveTyped, upwardsFrom, withSlashes } from '#base/paths';
import { gitFoldersOf } from '#base/repository';
import { someOf } from '#base/text';
import { ownCommand, quoted } from '#cli/shell';
import { isScriptFile, type Location, OWN_FILES } from '#handoff/protocol/files';

export interface LocationOptions {
  handoffDir: string | undefined;
  in?: string | undefined;
}

export const WORKTREE_FILE = 'worktree.json';

/** `folder` is the handoff folder, from the top of the checkout. */
const WorktreeSchema = v.object({ version: v.literal(1), folder: v.string(), request: v.string() });

export type WorktreeFile = v.InferOutput<typeof WorktreeSchema>;

/** Worktrees lie outside the main checkout, where no tool can find that one's dependencies by looking upwards. */
export function worktreesOf(project: string): { main: string; folder: string } {
  const { main } = gitFoldersOf(repositoryRoot(project) ?? project);
  const data = resolveTyped(process.env.XDG_DATA_HOME || '~/.local/share');
  return { main, folder: realPath(path.join(data, 'claude-codex-skills', 'worktrees', checksum(main))) };
}

/** The place of a feature that `run --worktree` began. Its checkout may be gone. */
export function worktreeLocation(project: string, name: string): Required<Location> | undefined {
  const { main, folder: all } = worktreesOf(project);
  const home = path.join(all, name);
  const stored = readRecord(path.join(home, WORKTREE_FILE), WorktreeSchema);
  if (!stored) return undefined;
  const checkout = path.join(home, path.basename(main));
  const folder = path.join(checkout, stored.folder);
  const worktree = { name, branch: `handoff/${name}`, main, home, checkout, request: stored.request };
  return { project: path.dirname(folder), folder, flags: ['--in', name], worktree };
}

const PROJECT_SIGNS = ['specs', 'package.json', 'pyproject.toml', 'go.mod', 'Cargo.toml', 'composer.json', 'Gemfile'];

/** A project may have source code in a folder of the same name. */
const isHandoffFolder = (folder: string) =>
  [...OWN_FILES, '.gitignore'].some((name) => existsSync(path.join(folder, name))) ||
  (isFolder(folder) && entriesOf(folder).length === 0);

/**
 * The project is the nearest folder that has a handoff, within the repository. Before there is one, it is the nearest
 * folder that looks like a project's top, or with `startHere` the current one.
 */
export function findLocation({ handoffDir, in: name }: LocationOptions, startHere = false): Location {
  if (name) {
    const location = worktreeLocation(findLocation({ handoffDir }).project, name);
    if (location) return location;
    throw new UserError(`This repository has no worktree "${name}". See: ${ownCommand('status')}`);
  }
  if (handoffDir) {
    const folder = realPath(handoffDir);
    return { project: path.dirname(folder), folder, flags: ['--handoff-dir', folder] };
  }
  const here = realPath(process.cwd());
  const root = repositoryRoot(here);
  const above = [...upwardsFrom(here)].filter((folder) => !root || isWithin(root, folder));
  const looksLikeTop = (folder: string) => PROJECT_SIGNS.some((name) => existsSync(path.join(folder, name)));
  const project =
    above.find((folder) => isHandoffFolder(path.join(folder, 'handoff'))) ??
    (root && !startHere ? (above.find(looksLikeTop) ?? root) : here);
  return { project, folder: path.join(project, 'handoff'), flags: [] };
}

/** The handoff folder ignores itself in git and is closed to the builder, so it must not hold a project's own files. */
export function requireOwnFolder({ project, folder, worktree }: Location): void {
  if (worktree && !existsSync(worktree.checkout))
    throw new UserError(`The worktree "${worktree.name}" is removed. See: ${ownCommand('status')}`);
  const names = entriesOf(folder).map((entry) => entry.name);
  const isTaken =
    names.some((name) => OWN_FILES.includes(name)) || readIfThere(path.join(folder, '.gitignore')) === '*';
  const foreign = names.filter((name) => !isScriptFile(name) && !/^\.(gitkeep|DS_Store)$/.test(name));
  if (isTaken || foreign.length === 0) return;
  throw new UserError(
    `${folder} holds files of the project's own (${someOf(foreign, 3)}). ` +
      `Give each command another folder: --handoff-dir ${quoted(withSlashes(path.join(project, '.handoff')))}`,
  );
}

export const inFolder = (location: Location, ...names: string[]) => path.join(location.folder, ...names);

/** Scratch files: events, check output, long briefs. None of them decides a phase. */
export const scratchFile = (location: Location, name: string) => inFolder(location, '.run', name);

export const lockFile = (location: Location) => inFolder(location, '.lock');

export const commandLine = (location: Location, ...words: string[]) => ownCommand(...words, ...location.flags);
