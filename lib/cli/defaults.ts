import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { UserError } from '#base/errors';
import { readJson, toJson } from '#base/files';
import { realPath, repositoryRoot, storePath } from '#base/paths';
import { gitFoldersOf } from '#base/repository';
import { lines } from '#base/text';
import { longName } from './arguments.ts';
import { type Command, flag, type Options } from './options.ts';
import type { Report } from './output.ts';
import { shellLine } from './shell.ts';

// Defaults lie in the user's own store, so that a repository cannot bring any.

/** As they would be typed, by the option's long name. */
const SavedSchema = v.record(v.string(), v.union([v.string(), v.literal(true)]));

type Saved = v.InferOutput<typeof SavedSchema>;

const StoreSchema = v.looseObject({
  version: v.literal(1),
  global: SavedSchema,
  repositories: v.record(v.string(), SavedSchema),
});

const REMEDY = 'Correct it, or delete it and save the defaults again.';

const fileOf = (script: string) => storePath(`${script}-defaults.json`);

const readStore = (script: string): v.InferOutput<typeof StoreSchema> =>
  existsSync(fileOf(script))
    ? readJson(fileOf(script), StoreSchema, REMEDY)
    : { version: 1, global: {}, repositories: {} };

/** A linked worktree has the defaults of its main checkout. */
function repositoryAt(folder: string): string {
  const real = realPath(folder);
  return gitFoldersOf(repositoryRoot(real) ?? real).main;
}

const spelled = (saved: Saved) =>
  shellLine(Object.entries(saved).flatMap(([name, value]) => (value === true ? `--${name}` : [`--${name}`, value]))) ||
  'none';

async function save(script: string, options: Options, values: Record<string, unknown>): Promise<Report> {
  const given: Saved = {};
  for (const [key, option] of Object.entries(options))
    if (values[key] !== undefined) given[longName(option)] = values[key] === true || String(values[key]);
  const isSaving = Object.keys(given).length > 0;
  if (values.clear && isSaving) throw new UserError('--clear removes all the defaults, and takes no other option.');
  const store = readStore(script);
  const repository = repositoryAt(process.cwd());
  const updated = (saved: Saved = {}) => (values.clear ? {} : { ...saved, ...given });
  if (values.global) store.global = updated(store.global);
  else store.repositories[repository] = updated(store.repositories[repository]);
  if (values.clear || isSaving) (await import('#base/write')).writeWhole(fileOf(script), toJson(store));
  const own = store.repositories[repository] ?? {};
  return {
    text: lines(
      `Defaults for ${repository}: ${spelled(own)}`,
      `Defaults for every repository: ${spelled(store.global)}`,
    ),
    data: { repository: own, global: store.global },
  };
}

/** The row of the `defaults` command, which can save `options`. Each fills in a call for which `applies` holds. */
export function defaultsCommand(
  script: string,
  options: Options,
  applies: (key: string, values: Record<string, unknown>) => boolean = () => true,
): Command {
  const unset = Object.entries(options).map(([key, option]) => [key, { ...option, schema: v.optional(option.schema) }]);
  return {
    name: 'defaults',
    summary: 'Save options for this repository, or list them',
    examples: [],
    options: {
      ...Object.fromEntries(unset),
      global: flag('--global', 'For all your repositories'),
      clear: flag('--clear', 'Remove the saved options'),
    },
    run: (values) => save(script, options, values),
    defaultsFor(command, values, isGiven) {
      const open = Object.entries(options).filter(
        ([key, option]) => command.options[key] === option && !isGiven(longName(option)) && applies(key, values),
      );
      if (open.length === 0) return {};
      const store = readStore(script);
      const saved = {
        ...store.global,
        ...store.repositories[repositoryAt(String(values.project ?? values.handoffDir ?? process.cwd()))],
      };
      const filled = open.map(([key, option]) => {
        const result = v.safeParse(option.schema, saved[longName(option)]);
        if (result.success) return [key, result.output];
        throw new UserError(`In ${fileOf(script)}, ${longName(option)} ${result.issues[0].message}. ${REMEDY}`);
      });
      return Object.fromEntries(filled);
    },
  };
}
