import { existsSync, lstatSync, mkdirSync, readFileSync, readlinkSync, rmdirSync } from 'node:fs';
import path from 'node:path';
import { digest } from '../../base/digest.ts';
import { attempt, succeeds, UserError } from '../../base/errors.ts';
import { entriesOf, readRecord } from '../../base/files.ts';
import { relativeTo, storePath } from '../../base/paths.ts';
import { someOf } from '../../base/text.ts';
import { remove, writeWhole } from '../../base/write.ts';
import { differences } from '../../git/changes.ts';
import { EVENTS, OWN_FILES } from '../protocol/files.ts';
import { inFolder, type Place, scratchFile } from './location.ts';
import { readOnlyPaths } from './protected-paths.ts';
import { nextShelf, shelve } from './session.ts';

// The sandbox keeps the protected paths read-only where it can. Comparing them around each turn works everywhere.

/** A protected path that is absent needs an empty stand-in. Codex adds its own for these, and a kill leaves them behind. */
const ALSO_STOOD_IN = ['.git', '.aws'];

/** What changes during a turn without anyone misbehaving. */
const isOurScratch = (name: string) => /^(\.run|\.lock.*|history|drafts)$/.test(name);

interface Guard {
  absent: string[];
  /** The protected paths, and a digest of each file under them. */
  watched?: { roots: string[]; digests: Record<string, string>; signals: Record<string, string> } | undefined;
}

/** It lies in our store, out of the builder's reach, so that it also tells on a builder whose run was killed. */
const guardFile = (place: Place) => storePath('guards', `${digest(place.folder).slice(0, 32)}.json`);

function digestsUnder(place: Place, roots: string[]): Record<string, string> {
  const digests: Record<string, string> = {};
  function visit(file: string): void {
    const stats = attempt(() => lstatSync(file));
    if (stats?.isSymbolicLink()) digests[file] = readlinkSync(file);
    else if (stats?.isFile()) digests[file] = `${stats.mode} ${attempt(() => digest(readFileSync(file)))}`;
    else if (stats?.isDirectory()) {
      const isSkipped = (name: string) =>
        file === place.folder ? isOurScratch(name) : path.basename(file) === '.claude' && name === 'worktrees';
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
function inspect(place: Place, { absent, watched }: Guard): string[] {
  removeStandIns(absent);
  if (!watched) return [];
  const changed = differences(watched.digests, digestsUnder(place, watched.roots));
  const shelf = nextShelf(place, 'rejected');
  for (const name of OWN_FILES.filter((each) => changed.includes(inFolder(place, each)))) {
    shelve(place, shelf, name);
    const original = watched.signals[name];
    if (original !== undefined) writeWhole(inFolder(place, name), Buffer.from(original, 'base64'));
  }
  if (changed.length > 0) remove(scratchFile(place, EVENTS));
  return changed;
}

function conclude(place: Place, guard: Guard): UserError | undefined {
  const changed = inspect(place, guard).map((file) => relativeTo(place.project, file));
  attempt(() => remove(guardFile(place)));
  if (changed.length === 0) return undefined;
  return new UserError(
    `Protected files changed while Codex or its code was running: ${someOf(changed)}. ` +
      'That turn does not count, and the signals are as they were before it. The user should inspect the other files before going on.',
    2,
  );
}

/** Concludes the guard of a run that was killed, and returns the error to raise if it was breached. */
export function liftGuard(place: Place): UserError | undefined {
  const guard = readRecord<Guard>(guardFile(place));
  if (!guard) return undefined;
  // From inside a sandbox it could not be removed, and would later take honest transitions for forgeries.
  if (guard.watched && !succeeds(() => writeWhole(guardFile(place), JSON.stringify(guard)))) {
    throw new UserError('A run was killed here. Run "cancel" once outside the sandbox, then try again.');
  }
  return conclude(place, guard);
}

/**
 * Runs `work`, and fails if it changed a protected path. Where the sandbox enforces the protection, the comparison is
 * not kept over a crash: whatever changes after one is the user's own doing.
 */
export async function guarded<T>(
  place: Place,
  roots: string[],
  isEnforced: boolean,
  work: () => Promise<T>,
): Promise<T> {
  const present = OWN_FILES.filter((name) => existsSync(inFolder(place, name)));
  const signals = Object.fromEntries(present.map((name) => [name, readFileSync(inFolder(place, name), 'base64')]));
  const absent = [...roots, ...ALSO_STOOD_IN.map((name) => path.join(place.project, name))].filter(
    (file) => !existsSync(file),
  );
  const guard = { absent, watched: { roots, digests: digestsUnder(place, roots), signals } };
  writeWhole(guardFile(place), JSON.stringify(isEnforced ? { absent } : guard));
  // Codex's own stand-ins come and go with each command, and one that goes as another starts makes that one fail.
  // An empty folder is nothing to git, or to a tool that looks for a file of that name.
  for (const name of isEnforced ? readOnlyPaths(place, roots) : [])
    attempt(() => mkdirSync(path.join(place.project, name)));
  return work().finally(() => {
    const tampering = conclude(place, guard);
    if (tampering) throw tampering;
  });
}
