import * as v from 'valibot';
import { STDIN } from '#base/files';
import { resolveTyped } from '#base/paths';
import type { Report } from './output.ts';

/** One option or positional argument. `syntax` is as help shows it: `--log <file>`, `-p, --plain`, `<id>`, `[text]`. */
export interface Option<S extends v.GenericSchema = v.GenericSchema> {
  syntax: string;
  help: string;
  schema: S;
}

export type Options = Record<string, Option>;

export type Values<O extends Options> = { [Name in keyof O]: v.InferOutput<O[Name]['schema']> };

export const required = <S extends v.GenericSchema>(syntax: string, help: string, schema: S) => ({
  syntax,
  help,
  schema,
});

export const optional = <S extends v.GenericSchema>(syntax: string, help: string, schema: S) =>
  required(syntax, help, v.optional(schema));

export const defaulted = <S extends v.GenericSchema<string, unknown>>(
  syntax: string,
  help: string,
  schema: S,
  fallback: string,
) =>
  required(
    syntax,
    `${help} (default: ${fallback})`,
    v.optional(schema as v.GenericSchema<string, v.InferOutput<S>>, fallback),
  );

export const flag = (syntax: string, help: string) => required(syntax, help, v.optional(v.boolean(), false));

const once = v.string('may be given only once');

export const text = v.pipe(once, v.trim(), v.nonEmpty('must not be empty'));

export const filePath = v.pipe(
  once,
  v.nonEmpty('must not be empty'),
  v.transform((typed) => resolveTyped(typed)),
);

export const inputFile = v.pipe(
  once,
  v.nonEmpty('must not be empty'),
  v.transform((typed) => (typed === STDIN ? STDIN : resolveTyped(typed))),
);

/** For an option that may be repeated, or for all the remaining arguments. */
export const several = <S extends v.GenericSchema<string, unknown>>(item: S) =>
  v.pipe(
    v.union([v.string(), v.array(v.string())]),
    v.transform((given) => [given].flat()),
    v.array(item as v.GenericSchema<string, v.InferOutput<S>>),
  );

export const oneOf = <const Words extends readonly string[]>(words: Words) =>
  v.picklist(words, `must be one of: ${words.join(', ')}`);

export const seconds = v.pipe(once, v.regex(/^\d+(\.\d+)?$/, 'must be a number of seconds'), v.transform(Number));

export const count = v.pipe(once, v.regex(/^0*[1-9]\d*$/, 'must be a whole number from 1'), v.transform(Number));

export const modelName = v.pipe(text, v.regex(/^[^-].*$/, 'must be the name of a model'));

// The levels differ by model and change with releases, so the agent judges them.
export const effortName = v.pipe(text, v.regex(/^\w[\w-]*$/, 'must be one plain word, such as high'));

export const codexBin = optional('--codex-bin <file>', 'The Codex to run (default: CODEX_BIN, then PATH)', text);

// Claude Code gives a command at most ten minutes.
export const maxWait = defaulted(
  '--max-wait <seconds>',
  'How long to wait before saying to wait again',
  seconds,
  '540',
);

export const longTurnOptions = {
  timeout: defaulted('--timeout <seconds>', 'Stop a turn after this long; 0 for no limit', seconds, '0'),
  idleTimeout: defaulted('--idle-timeout <seconds>', 'Stop an agent that is silent for this long', seconds, '900'),
  detach: flag('--detach', 'Work in a process that outlives this command; see wait and cancel'),
  maxWait,
  dryRun: flag('--dry-run', 'Print the folder, command and prompt; change and spend nothing'),
  codexBin,
};

export const installOptions = {
  project: optional('--project <dir>', 'Install for this project only', filePath),
  force: flag('--force', 'Replace files that this script did not put there, keeping a backup of each'),
};

export const allowOptions = <const Kinds extends readonly string[]>(kinds: Kinds) => ({
  what: optional('[what]', kinds.join(', '), oneOf(kinds)),
  values: optional('[...values]', 'The paths, hosts or command line', several(text)),
  hide: flag('--hide', 'With secrets: hide the matches, in place of letting agents read them'),
  revoke: flag('--revoke', 'Withdraw the consent'),
  codexBin,
});

export const commonOptions = {
  json: flag('--json', 'Print the same facts as one JSON object'),
  routine: flag('--routine', 'Refuse whatever the skills do not pre-approve; must come first'),
  help: flag('-h, --help', 'Show help'),
  version: flag('-v, --version', 'Show the version'),
};

export interface Command {
  name: string;
  summary: string;
  examples: string[];
  options: Options;
  run(values: Record<string, unknown>): Promise<Report | undefined>;
  /** Only on the row that saves defaults: the values for the options that a call of another command leaves out. */
  defaultsFor?(command: Command, values: Record<string, unknown>, isGiven: (name: string) => boolean): object;
}

export interface Script {
  name: string;
  commands: Command[];
  defaultCommand?: string;
  /** For each routine command, the names of its routine options. Whatever is not listed makes the host ask. */
  routine: Record<string, string>;
}
