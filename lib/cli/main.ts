import { errorCode, messageOf, UserError } from '#base/errors';
import { oneLine } from '#base/text';
import { version } from '../../package.json';
import { readArguments, tokenize } from './arguments.ts';
import { type Command, commonOptions, type Options, type Script, type Values } from './options.ts';
import { ownCommand, print, type Report, write } from './output.ts';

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

export async function main(script: Script): Promise<void> {
  const args = process.argv.slice(2);
  const everyOption = [commonOptions, ...script.commands.map((row) => row.options)].flatMap(Object.values);
  const tokens = tokenize(args, everyOption);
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
    const options = { ...chosen.options, ...commonOptions };
    const hint = `See: ${ownCommand(chosen.name, '--help')}`;
    const report = await chosen.run(readArguments(named ? args : [chosen.name, ...args], options, hint));
    if (!report) return;
    print(report, has('json'));
    if (report.failure) process.exitCode = 2;
  } catch (error) {
    const failure = explain(error);
    print({ text: '', data: { error: failure }, failure }, has('json'));
    process.exitCode = error instanceof UserError ? error.exitCode : 1;
  }
}

function explain(error: unknown): string {
  if (error instanceof UserError) return error.message;
  if (/^E[A-Z\d]+$/.test(errorCode(error) ?? '')) {
    return `${oneLine(messageOf(error))}. Check that path, its permissions and the free space, then try again.`;
  }
  return `This is a fault in the script; please report it.\n${error instanceof Error ? error.stack : error}`;
}
