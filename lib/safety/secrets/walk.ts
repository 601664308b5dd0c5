import type { Dirent } from 'node:fs';
import path from 'node:path';
import { entriesOf, isFolder } from '#base/files';
import { isRepositoryRoot, isWithin, realPath, relativeTo, repositoryRoot, upwardsFrom } from '#base/paths';
import { isDependencyFolder } from '#base/regenerated';
import { isKeyFolder, isSecretName } from './names.ts';

export interface Sighting {
  /** Relative to the project. */
  path: string;
  /** The nearest repository, unless the file was reached through a link. */
  repository: string | undefined;
  isLink: boolean;
}

export interface Walk {
  /** The names of the files in each folder, by the folder's relative path with a closing slash. */
  folders: Map<string, string[]>;
  sightings: Sighting[];
}

/** Lists a project's files and notes those named like secrets, in one pass that leaves dependencies out. */
export function walkProject(project: string): Walk {
  const walk: Walk = { folders: new Map(), sightings: [] };

  function note(prefix: string, entry: Dirent, repository: string | undefined): void {
    walk.sightings.push({ path: prefix + entry.name, repository, isLink: entry.isSymbolicLink() });
  }

  /** For a folder that is not the project's own, and may be of any size. */
  function glance(prefix: string, repository: string | undefined, inKeyFolder = false): void {
    for (const entry of entriesOf(path.join(project, prefix))) {
      if (!entry.isDirectory() && isSecretName(entry.name, inKeyFolder)) note(prefix, entry, repository);
    }
  }

  function visit(prefix: string, outerRepository: string | undefined, inKeyFolder: boolean): void {
    const folder = path.join(project, prefix, '.');
    const entries = entriesOf(folder);
    const has = (name: string) => entries.some((entry) => entry.name === name);
    if (prefix && has('pyvenv.cfg')) return;
    const repository = has('.git') && isRepositoryRoot(folder) ? folder : outerRepository;
    const files: string[] = [];
    walk.folders.set(prefix, files);
    for (const entry of entries) {
      const { name } = entry;
      const isLinkedFolder = entry.isSymbolicLink() && isFolder(path.join(folder, name));
      if (!entry.isDirectory() && !isLinkedFolder) {
        files.push(name);
        if (isSecretName(name, inKeyFolder)) note(prefix, entry, repository);
      } else if (name !== '.git' && name !== '.sparring' && !isDependencyFolder(`${folder}/${name}`)) {
        const holdsKeys = inKeyFolder || isKeyFolder(name);
        if (!isLinkedFolder) visit(`${prefix}${name}/`, repository, holdsKeys);
        else if (!isWithin(project, realPath(path.join(folder, name))))
          glance(`${prefix}${name}/`, undefined, holdsKeys);
      }
    }
  }

  const root = repositoryRoot(project);
  visit('', root, false);
  // A package in a monorepo has the repository's own `.env` a few folders up.
  for (const folder of upwardsFrom(project)) {
    if (root && folder !== project && isWithin(root, folder)) glance(`${relativeTo(project, folder)}/`, root);
  }
  return walk;
}
