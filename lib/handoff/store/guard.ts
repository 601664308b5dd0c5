import { existsSync, lstatSync, mkdirSync, readFileSync, readlinkSync, rmdirSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { digest } from '#base/digest';
import { attempt, succeeds, UserError } from '#base/errors';
import { entriesOf, readRecord } from '#base/files';
import { realPath, relativeTo, storePath, upwardsFrom } from '#base/paths';
import { someOf, words } from '#base/text';
import { remove, writeWhole } from '#base/write';
import { differences } from '#git/changes';
import { gitPath } from '#git/git';
import { EVENTS, type Location, OWN_FILES } from '#handoff/protocol/files';
import type { FeatureState } from '#handoff/protocol/state';
import type { Access } from '#safety/access';
import { readOnlyPaths } from '#safety/profile';
import { archiveFile, nextArchive } from './folder.ts';
import { inFolder, scratchFile } from './location.ts';
import { isCode, isDocumentName, namedFiles, specFiles, specPath } from './spec.ts';

// Codex, and the code that it writes, must not change what judges it, or what later runs outside the sandbox.
const PROTECTED = words(`.claude .codex .agents .husky .mcp.json CLAUDE.md CLAUDE.local.md AGENTS.md
  AGENTS.override.md`);
const PROTECTED_IF_PRESENT = ['.githooks', '.pre-commit-config.yaml', 'lefthook.yml'];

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

export function protectedPaths(state: FeatureState): string[] {
  const { project, folder } = state.location;
  const spec = specPath(state);
  const inProject = (name: string) => path.join(project, name);
  const paths = [
    ...[...PROTECTED, ...specDocuments(state), ...(spec ? [spec] : [])].map(inProject),
    ...PROTECTED_IF_PRESENT.map(inProject).filter((file) => existsSync(file)),
    folder,
    gitPath(project, 'hooks'),
    gitPath(project, 'config'),
  ];
  return [...new Set([...paths, ...paths.map(realPath)])];
}

// The sandbox keeps the protected paths read-only where it can. Comparing them around each turn works everywhere.

/** A protected path that is absent needs an empty stand-in. Codex adds its own for these, and a kill leaves them behind. */
const ALSO_STOOD_IN = ['.git', '.aws'];

/** What changes during a turn without anyone misbehaving. */
const isOurScratch = (name: string) => /^(\.run|\.lock.*|history|drafts)$/.test(name);

const texts = v.record(v.string(), v.string());

const GuardSchema = v.object({
  absent: v.array(v.string()),
  /** The protected paths, and a digest of each file under them. */
  watched: v.optional(v.object({ roots: v.array(v.string()), digests: texts, signals: texts })),
});

type Guard = v.InferOutput<typeof GuardSchema>;

/** It lies in our store, out of the builder's reach, so that it also tells on a builder whose run was killed. */
const guardFile = (location: Location) => storePath('guards', `${digest(location.folder).slice(0, 32)}.json`);

function digestsUnder(location: Location, roots: string[]): Record<string, string> {
  const digests: Record<string, string> = {};
  function visit(file: string): void {
    const stats = attempt(() => lstatSync(file));
    if (stats?.isSymbolicLink()) digests[file] = readlinkSync(file);
    else if (stats?.isFile()) digests[file] = `${stats.mode} ${attempt(() => digest(readFileSync(file)))}`;
    else if (stats?.isDirectory()) {
      const isSkipped = (name: string) =>
        file === location.folder ? isOurScratch(name) : path.basename(file) === '.claude' && name === 'worktrees';
      for (const { name } of entriesOf(file)) if (!isSkipped(name)) visit(path.join(file, name));
    }
  }
  for (const root of roots) visit(root);
  return digests;
}

function removeStandIns(absent: string[]): void {
  for (const file of absent) {
    const stats = attempt(() => lstatSync(file));
    if (stats?.isDirectory()) attempt(() => rmdirSync(file));
    else if (stats?.size === 0 && (stats.mode & 0o222) === 0) attempt(() => remove(file));
  }
}

/** Undoes what was done to the signals, and returns every protected file that has changed. */
function inspect(location: Location, { absent, watched }: Guard): string[] {
  removeStandIns(absent);
  if (!watched) return [];
  const changed = differences(watched.digests, digestsUnder(location, watched.roots));
  const archive = nextArchive(location, 'rejected');
  for (const name of OWN_FILES.filter((each) => changed.includes(inFolder(location, each)))) {
    archiveFile(location, archive, name);
    const original = watched.signals[name];
    if (original !== undefined) writeWhole(inFolder(location, name), Buffer.from(original, 'base64'));
  }
  if (changed.length > 0) remove(scratchFile(location, EVENTS));
  return changed;
}

function conclude(location: Location, guard: Guard): UserError | undefined {
  const changed = inspect(location, guard).map((file) => relativeTo(location.project, file));
  attempt(() => remove(guardFile(location)));
  if (changed.length === 0) return undefined;
  return new UserError(
    `Protected files changed while Codex or its code was running: ${someOf(changed)}. ` +
      'That turn does not count, and the signals are as they were before it. The user should inspect the other files before going on.',
    2,
  );
}

/** Concludes the guard of a run that was killed, and returns the error to raise if it was breached. */
export function liftGuard(location: Location): UserError | undefined {
  const guard = readRecord(guardFile(location), GuardSchema);
  if (!guard) return undefined;
  // From inside a sandbox it could not be removed, and would later take honest transitions for forgeries.
  if (guard.watched && !succeeds(() => writeWhole(guardFile(location), JSON.stringify(guard)))) {
    throw new UserError('A run was killed here. Run "cancel" once outside the sandbox, then try again.');
  }
  return conclude(location, guard);
}

/**
 * Runs `work`, and fails if it changed a protected path. Where the sandbox enforces the protection, the comparison is
 * not kept over a crash: whatever changes after one is the user's own doing.
 */
export async function guarded<T>(state: FeatureState, access: Access | undefined, work: () => Promise<T>): Promise<T> {
  const { location } = state;
  const roots = protectedPaths(state);
  const isEnforced = access?.isProven && access.root === location.project;
  const present = OWN_FILES.filter((name) => existsSync(inFolder(location, name)));
  const signals = Object.fromEntries(present.map((name) => [name, readFileSync(inFolder(location, name), 'base64')]));
  const absent = [...roots, ...ALSO_STOOD_IN.map((name) => path.join(location.project, name))].filter(
    (file) => !existsSync(file),
  );
  const guard = { absent, watched: { roots, digests: digestsUnder(location, roots), signals } };
  writeWhole(guardFile(location), JSON.stringify(isEnforced ? { absent } : guard));
  // Codex's own stand-ins come and go with each command, and one that goes as another starts makes that one fail.
  // An empty folder is nothing to git, or to a tool that looks for a file of that name.
  for (const name of isEnforced ? readOnlyPaths(access) : [])
    attempt(() => mkdirSync(path.join(location.project, name)));
  return work().finally(() => {
    const tampering = conclude(location, guard);
    if (tampering) throw tampering;
  });
}
