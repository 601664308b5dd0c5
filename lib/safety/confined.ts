import { UserError } from '#base/errors';
import { readEnd } from '#base/line-reader';
import { isWindows } from '#base/paths';
import { printable } from '#base/text';
import { windowsTool } from '#process/processes';
import type { Invocation, Program } from '#process/programs';
import { type Job, supervise } from '#process/supervise';
import type { Access } from './access.ts';
import { sandboxErrorIn, sandboxed } from './sandbox.ts';

/** Test runners and linters put their verdict last. */
const OUTPUT_TAIL = 4000;

/** The sandbox and what it lets through. Without one, a command runs as the user would run it. */
export type Confinement = { codex: Program; access: Access; env: NodeJS.ProcessEnv } | undefined;

/** The user's own command line, which is the one thing that we hand to a shell. */
export function inShell(command: string, cwd: string): Invocation {
  const shell = isWindows
    ? { file: windowsTool('cmd.exe'), args: ['/d', '/s', '/c', `"${command}"`], verbatim: true }
    : { file: '/bin/sh', args: ['-c', command] };
  return { ...shell, cwd, env: process.env };
}

/** The only way to run a project's code: its check and its git hooks. A sandbox that does not start is no result. */
export async function runConfined(command: Invocation, confinement: Confinement, job: Job) {
  const invocation = confinement
    ? sandboxed(confinement.codex, confinement.access, [command.file, ...command.args])
    : command;
  const { code, stopped } = await supervise(
    { ...invocation, env: { ...invocation.env, ...confinement?.env } },
    {
      ...job,
      onTick: (seconds) => void job.onProgress?.('', seconds),
    },
  );
  const output = stopped ? '' : printable(readEnd(job.outputFile, 'tail', OUTPUT_TAIL)).trim();
  const trouble = confinement && code !== 0 && sandboxErrorIn(output);
  if (trouble) throw new UserError(`The sandbox did not start (${trouble}). Run "doctor".`, 2);
  return { passed: code === 0, output, stopped };
}
