import { existsSync } from 'node:fs';
import path from 'node:path';
import { UserError } from '../../base/errors.ts';
import { entriesOf, isFolder, readRecordText } from '../../base/files.ts';
import { isWithin, realPath, repositoryRoot, upwardsFrom, withSlashes } from '../../base/paths.ts';
import { someOf } from '../../base/text.ts';
import { ownCommand, quoted } from '../../cli/output.ts';
import { isScriptFile, OWN_FILES } from '../protocol/files.ts';

export interface Place {
  project: string;
  /** The handoff folder. */
  folder: string;
  /** What a printed command needs in order to find the same folder. */
  flags: string[];
}

export interface PlaceOptions {
  handoffDir: string | undefined;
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
export function findPlace({ handoffDir }: PlaceOptions, startHere = false): Place {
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
export function requireOwnFolder({ project, folder }: Place): void {
  const names = entriesOf(folder).map((entry) => entry.name);
  const isTaken =
    names.some((name) => OWN_FILES.includes(name)) || readRecordText(path.join(folder, '.gitignore')) === '*';
  const foreign = names.filter((name) => !isScriptFile(name) && !/^\.(gitkeep|DS_Store)$/.test(name));
  if (isTaken || foreign.length === 0) return;
  throw new UserError(
    `${folder} holds files of the project's own (${someOf(foreign, 3)}). ` +
      `Give each command another folder: --handoff-dir ${quoted(withSlashes(path.join(project, '.handoff')))}`,
  );
}

export const inFolder = (place: Place, ...names: string[]) => path.join(place.folder, ...names);

/** Scratch files: events, check output, long briefs. None of them decides a phase. */
export const scratchFile = (place: Place, name: string) => inFolder(place, '.run', name);

export const lockFile = (place: Place) => inFolder(place, '.lock');

export const step = (place: Place, ...words: string[]) => ownCommand(...words, ...place.flags);
