import * as v from 'valibot';
import { UserError } from '#base/errors';
import { STDIN } from '#base/files';
import { leavesFolder, realPath, relativeTo, repositoryRoot } from '#base/paths';
import { words } from '#base/text';
import type { Command, Script } from './options.ts';
import { ownCommand, printAsRoutine } from './shell.ts';

// The skills pre-approve `SCRIPT --routine ...`, so under that flag a call may do only what needs nobody's word.

/** What a host or git reads as settings or instructions. */
const STEERS_A_TOOL =
  /(^|\/)(\.(git|claude|codex|agents|husky|github|vscode|mcp\.json)(\/|$)|(CLAUDE|AGENTS|REVIEW)(\.\w+)?\.md$)/i;

export const isRoutine = () => process.argv[2] === '--routine';

/** Why a routine call may not name this path, if it may not. The project is the repository that the command runs in. */
export function pathObjection(file: string): string | undefined {
  const here = realPath(process.cwd());
  const project = repositoryRoot(here) ?? here;
  const relative = relativeTo(project, realPath(file));
  if (leavesFolder(relative)) return `${file} is outside the project`;
  const isSteering =
    STEERS_A_TOOL.test(relative) || STEERS_A_TOOL.test(relativeTo(project, file).replace(/^\.\..*/, ''));
  return isSteering ? `${file} holds a tool's settings or instructions` : undefined;
}

export function objectionTo(
  { routine }: Script,
  command: Command,
  values: Record<string, unknown>,
): string | undefined {
  if (!Object.hasOwn(routine, command.name)) return `"${command.name}" is not a routine command`;
  const allowed = words(routine[command.name] ?? '');
  for (const [name, { syntax, schema }] of Object.entries(command.options)) {
    const value = values[name];
    if (value === v.safeParse(schema, undefined).output) continue;
    if (!allowed.includes(name)) return `${syntax.split(' ')[0]} is not a routine option`;
    const files = /<(file|dir)>/.test(syntax) ? [value].flat().map(String) : [];
    const objection = files.map((file) => (file === STDIN ? undefined : pathObjection(file))).find(Boolean);
    if (objection) return objection;
  }
  return undefined;
}

/** The refusal of a routine call, with the plain command that makes the host ask the user. */
export function notRoutine(why: string): UserError {
  printAsRoutine(() => false);
  return new UserError(`This needs the user's approval: ${why}. Run instead: ${ownCommand(...process.argv.slice(2))}`);
}
