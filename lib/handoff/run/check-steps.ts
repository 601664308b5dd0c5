import { codeBlock } from '#base/markdown';
import { paragraphs } from '#base/text';
import { type CheckRunner, checkCommand, currentResult, executeCheck, runCheck } from '#handoff/moves/check';
import type { Feature } from '#handoff/protocol/feature';
import { describeCheck, type Stop } from '#handoff/protocol/stop';
import type { Run } from './context.ts';
import { addToRecord, announce, begin, spending } from './record.ts';

export const confinedCheck =
  ({ session, options, sandbox }: Run): CheckRunner =>
  (folder) =>
    executeCheck(session, folder, options.checkTimeout, sandbox);

async function takeCheck(run: Run): Promise<Partial<Feature>> {
  const command = checkCommand(run.session.state);
  if (!command) return {};
  const began = performance.now();
  begin(run, `Check: ${command}`);
  const check = await runCheck(run.session, command, confinedCheck(run));
  announce(run, check.passed ? '  It passed.' : '  It failed.');
  addToRecord(run, `Check · ${check.passed ? 'passed' : 'failed'}`, codeBlock(check.passed ? command : check.output));
  return { check, ...spending(run.session.state.feature, 'Check', began) };
}

/** A check that fails before anything is built stops the run, but only once: making it pass may be the job. */
export async function checkBeforeBuild(run: Run): Promise<Stop | undefined> {
  const patch = await takeCheck(run);
  run.session.update({ ...patch, checked_before_build: true });
  if (patch.check?.passed !== false) return undefined;
  const advice =
    'Nothing is spent yet. If making it pass is the job, just go on. If it needs more than the sandbox gives, the user can allow a path or a host, or allow it --unconfined.';
  return {
    reason: 'check-fails',
    message: paragraphs(`Stopped: the check fails before the build. ${advice}`, describeCheck(patch.check)),
  };
}

/** The same content failing again, after a restart, is not another failure. */
export async function checkChange(run: Run): Promise<undefined> {
  const { state } = run.session;
  const hadFailed = currentResult(state)?.passed === false;
  const patch = await takeCheck(run);
  run.session.update({
    ...patch,
    failed_checks: state.feature.failed_checks + Number(!patch.check?.passed && !hadFailed),
  });
}
