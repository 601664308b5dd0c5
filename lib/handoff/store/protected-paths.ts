import { existsSync } from 'node:fs';
import path from 'node:path';
import { GLOB_CHARACTER, leavesFolder, realPath, relativeTo, upwardsFrom } from '../../base/paths.ts';
import { gitPath } from '../../git/git.ts';
import { isCode } from '../moves/commit/references.ts';
import type { Board } from '../protocol/state.ts';
import type { Place } from './location.ts';
import { isDocumentName, specFiles, specPath } from './spec.ts';
import { namedFiles } from './work.ts';

// Codex, and the code that it writes, must not change what judges it, or what later runs outside the sandbox.
const PROTECTED = [
  '.claude',
  '.codex',
  '.agents',
  '.husky',
  '.mcp.json',
  'CLAUDE.md',
  'CLAUDE.local.md',
  'AGENTS.md',
  'AGENTS.override.md',
];
const PROTECTED_IF_PRESENT = ['.githooks', '.pre-commit-config.yaml', 'lefthook.yml'];

/** Some projects keep their tests in specs/. Only its documents are protected, by the largest folders that hold nothing else. */
function specDocuments(board: Board): string[] {
  const planned = [...namedFiles(board)].filter((file) => file.startsWith('specs/') && /\.\w+$/.test(file));
  const files = [...specFiles(board.place.project), ...planned];
  const open = new Set(
    files.filter((file) => isCode(file) || file.endsWith('.feature')).flatMap((file) => [...upwardsFrom(file)]),
  );
  if (!open.has('specs')) return ['specs'];
  const documents = files.filter(isDocumentName);
  const mixed = new Set(files.filter((file) => !isDocumentName(file)).flatMap((file) => [...upwardsFrom(file)]));
  return documents
    .filter((file) => existsSync(path.join(board.place.project, file)))
    .map((file) => [...upwardsFrom(file)].findLast((each) => !mixed.has(each)) ?? file);
}

export function protectedPaths(board: Board): string[] {
  const { project, folder } = board.place;
  const spec = specPath(board);
  const inProject = (name: string) => path.join(project, name);
  const paths = [
    ...[...PROTECTED, ...specDocuments(board), ...(spec ? [spec] : [])].map(inProject),
    ...PROTECTED_IF_PRESENT.map(inProject).filter((file) => existsSync(file)),
    folder,
    gitPath(project, 'hooks'),
    gitPath(project, 'config'),
  ];
  return [...new Set([...paths, ...paths.map(realPath)])];
}

/** The protected paths as a permission profile takes them: real, relative and not nested. Codex protects `.git` itself. */
export function readOnlyPaths({ project }: Place, roots: string[]): string[] {
  const relative = new Set(roots.map((root) => relativeTo(project, realPath(root))));
  const isCovered = (file: string) =>
    [...upwardsFrom(path.posix.dirname(file))].some((above) => above === '.git' || relative.has(above));
  return [...relative].filter((file) => file && !leavesFolder(file) && !GLOB_CHARACTER.test(file) && !isCovered(file));
}
