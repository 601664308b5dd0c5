import path from 'node:path';
import { digest } from '#base/digest';
import { UserError } from '#base/errors';
import { readEnd } from '#base/line-reader';
import { pathsOf, repositoryRoot } from '#base/paths';
import { clip, duration, printable, someOf } from '#base/text';
import { makeIgnoredFolder } from '#base/write';
import { showProgress } from '#cli/output';
import { differences } from '#git/changes';
import type { Feature } from '#handoff/protocol/feature';
import { type FeatureState, isIdle } from '#handoff/protocol/state';
import { describeCheck } from '#handoff/protocol/stop';
import { checkpointed } from '#handoff/store/checkpoints';
import { scratchFile } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { workOf } from '#handoff/store/work';
import type { Sandbox } from '#safety/access';
import { inShell } from '#safety/confined';
import { consentsOf } from '#safety/consents';
import { runProjectCode, sandboxFor, writeAccess } from './confinement.ts';

export type CheckResult = NonNullable<Feature['check']>;

/** Runs the check in the project, or in a copy of it. */
export type CheckRunner = (folder: string) => Promise<Omit<CheckResult, 'command' | 'content'>>;

export const checkCommand = ({ location }: FeatureState) => consentsOf(location.project).check?.command;

/** A check sees the user's earlier work too. Outside git nothing tells one content from another. */
function presentContent(state: FeatureState): string {
  if (!repositoryRoot(state.location.project)) return '';
  const { fingerprint, excluded, comparison } = workOf(state);
  return digest(JSON.stringify([comparison.base, fingerprint, pathsOf(excluded)]));
}

/** The recorded result, if it is for the present command and content. */
export function currentResult(state: FeatureState): CheckResult | undefined {
  const { check } = state.feature;
  return check?.content && check.command === checkCommand(state) && check.content === presentContent(state)
    ? check
    : undefined;
}

const FAILURE = /\b(fail(s|ed|ures?)?|\w*error|panic(ked)?|not ok)\b|[✖✗×●]/i;
const SUCCESS = /^\s*(ok\b|PASS\b|[✔✓√]|# Subtest:)/;
const MAX_FAILURES = 40;
const MAX_SEARCHED = 2 ** 24;

/** The lines of a log that tell of a failure and that its end does not show, each with its number. */
function failuresIn(log: string, end: string): string {
  const rows = printable(readEnd(log, 'head', MAX_SEARCHED)).split('\n');
  return rows
    .flatMap((row, index) =>
      FAILURE.test(clip(row, 300)) && !SUCCESS.test(row) && !end.includes(row.trim())
        ? `${index + 1}: ${clip(row.trim(), 200)}`
        : [],
    )
    .slice(0, MAX_FAILURES)
    .join('\n');
}

/** A check that does not finish has no result. */
export async function executeCheck(session: Session, root: string, timeout: number, driven?: Sandbox) {
  const { state, lock } = session;
  const { project } = state.location;
  const sandbox = sandboxFor('check', state, driven);
  // A check that was allowed at the top of the repository runs there. `root` may be a copy of the project.
  const folder = path.join(root, path.relative(project, consentsOf(project).checkFolder ?? project));
  const access =
    sandbox &&
    writeAccess(state, sandbox, {
      seat: 'check',
      root,
      readable: [path.join(root, path.relative(project, repositoryRoot(project) ?? project))],
    });
  const outputFile = scratchFile(state.location, 'check.txt');
  makeIgnoredFolder(state.location.folder);
  const onProgress = (_: string, seconds: number) => showProgress(`  Check · ${duration(seconds)}`);
  const job = { lock, limits: { timeout, idleTimeout: 0 }, outputFile, onProgress };
  const { stopped, ...execution } = await runProjectCode(
    session,
    inShell(checkCommand(state) ?? '', folder),
    access,
    job,
  );
  if (stopped === 'cancelled') throw new UserError('The check was cancelled.', 2);
  if (!stopped && execution.passed) return execution;
  if (!stopped) return { ...execution, failures: failuresIn(outputFile, execution.output), log: outputFile };
  throw new UserError(
    `The check timed out after ${timeout} s; see ${outputFile}. Raise --check-timeout if it needs longer.`,
    2,
  );
}

/** Runs the check on the project. Its result is for the content that it leaves. */
export async function runCheck(session: Session, command: string, runner: CheckRunner): Promise<CheckResult> {
  const { state } = session;
  const execute = () => runner(state.location.project);
  const isWatched = state.problems.length === 0 && (!isIdle(state) || state.feature.driven) && state.phase !== 'done';
  const execution = await (isWatched ? checkpointed(session, 'check', execute) : session.during(execute));
  return { command, content: presentContent(session.state), ...execution };
}

/** Refuses unless the check, if there is one, passes on exactly the present content. */
export async function requirePassingCheck(session: Session, timeout: number): Promise<void> {
  const command = checkCommand(session.state);
  const before = workOf(session.state).contents;
  if (!command || currentResult(session.state)?.passed) return;
  const check = await runCheck(session, command, (folder) => executeCheck(session, folder, timeout));
  session.update({ check });
  if (!check.passed)
    throw new UserError(`${describeCheck(check)}\nNothing passes while it fails: send it back with "review fixes".`, 2);
  const { contents, leftOut } = workOf(session.state);
  const changed = differences(before, contents).filter((file) => leftOut.get(file) !== 'generated');
  if (changed.length > 0)
    throw new UserError(
      `The check itself changed ${someOf(changed)}. Review that too, or git-ignore it, then try again.`,
      2,
    );
}
