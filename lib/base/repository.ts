import path from 'node:path';
import { isFolder, readIfThere } from './files.ts';
import { isWithin, realPath, repositoryRoot, upwardsFrom } from './paths.ts';

/** Where a checkout keeps its own git files, the shared ones, and the main checkout. Read without starting git. */
export function gitFoldersOf(root: string): { own: string; common: string; main: string } {
  const dotGit = path.join(root, '.git');
  const pointer = isFolder(dotGit) ? '' : readIfThere(dotGit).replace(/^gitdir: */, '');
  const own = realPath(pointer ? path.resolve(root, pointer) : dotGit);
  // A worktree's folder points back at it. Otherwise an unpacked archive could claim to belong to any repository.
  const isLinked = pointer && realPath(path.resolve(own, readIfThere(path.join(own, 'gitdir')))) === realPath(dotGit);
  const common = isLinked ? realPath(path.resolve(own, readIfThere(path.join(own, 'commondir')))) : own;
  return { own, common, main: isLinked && path.basename(common) === '.git' ? path.dirname(common) : root };
}

/** The folders from the repository's top down to the project, each first as it is in the main checkout. */
export function foldersDownTo(project: string): { folder: string; here: string }[] {
  const root = repositoryRoot(project) ?? project;
  const { main } = gitFoldersOf(root);
  const chain = [...upwardsFrom(project)].filter((folder) => isWithin(root, folder)).reverse();
  return chain.flatMap((here) =>
    [...new Set([path.join(main, path.relative(root, here)), here])].map((folder) => ({ folder, here })),
  );
}
