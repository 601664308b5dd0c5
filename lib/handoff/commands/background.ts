import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { UserError } from '#base/errors';
import { readRecord } from '#base/files';
import { runDetached } from '#cli/detach';
import type { Report } from '#cli/output';
import { type Location, RECORD, RESULT } from '#handoff/protocol/files';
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

const ReportSchema = v.object({
  text: v.string(),
  failure: v.optional(v.string()),
  data: v.looseObject({ phase: v.string() }),
});

type WaitOptions = LocationOptions & { maxWait: number };

async function stillRunning(location: Location): Promise<Report> {
  const { phase } = await lookAt(location);
  const next = commandLine(location, 'wait');
  return {
    text: `The run is still working (phase ${phase}); ${inFolder(location, RECORD)} shows its progress. Edit nothing.\nNext: ${next}`,
    data: { phase, stopped: null, running: true, next },
  };
}

/** A command that only waits for its detached twin need not load the run's code. */
export async function run(options: RunOptions): Promise<Report | undefined> {
  if (!options.detach || options.dryRun) return (await import('./run.ts')).runHere(options);
  const location = findLocation(options);
  return (await runDetached(lockFile(location), options.maxWait)) ? undefined : stillRunning(location);
}

/** Taking the lock is what clears up after a run that was killed. */
const recoveredState = async (location: Location) =>
  (await import('./transition.ts')).withSession(location, (session) => session.state);

export async function wait(options: WaitOptions): Promise<Report> {
  const location = findLocation(options);
  if (!(await waitUntil(() => !isLocked(lockFile(location)), options.maxWait * 1000))) return stillRunning(location);
  const { phase } = await recoveredState(location);
  const report = readRecord(scratchFile(location, RESULT), ReportSchema);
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
