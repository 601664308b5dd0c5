import { UserError } from '#base/errors';
import { duration, frame, lines } from '#base/text';
import { showProgress } from '#cli/output';
import { runProjectCode, writeAccess } from '#handoff/moves/confinement';
import type { Stop } from '#handoff/protocol/stop';
import { checkpointed } from '#handoff/store/checkpoints';
import { scratchFile } from '#handoff/store/location';
import { canHide } from '#safety/access';
import { inShell } from '#safety/confined';
import { consentsOf } from '#safety/consents';
import type { Run } from './context.ts';
import { addToRecord, begin } from './record.ts';

/** Installs a new worktree's dependencies. It has the network, since no agent has written anything there yet. */
export async function setUp(run: Run): Promise<Stop | undefined> {
  const { session, sandbox, options } = run;
  const { location } = session.state;
  const command = consentsOf(location.project).setup;
  if (!command || !canHide(sandbox)) {
    session.update({ needs_setup: undefined });
    const message = `Stopped: no sandbox is proven to confine the setup here. The user can run it in ${location.project}: ${command}`;
    return command ? { reason: 'need-user', message } : undefined;
  }
  begin(run, `Setup: ${command}`);
  addToRecord(run, `Setup · ${command}`);
  const access = { ...writeAccess(session.state, sandbox, { seat: 'setup' }), network: true as const };
  const job = {
    lock: session.lock,
    limits: { timeout: options.timeout, idleTimeout: options.idleTimeout },
    outputFile: scratchFile(location, 'setup.txt'),
    onProgress: (_: string, seconds: number) => showProgress(`  Setup · ${duration(seconds)}`),
  };
  const { passed, output, stopped } = await checkpointed(session, 'check', () =>
    runProjectCode(session, inShell(command, location.project), access, job),
  );
  if (stopped) throw new UserError(`The setup was stopped (${stopped}); see ${job.outputFile}`, 2);
  if (!passed) throw new UserError(lines(`The setup failed: ${command}`, frame('setup-output', output)), 2);
  session.update({ needs_setup: undefined });
  return undefined;
}
