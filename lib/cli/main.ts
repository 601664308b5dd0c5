import { attempt, errorCode, messageOf, UserError } from '#base/errors';
import { oneLine } from '#base/text';
import { version } from '../../package.json';
import { readArguments, tokenize } from './arguments.ts';
import { type Command, commonOptions, type Options, type Script, type Values } from './options.ts';
import { isTerminal, print, type Report, write } from './output.ts';
import { ownCommand, printAsRoutine } from './shell.ts';

type Handler<O extends Options> = (values: Values<O>) => Report | undefined | Promise<Report | undefined>;

/**
 * Makes the rows of a script's table, each with the `shared` options. `load` imports the module that exports a function
 * of the command's name, so that a call starts only what it needs. That returns nothing if another process has answered.
 */
export const commandsWith =
  <Shared extends Options>(shared: Shared) =>
  <Name extends string, O extends Options>(
    name: Name,
    summary: string,
    load: () => Promise<Record<NoInfer<Name>, Handler<NoInfer<O> & Shared>>>,
    options?: O,
    ...examples: string[]
  ): Command => ({
    name,
    summary,
    examples,
    options: { ...options, ...shared },
    run: async (values) => (await load())[name](values as Values<O & Shared>),
  });

const valuesFor = (command: Command, args: string[]) =>
  readArguments(args, { ...command.options, ...commonOptions }, () => `See: ${ownCommand(command.name, '--help')}`);

/** Holds a routine call to what is pre-approved, and has the calls that it prints spelled the same way. */
async function applyRoutine(
  script: Script,
  chosen: Command,
  values: Record<string, unknown>,
  isAsked: boolean,
): Promise<void> {
  const { isRoutine, notRoutine, objectionTo } = await import('./routine.ts');
  if (isAsked && !isRoutine()) throw new UserError('--routine must come first.');
  const objection = isAsked && objectionTo(script, chosen, values);
  if (objection) throw notRoutine(objection);
  printAsRoutine((words) => {
    const command = script.commands.find((row) => row.name === words[0]);
    const given = command && attempt(() => valuesFor(command, words));
    return Boolean(command && given && !objectionTo(script, command, given));
  });
}

export async function main(script: Script): Promise<void> {
  const args = process.argv.slice(2);
  const everyOption = [commonOptions, ...script.commands.map((row) => row.options)].flatMap(Object.values);
  const tokens = tokenize(args, [...new Set(everyOption)]);
  const has = (name: string) => tokens.some((token) => token.kind === 'option' && token.name === name);
  const named = tokens.find((token) => token.kind === 'positional')?.value;
  const chosen = script.commands.find((row) => row.name === (named ?? script.defaultCommand));
  try {
    if (has('version')) return write(1, `${script.name} ${version}\n`);
    if (has('help') || named === 'help' || (!named && !chosen)) {
      return (await import('./help.ts')).printHelp(script, named ? chosen : undefined);
    }
    if (!chosen) {
      const names = script.commands.map((row) => row.name).join(', ');
      throw new UserError(`Unknown command "${oneLine(named ?? '', 60)}". The commands are: ${names}.`);
    }
    const values = valuesFor(chosen, named ? args : [chosen.name, ...args]);
    if (has('routine') || process.env.CLAUDECODE) await applyRoutine(script, chosen, values, has('routine'));
    const saved = script.commands.find((row) => row.defaultsFor)?.defaultsFor?.(chosen, values, has);
    const report = await chosen.run({ ...values, ...saved });
    if (report) print(report, has('json'));
    if (report?.failure) process.exitCode = 2;
  } catch (error) {
    const failure = await explain(error);
    print({ text: '', data: { error: failure }, failure }, has('json'));
    process.exitCode = error instanceof UserError ? error.exitCode : 1;
  }
  // Only a terminal is written through a stream, so all is out by now, and the runtime need not tidy up.
  if (!isTerminal(1) && !isTerminal(2)) process.exit();
}

async function explain(error: unknown): Promise<string> {
  if (error instanceof UserError) return error.message;
  if (/^E[A-Z\d]+$/.test(errorCode(error) ?? '')) {
    const advice = (await import('./host.ts')).hostSandboxAdvice();
    return `${oneLine(messageOf(error))}. ${advice ?? 'Check that path, its permissions and the free space, then try again.'}`;
  }
  return `This is a fault in the script; please report it.\n${error instanceof Error ? error.stack : error}`;
}
