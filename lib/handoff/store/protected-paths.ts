import { existsSync } from 'node:fs';
import path from 'node:path';
import { realPath, upwardsFrom } from '#base/paths';
import { words } from '#base/text';
import { gitPath } from '#git/git';
import type { FeatureState } from '#handoff/protocol/state';
import { isCode } from '#safety/secrets/names';
import { isDocumentName, namedFiles, specFiles, specPath } from './spec.ts';

// Codex, and the code that it writes, must not change what judges it, or what later runs outside the sandbox.
const PROTECTED = words(`.claude .codex .agents .husky .mcp.json CLAUDE.md CLAUDE.local.md AGENTS.md
  AGENTS.override.md`);
const PROTECTED_IF_PRESENT = ['.githooks', '.pre-commit-config.yaml', 'lefthook.yml', 'REVIEW.md'];

/** Some projects keep their tests in specs/. Only its documents are protected, by the largest folders that hold nothing else. */
function specDocuments(state: FeatureState): string[] {
  const planned = [...namedFiles(state)].filter((file) => file.startsWith('specs/') && /\.\w+$/.test(file));
  const files = [...specFiles(state.location.project), ...planned];
  const open = new Set(
    files.filter((file) => isCode(file) || file.endsWith('.feature')).flatMap((file) => [...upwardsFrom(file)]),
  );
  if (!open.has('specs')) return ['specs'];
  const documents = files.filter(isDocumentName);
  const mixed = new Set(files.filter((file) => !isDocumentName(file)).flatMap((file) => [...upwardsFrom(file)]));
  return documents
    .filter((file) => existsSync(path.join(state.location.project, file)))
    .map((file) => [...upwardsFrom(file)].findLast((each) => !mixed.has(each)) ?? file);
}

/** A formatter in a hook may rewrite the spec, which has been judged by then. */
export function protectedPaths(state: FeatureState, withSpecs = true): string[] {
  const { project, folder } = state.location;
  const spec = specPath(state);
  const inProject = (name: string) => path.join(project, name);
  const paths = [
    ...[...PROTECTED, ...(withSpecs ? [...specDocuments(state), ...(spec ? [spec] : [])] : [])].map(inProject),
    ...PROTECTED_IF_PRESENT.map(inProject).filter((file) => existsSync(file)),
    folder,
    gitPath(project, 'hooks'),
    gitPath(project, 'config'),
  ];
  return [...new Set([...paths, ...paths.map(realPath)])];
}
