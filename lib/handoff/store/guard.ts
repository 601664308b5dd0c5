import { existsSync, mkdirSync, readFileSync, readlinkSync, rmdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { digest } from '#base/digest';
import { attempt, succeeds, UserError } from '#base/errors';
import { entriesOf, linkStatOf, readIfThere, readRecord } from '#base/files';
import { relativeTo, repositoryRoot, storePath, withSlashes } from '#base/paths';
import { isByProduct } from '#base/regenerated';
import { someOf } from '#base/text';
import { remove, writeWhole } from '#base/write';
import { differences } from '#git/changes';
import { EVENTS, type Location, OWN_FILES } from '#handoff/protocol/files';
import type { FeatureState } from '#handoff/protocol/state';
import { type Access, canHide } from '#safety/access';
import { readOnlyPaths, writeEntries } from '#safety/profile';
import { CODEX_PROTECTS } from '#safety/protected-folders';
import { archiveFile, nextArchive } from './journal.ts';
import { inFolder, scratchFile } from './location.ts';
import { protectedPaths } from './protected-paths.ts';

// The sandbox keeps the protected paths read-only where it can. Comparing them around each turn works everywhere.

/**
 * A protected path that is absent needs a placeholder, since Codex's own come and go with each command, and one that
 * goes as another starts makes that one fail. Most are empty folders, which are nothing to git. These are files, because
 * the user's own session reads them meanwhile, and git would take an empty `commondir` for a broken one.
 */
const PLACEHOLDER_FILES: Record<string, string> = {
  'CLAUDE.md': '',
  'CLAUDE.local.md': '',
  'AGENTS.md': '',
  '.mcp.json': '{ "mcpServers": {} }\n',
  'config.worktree': '',
  commondir: '.\n',
};

export const absentPlaceholders = (project: string) =>
  Object.keys(PLACEHOLDER_FILES)
    .map((name) => path.join(project, name))
    .filter((file) => !linkStatOf(file));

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

/** A file without what the user's own work adds to it: a branch's upstream, or an answer of "don't ask again". */
function essenceOf(file: string): string | Buffer {
  if (path.basename(file) === 'config')
    return readIfThere(file)
      .replace(/^\[branch .*(\n[ \t]+(remote|merge|vscode-merge-base) = [\w./-]+)*$/gm, '')
      .replace(/\n+/g, '\n')
      .trim();
  if (path.basename(file) !== 'settings.local.json') return readFileSync(file);
  const essence = JSON.stringify(JSON.parse(readIfThere(file)), (key, value) =>
    key === 'allow' || value?.length === 0 ? undefined : value,
  );
  return essence.replace(/^\{("permissions":\{\})?\}$/, '');
}

function digestsUnder(location: Location, roots: string[]): Record<string, string> {
  const digests: Record<string, string> = {};
  function visit(file: string): void {
    const stats = linkStatOf(file);
    if (stats?.isSymbolicLink()) digests[file] = readlinkSync(file);
    else if (stats?.isFile() && !isByProduct(withSlashes(file))) {
      const essence = attempt(() => essenceOf(file)) ?? String(stats.mtimeMs);
      if (essence !== '') digests[file] = `${stats.mode} ${digest(essence)}`;
    } else if (stats?.isDirectory()) {
      const isSkipped = (name: string) =>
        file === location.folder ? isOurScratch(name) : path.basename(file) === '.claude' && name === 'worktrees';
      for (const { name } of entriesOf(file)) if (!isSkipped(name)) visit(path.join(file, name));
    }
  }
  for (const root of roots) visit(root);
  return digests;
}

function removePlaceholders(absent: string[]): void {
  for (const file of absent) {
    const stats = linkStatOf(file);
    if (stats?.isDirectory()) attempt(() => rmdirSync(file));
    else if (stats?.isFile() && readIfThere(file) === (PLACEHOLDER_FILES[path.basename(file)] ?? '').trim())
      attempt(() => remove(file));
  }
}

/** Undoes what was done to the signals, and returns every protected file that has changed. */
function inspect(location: Location, { absent, watched }: Guard): string[] {
  removePlaceholders(absent);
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
 * Runs `work`, and fails if it changed a protected path. Where the sandbox enforces the protection, a change is the
 * user's own doing, so only links are compared: it cannot keep one from being replaced.
 */
export async function guarded<T>(state: FeatureState, access: Access | undefined, work: () => Promise<T>): Promise<T> {
  const { location } = state;
  const isEnforced = access !== undefined && canHide(access.sandbox);
  const all = repositoryRoot(location.project) ? protectedPaths(state) : [];
  const roots = isEnforced ? all.filter((file) => linkStatOf(file)?.isSymbolicLink()) : all;
  const present = OWN_FILES.filter((name) => !isEnforced && existsSync(inFolder(location, name)));
  const signals = Object.fromEntries(present.map((name) => [name, readFileSync(inFolder(location, name), 'base64')]));
  // Codex protects these in each folder that it may write, and needs them to exist only on Linux.
  const codexOwn = (access && process.platform === 'linux' ? writeEntries(access) : []).flatMap((folder) =>
    CODEX_PROTECTS.map((name) => path.join(folder, name)),
  );
  const absent = [...(isEnforced ? readOnlyPaths(access) : []), ...codexOwn].filter((file) => !linkStatOf(file));
  const guard = { absent, watched: { roots, digests: digestsUnder(location, roots), signals } };
  // Inside a host's sandbox the store is closed, and the comparison then does not outlast a kill.
  attempt(() => writeWhole(guardFile(location), JSON.stringify(isEnforced ? { absent } : guard)));
  for (const file of isEnforced ? absent : []) {
    const text = PLACEHOLDER_FILES[path.basename(file)];
    attempt(() => (text === undefined ? mkdirSync(file) : writeFileSync(file, text, { flag: 'wx' })));
  }
  return work().finally(() => {
    const tampering = conclude(location, guard);
    if (tampering) throw tampering;
  });
}
