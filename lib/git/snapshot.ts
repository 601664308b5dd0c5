import path from 'node:path';
import * as v from 'valibot';
import { linkStatOf } from '#base/files';
import { isUnderAny } from '#base/paths';
import { isAbsentEntry } from './status.ts';
import { type Listed, type Scope, survey } from './survey.ts';
import { ABSENT, contentStatOf, inGit, saveVersion, type Vault } from './versions.ts';

/** A file that changed this shortly before it was read may change again without a new time. FAT counts in two seconds. */
const CLOCK_TICK_MS = 2000;

const strings = v.array(v.string());

const FileSchema = v.object({
  version: v.string(),
  /** While this stays the same, the file need not be read again. */
  stamp: v.optional(v.string()),
  changed_at: v.optional(v.number()),
  unseen: v.optional(v.picklist(['ignored', 'nested', 'flagged'])),
  entries: v.optional(strings),
  /** Git has this content now; it is listed only because the last snapshot had the file. */
  is_clean: v.optional(v.boolean()),
});

/** The working tree, as the difference from HEAD: a survey whose files are saved. */
export const SnapshotSchema = v.object({
  head: v.nullable(v.string()),
  files: v.pipe(
    v.array(v.tuple([v.string(), FileSchema])),
    v.transform((files) => new Map(files)),
  ),
  staged: v.record(v.string(), v.string()),
  ignored: strings,
  regenerated: strings,
  unsaved: strings,
});

export type Snapshot = v.InferOutput<typeof SnapshotSchema>;
type SavedFile = v.InferOutput<typeof FileSchema>;

export const passedOver = (snapshot: Snapshot | undefined) =>
  snapshot ? [...snapshot.regenerated, ...snapshot.unsaved] : [];

/** Only files that are new or have changed since `last` are read. */
export function takeSnapshot(scope: Scope & Vault, last: Snapshot | undefined): Snapshot {
  const settled = Date.now() - CLOCK_TICK_MS;
  const found = survey(scope, passedOver(last));
  const files = new Map<string, SavedFile>();

  function save(file: string, { stats, ...facts }: Listed): SavedFile {
    if (!stats) return { ...facts, version: ABSENT };
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    const earlier = last?.files.get(file);
    const version = earlier?.stamp === stamp ? earlier.version : saveVersion(scope, file, stats);
    if (version === undefined) found.unsaved.push(file);
    return {
      ...facts,
      version: version ?? ABSENT,
      changed_at: stats.ctimeMs,
      ...(stats.ctimeMs < settled && { stamp }),
    };
  }

  for (const [file, listed] of found.files) files.set(file, save(file, listed));
  const skipped = new Set([...found.regenerated, ...found.unsaved]);
  for (const [file, { is_clean, version }] of last?.files ?? []) {
    if (is_clean || files.has(file) || (version === ABSENT && isUnderAny(skipped, file))) continue;
    const stats = contentStatOf(scope, file);
    // Of a folder that has grown too large, what has gone is still noticed.
    if (!stats || !isUnderAny(skipped, file)) files.set(file, { ...save(file, { stats }), is_clean: true });
  }
  for (const file of found.unsaved) files.delete(file);
  const stillThere = (folders: string[] = []) => folders.filter((name) => linkStatOf(path.join(scope.project, name)));
  return {
    ...found,
    files,
    regenerated: [...new Set([...stillThere(last?.regenerated), ...found.regenerated])],
    unsaved: [...new Set([...stillThere(last?.unsaved), ...found.unsaved])],
  };
}

export interface Edit {
  path: string;
  before: string;
  after: string;
}

export function editsBetween(earlier: Snapshot, later: Snapshot): Edit[] {
  return [...later.files].flatMap(([file, { version: after, entries }]) => {
    const head = entries?.[0];
    const before = earlier.files.get(file)?.version ?? (head && !isAbsentEntry(head) ? inGit(head) : ABSENT);
    return before === after ? [] : { path: file, before, after };
  });
}
