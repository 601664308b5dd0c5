import { existsSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { digest } from '#base/digest';
import { parseDocument, readText } from '#base/files';
import { relativeTo, storePath } from '#base/paths';
import { makePrivateFolder, prune, remove, writeWhole } from '#base/write';
import { requireRepository } from '#git/git';
import { SnapshotSchema } from '#git/snapshot';
import { isScriptFile, type Location } from '#handoff/protocol/files';

// A feature's checkpoints lie in our store: out of a builder's reach, and safe from its `git clean`.

/** How long copies, and the checkpoints of an abandoned feature, are kept. */
export const KEEP_DAYS = 90;

/** `hand` is the builder in a session of the user's own, where its edits cannot be told from theirs. */
const AuthorSchema = v.picklist(['user', 'hand', 'builder', 'check', 'hook']);

export type Author = v.InferOutput<typeof AuthorSchema>;

const EditSchema = v.object({ path: v.string(), before: v.string(), after: v.string() });

const LedgerSchema = v.object({
  version: v.literal(1),
  id: v.pipe(v.string(), v.regex(/^[\w-]+$/)),
  snapshot: SnapshotSchema,
  /** Who is at work since the snapshot, if not the user. */
  open: v.optional(AuthorSchema),
  /** The files that hold uncommitted work of the user's, each as the user last left it. */
  held: v.pipe(
    v.array(v.tuple([v.string(), v.string()])),
    v.transform((held) => new Map(held)),
  ),
  steps: v.array(v.object({ by: AuthorSchema, edits: v.array(EditSchema) })),
});

export type Ledger = v.InferOutput<typeof LedgerSchema>;

const folderOf = (location: Location) => storePath('checkpoints', digest(location.folder).slice(0, 32));

const ledgerFile = (location: Location) => path.join(folderOf(location), 'ledger.json');

/** For copies that the output names, which outlast the feature. */
export const keptFolder = ({ id }: Ledger, name: string) => storePath('kept', id, name);

export function scopeOf(location: Location) {
  const { project } = location;
  const [folder, store] = [relativeTo(project, location.folder), relativeTo(project, storePath())];
  return {
    project,
    root: requireRepository(project, 'A checkpoint'),
    objects: path.join(folderOf(location), 'objects'),
    isOwn: (file: string) =>
      file === store ||
      /(^|\/)\.sparring$/.test(file) ||
      (file.startsWith(`${folder}/`) && isScriptFile(file.slice(folder.length + 1))),
  };
}

export function readLedger(location: Location): Ledger | undefined {
  const file = ledgerFile(location);
  if (!existsSync(file)) return undefined;
  const remedy = 'Delete it to go on without the checkpoints so far.';
  return parseDocument({ file, text: readText(file, Infinity), remedy }, LedgerSchema);
}

export const writeLedger = (location: Location, ledger: Ledger) =>
  writeWhole(
    ledgerFile(location),
    JSON.stringify(ledger, (_, value) => (value instanceof Map ? [...value] : value)),
  );

export const dropLedger = (location: Location) => remove(folderOf(location));

/** Fails inside a sandbox that makes the home folder read-only. */
export function prepareStore(location: Location): void {
  for (const folder of [storePath('checkpoints'), storePath('kept'), scopeOf(location).objects])
    makePrivateFolder(folder);
}

export function pruneStore(): void {
  for (const kind of ['checkpoints', 'kept']) prune(storePath(kind), KEEP_DAYS);
}

/** Each file that anyone but the user has edited, with its version from before the first such edit. */
export function originalsOf({ steps }: Ledger): Map<string, string> {
  const edits = steps.filter((step) => step.by !== 'user').flatMap((step) => step.edits);
  return new Map(edits.reverse().map((edit) => [edit.path, edit.before]));
}
