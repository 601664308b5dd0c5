import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { readJson } from '#base/files';
import { storePath } from '#base/paths';

const ConsentsSchema = v.looseObject({
  /** The matches that the user confirmed, by project-relative path. */
  secrets: v.optional(v.array(v.string())),
  check: v.optional(v.object({ command: v.string(), unconfined: v.boolean() })),
  /** What the builder may change though it is too large to save. */
  unsaved: v.optional(v.array(v.string())),
  network: v.optional(v.literal(true)),
});

export type Consents = v.InferOutput<typeof ConsentsSchema>;

const StoreSchema = v.looseObject({ version: v.literal(1), projects: v.record(v.string(), ConsentsSchema) });

export const consentsFile = () => storePath('consents.json');

export function readConsentStore(): v.InferOutput<typeof StoreSchema> {
  if (!existsSync(consentsFile())) return { version: 1, projects: {} };
  return readJson(consentsFile(), StoreSchema, 'Correct it, or delete it and give each consent again.');
}

export const consentsOf = (project: string): Consents => readConsentStore().projects[project] ?? {};
