import { digest } from '../../base/digest.ts';
import { UserError } from '../../base/errors.ts';
import { readEnd } from '../../base/line-reader.ts';
import { isWindows, repositoryRoot } from '../../base/paths.ts';
import { duration, frame, printable, someOf } from '../../base/text.ts';
import { makeIgnoredFolder } from '../../base/write.ts';
import { showProgress } from '../../cli/output.ts';
import { differences } from '../../git/changes.ts';
import { windowsTool } from '../../process/processes.ts';
import type { Invocation } from '../../process/programs.ts';
import { supervise } from '../../process/supervise.ts';
import { consentsOf } from '../../safety/consents.ts';
import type { Feature } from '../protocol/feature.ts';
import { type Board, isIdle } from '../protocol/state.ts';
import { checkpointed } from '../store/checkpoints.ts';
import { scratchFile } from '../store/location.ts';
import { type Desk, saveFeature } from '../store/session.ts';
import { workOf } from '../store/work.ts';

/** Test runners put their verdict last. */
const OUTPUT_TAIL = 4000;

export type CheckResult = NonNullable<Feature['check']>;

export type Execution = Pick<CheckResult, 'passed' | 'output'>;

export const checkCommand = ({ place }: Board) => consentsOf(place.project).check?.command;

/** The user's own command line, so it is the one thing that we hand to a shell. */
export function inShell(command: string, cwd: string): Invocation {
  const shell = isWindows
    ? { file: windowsTool('cmd.exe'), args: ['/d', '/s', '/c', `"${command}"`], verbatim: true }
    : { file: '/bin/sh', args: ['-c', command] };
  return { ...shell, cwd, env: process.env };
}

/** A check sees the user's earlier work too. Outside git nothing tells one content from another. */
function presentContent(board: Board): string {
  if (!repositoryRoot(board.place.project)) return '';
  const { fingerprint, excluded, comparison } = workOf(board);
  return digest(JSON.stringify([comparison.base, fingerprint, excluded.map((change) => change.path)]));
}

/** The recorded result, if it is for the present command and content. */
export function currentResult(board: Board): CheckResult | undefined {
  const { check } = board.feature;
  return check?.content && check.command === checkCommand(board) && check.content === presentContent(board)
    ? check
    : undefined;
}

/** A check that does not finish has no result. */
export async function executeCheck({ board, lock }: Desk, invocation: Invocation, timeout: number) {
  const outputFile = scratchFile(board.place, 'check.txt');
  makeIgnoredFolder(board.place.folder);
  const { code, stopped } = await supervise(invocation, {
    lock,
    limits: { timeout, idleTimeout: 0 },
    outputFile,
    onTick: (seconds) => void showProgress(`  Check · ${duration(seconds)}`),
  });
  if (stopped === 'cancelled') throw new UserError('The check was cancelled.', 2);
  if (stopped)
    throw new UserError(
      `The check timed out after ${timeout} s; see ${outputFile}. Raise --check-timeout if it needs longer.`,
      2,
    );
  return { passed: code === 0, output: printable(readEnd(outputFile, 'tail', OUTPUT_TAIL)).trim() };
}

/** Puts a result into `board.feature`, against the content that the check left. */
export function noteCheck(board: Board, command: string, execution: Execution): CheckResult {
  board.work = undefined;
  board.feature.check = { command, content: presentContent(board), ...execution };
  return board.feature.check;
}

/** Runs the check as the caller would in a terminal. */
export async function runCheck(desk: Desk, command: string, timeout: number): Promise<CheckResult> {
  const { board } = desk;
  const execute = () => executeCheck(desk, inShell(command, board.place.project), timeout);
  const hasFeature = !isIdle(board) && board.problems.length === 0;
  return noteCheck(board, command, await (hasFeature ? checkpointed(desk, 'check', execute) : execute()));
}

export const describeCheck = ({ command, passed, output }: CheckResult) =>
  passed ? `The check passed: ${command}` : `The check failed: ${command}\n${frame('check-output', output)}`;

/** Refuses unless the check, if there is one, passes on exactly the present content. */
export async function requirePassingCheck(desk: Desk, timeout: number): Promise<void> {
  const command = checkCommand(desk.board);
  if (!command || currentResult(desk.board)?.passed) return;
  const before = workOf(desk.board).contents;
  const result = await runCheck(desk, command, timeout);
  saveFeature(desk);
  if (!result.passed)
    throw new UserError(
      `${describeCheck(result)}\nNothing passes while it fails: send it back with "review fixes".`,
      2,
    );
  const { contents, leftOut } = workOf(desk.board);
  const changed = differences(before, contents).filter((file) => leftOut.get(file) !== 'generated');
  if (changed.length > 0)
    throw new UserError(
      `The check itself changed ${someOf(changed)}. Review that too, or git-ignore it, then try again.`,
      2,
    );
}
