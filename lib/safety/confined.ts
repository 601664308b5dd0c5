import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { attempt, UserError } from '#base/errors';
import { readEnd } from '#base/line-reader';
import { isWindows } from '#base/paths';
import { printable } from '#base/text';
import { remove } from '#base/write';
import { windowsTool } from '#process/processes';
import type { Invocation } from '#process/programs';
import { type Job, supervise } from '#process/supervise';
import type { Access } from './access.ts';
import { explainBlocks, showsRefusal } from './blocks.ts';
import { sandboxDidNotStart, sandboxErrorIn, sandboxed, type VariablePolicy, variableSettings } from './sandbox.ts';
import { withoutSecrets } from './secrets/env.ts';

/** Test runners and linters put their verdict last. */
const OUTPUT_TAIL = 4000;

/** Undefined where the user has lifted the sandbox, or there is none. */
export type Confinement = { access: Access; policy: VariablePolicy } | undefined;

/** The user's own command line, which is the one thing that we hand to a shell. */
export function inShell(command: string, cwd: string): Invocation {
  const shell = isWindows
    ? { file: windowsTool('cmd.exe'), args: ['/d', '/s', '/c', `"${command}"`], verbatim: true }
    : { file: '/bin/sh', args: ['-c', command] };
  return { ...shell, cwd, env: {} };
}

/** Temporary files go after each use, while caches stay. */
export const clearTemp = ({ scratch }: Access) => attempt(() => scratch && remove(path.join(scratch.work, 'tmp')));

/**
 * The only way to run code that a builder may have written. `command.env` holds only what to add: key-like variables
 * are withheld with a sandbox or without. A sandbox that does not start is no result.
 */
export async function runConfined(command: Invocation, confinement: Confinement, job: Job) {
  const { access, policy } = confinement ?? {};
  const invocation =
    access?.sandbox && policy
      ? sandboxed(access.sandbox.codex, access, command, variableSettings(policy, { ...access.env, ...command.env }))
      : { ...command, env: { ...withoutSecrets(), ...command.env } };
  if (access?.env.TMPDIR) mkdirSync(access.env.TMPDIR, { recursive: true });
  const { code, stopped } = await supervise(invocation, {
    ...job,
    onTick: (seconds) => void job.onProgress?.('', seconds),
  });
  if (access) clearTemp(access);
  const output = stopped ? '' : printable(readEnd(job.outputFile, 'tail', OUTPUT_TAIL)).trim();
  const trouble = access && code !== 0 && sandboxErrorIn(output);
  if (trouble) throw new UserError(sandboxDidNotStart(trouble), 2);
  const failed = access && code !== 0 && !stopped ? printable(readEnd(job.outputFile, 'head', 2 ** 20)) : '';
  const blocks = access ? explainBlocks(failed, access) : [];
  return { code, output, stopped, blocks, wasRefused: blocks.length > 0 || showsRefusal(failed) };
}
