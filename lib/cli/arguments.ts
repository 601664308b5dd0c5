import { parseArgs } from 'node:util';
import * as v from 'valibot';
import { UserError } from '#base/errors';
import { oneLine } from '#base/text';
import type { Option, Options } from './options.ts';

export const isNamed = (option: Option) => option.syntax.startsWith('-');

export const longName = (option: Option) => option.syntax.match(/--([\w-]+)/)?.[1] ?? option.syntax;

const takesValue = (option: Option) => option.syntax.includes('<');

/** Text such as "- the cache" would be read as a row of short flags. No argument can hold a NUL, so one hides it. */
const hideProse = (argument: string) => (/^-[^=\s]*\s/.test(argument) ? `\0${argument}` : argument);
const revealProse = (argument: string) => argument.replace(/^\0/, '');

// cac would turn `007` into 7 and let a boolean swallow the next word, so it writes only the help.
export function tokenize(args: string[], options: Option[]) {
  const declared = options.filter(isNamed).map((option) => {
    const short = option.syntax.match(/^-(\w),/)?.[1];
    return [longName(option), { type: takesValue(option) ? 'string' : 'boolean', ...(short && { short }) }] as const;
  });
  return parseArgs({ args: args.map(hideProse), options: Object.fromEntries(declared), strict: false, tokens: true })
    .tokens;
}

/** Reads a command's arguments, as the very strings that were typed, and validates them. */
export function readArguments(args: string[], options: Options, helpHint: () => string): Record<string, unknown> {
  const wrong = (cause: string) => new UserError(`${cause}. ${helpHint()}`);
  const byName = new Map(Object.values(options).map((option) => [longName(option), option]));
  const given = new Map<Option, (string | true)[]>();
  const add = (option: Option, value: string | true) => given.set(option, [...(given.get(option) ?? []), value]);
  const slots = Object.values(options).filter((option) => !isNamed(option));

  // The first positional argument is the command's own name.
  let position = -1;
  for (const token of tokenize(args, Object.values(options))) {
    if (token.kind === 'positional' && position++ >= 0) {
      const slot = slots[position - 1] ?? slots.find((option) => option.syntax.includes('...'));
      if (!slot) throw wrong(`Unexpected argument "${oneLine(token.value, 60)}"; text with spaces needs quotes`);
      add(slot, revealProse(token.value));
    }
    if (token.kind !== 'option') continue;
    const option = byName.get(token.name);
    if (!option) throw wrong(`Unknown option ${oneLine(token.rawName, 60)}`);
    if (!takesValue(option)) {
      if (token.inlineValue) throw wrong(`${token.rawName} takes no value`);
      given.set(option, [true]);
    } else if (token.value === undefined) {
      throw wrong(`${token.rawName} needs a value`);
    } else if (!token.inlineValue && token.value.startsWith('--') && byName.has(token.value.slice(2))) {
      throw wrong(`${token.rawName} needs a value; write ${token.rawName}=${token.value} if that is the value`);
    } else {
      add(option, revealProse(token.value));
    }
  }

  const validate = (option: Option) => {
    const values = given.get(option);
    const result = v.safeParse(option.schema, values?.length === 1 ? values[0] : values);
    if (result.success) return result.output;
    throw wrong(
      `${isNamed(option) ? '--' : ''}${longName(option)} ${values ? result.issues[0].message : 'is required'}`,
    );
  };
  return Object.fromEntries(Object.entries(options).map(([name, option]) => [name, validate(option)]));
}
