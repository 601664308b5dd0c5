import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { readJson } from '#base/files';
import { rebased, storePath } from '#base/paths';
import { foldersDownTo } from '#base/repository';

const strings = v.optional(v.array(v.string()));
const yes = v.optional(v.literal(true));

const ConsentsSchema = v.looseObject({
  /** The matches that agents may read, and those to hide though git tracks them, by project-relative path. */
  secrets: strings,
  hide: strings,
  /** What the builder may change though it is too large to save. */
  unsaved: strings,
  check: v.optional(v.object({ command: v.string(), unconfined: v.boolean() })),
  /** The command that installs dependencies in a new worktree. */
  setup: v.optional(v.string()),
  /** Git hooks run outside the sandbox. */
  hooks: yes,
  /** The whole network, or only these hosts. */
  network: yes,
  hosts: strings,
  /** Absolute paths. */
  read: strings,
  write: strings,
});

export type Consents = v.InferOutput<typeof ConsentsSchema>;

const StoreSchema = v.looseObject({ version: v.literal(1), projects: v.record(v.string(), ConsentsSchema) });

export const consentsFile = () => storePath('consents.json');

export function readConsentStore(): v.InferOutput<typeof StoreSchema> {
  if (!existsSync(consentsFile())) return { version: 1, projects: {} };
  return readJson(consentsFile(), StoreSchema, 'Correct it, or delete it and give each consent again.');
}

/**
 * What is allowed in a project, in the folders above it in its repository, and in the same places of the main checkout.
 * Lists add up, and otherwise the nearest consent holds. `checkFolder` is where the check was meant to run.
 */
export function consentsOf(project: string): Consents & { checkFolder?: string } {
  const { projects } = readConsentStore();
  const merged: Record<string, unknown> = {};
  for (const { folder, here } of foldersDownTo(project)) {
    for (const [key, value] of Object.entries(projects[folder] ?? {})) {
      const isRelative = key === 'secrets' || key === 'hide' || key === 'unsaved';
      const items = Array.isArray(value) && value.map((item) => (isRelative ? rebased(item, here, project) : item));
      merged[key] = items ? [...new Set([...((merged[key] as string[]) ?? []), ...items])] : value;
      if (key === 'check') merged.checkFolder = here;
    }
  }
  return merged;
}
