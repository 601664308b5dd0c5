import { existsSync } from 'node:fs';
import { UserError } from '#base/errors';
import { runDetached } from '#cli/detach';
import type { Report } from '#cli/output';
import { type Location, RECORD, RESULT } from '#handoff/protocol/files';
import { readReport } from '#handoff/run/activity';
import type { RunOptions } from '#handoff/run/options';
import { lookAt } from '#handoff/store/folder';
import {
  commandLine,
  findLocation,
  inFolder,
  type LocationOptions,
  lockFile,
  scratchFile,
} from '#handoff/store/location';
import { cancelHolder } from '#process/lock';
import { isLocked } from '#process/lock-holder';
import { waitUntil } from '#process/processes';
import { finalReport } from './worktrees.ts';

type WaitOptions = LocationOptions & { maxWait: number };

async function stillRunning(location: Location): Promise<Report> {
  const { phase } = await lookAt(location);
  const next = commandLine(location, 'wait');
  return {
    text: `The run is still working (phase ${phase}); ${inFolder(location, RECORD)} shows its progress.${location.worktree ? '' : ' Edit nothing.'}\nNext: ${next}`,
    data: { phase, stopped: null, running: true, next },
  };
}

/** A command that only waits for its detached twin need not load the run's code. */
export async function run(given: RunOptions): Promise<Report | undefined> {
  // A detached twin gets both from its parent.
  if (given.worktree && given.in && !process.env.CLAUDE_CODEX_DETACHED)
    throw new UserError('--worktree begins a feature, and --in goes on with one. Give only one of them.');
  const isNew = given.worktree && !given.in && !given.dryRun;
  const name = isNew ? await (await import('./run.ts')).makeWorktree(given) : undefined;
  const options = { ...given, in: name ?? given.in };
  if (!options.detach || options.dryRun) return (await import('./run.ts')).runHere(options);
  const location = findLocation(options);
  const hasEnded = await runDetached(lockFile(location), options.maxWait, name ? location.flags : []);
  return hasEnded ? undefined : stillRunning(location);
}

/** Taking the lock is what clears up after a run that was killed. */
const recoveredState = async (location: Location) =>
  (await import('./transition.ts')).withSession(location, (session) => session.state);

export async function wait(options: WaitOptions): Promise<Report> {
  const location = findLocation(options);
  if (!(await waitUntil(() => !isLocked(lockFile(location)), options.maxWait * 1000))) return stillRunning(location);
  const final = finalReport(location);
  if (final) return final;
  const { phase } = await recoveredState(location);
  const report = readReport(scratchFile(location, RESULT));
  if (report?.data.phase === phase) return report;
  if (report || !existsSync(inFolder(location, RECORD)))
    throw new UserError(`No run is working here (phase ${phase}). See: ${commandLine(location, 'next')}`);
  throw new UserError(
    `The run was killed in the phase ${phase}. To go on: ${commandLine(location, 'run', '--detach')}`,
    2,
  );
}

export async function cancel(options: LocationOptions): Promise<Report> {
  const location = findLocation(options);
  const cancelled = await cancelHolder(lockFile(location));
  const { phase } = await recoveredState(location);
  const text = cancelled
    ? `The run is cancelled in the phase ${phase}. Finished tasks are kept, and "run" goes on from there.`
    : 'No run is working here.';
  return { text, data: { cancelled, phase } };
}
