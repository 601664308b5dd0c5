import { isDeno, isWindows, withSlashes } from '#base/paths';
import type { Invocation } from '#process/programs';
import { isTerminal, type Report } from './output.ts';

/** Git Bash sets this. Otherwise a Windows user or agent is taken to be in PowerShell. */
const isPowerShell = () => isWindows && !process.env.MSYSTEM;

/** Quotes a word for Bash and PowerShell alike, where one spelling serves both. PowerShell also ends a string at a curly quote. */
export function quoted(word: string, forPowerShell = isPowerShell()): string {
  if (/^[\w./:=-]+$/.test(word)) return word;
  if (!/["$`!“”„]|\\(\\|\n|$)/.test(word)) return `"${word}"`;
  return `'${forPowerShell ? word.replace(/['‘’‚‛]/g, '$&$&') : word.replaceAll("'", `'\\''`)}'`;
}

/** Both shells take forward slashes in a Windows path. Other text, such as a check's command line, stays as it is. */
export const shellLine = (words: string[]) =>
  words
    .map((word) =>
      quoted(
        /^(--[\w-]+=)?[a-z]:\\/i.test(word) && words[words.indexOf(word) - 1] !== 'check' ? withSlashes(word) : word,
      ),
    )
    .join(' ');

let isRoutineCall = (_words: string[]) => false;

/** Has `ownCommand` spell the calls that pass this test as the skills pre-approve them. */
export function printAsRoutine(test: typeof isRoutineCall): void {
  isRoutineCall = test;
}

/** A call of this script that runs as printed. A person at a terminal expects Ctrl+C to stop it, so theirs is not detached. */
export function ownCommand(...words: string[]): string {
  const script = quoted(withSlashes(process.argv[1] ?? '')).replace(/^[^'"].*/, '"$&"');
  const call = words.filter((word) => word !== '--routine' && !(word === '--detach' && isTerminal(2)));
  return [isDeno ? 'deno run -A' : 'node', script, shellLine(isRoutineCall(call) ? ['--routine', ...call] : call)]
    .join(' ')
    .trimEnd();
}

export function dryRunReport({ file, args, cwd }: Invocation, prompt: string): Report {
  const command = [file, ...args];
  const text = `Dry run: nothing was changed or sent.\nFolder: ${cwd}\nCommand: ${shellLine(command)}\nPrompt:\n${prompt.trimEnd()}`;
  return { text, data: { folder: cwd, command, prompt } };
}
