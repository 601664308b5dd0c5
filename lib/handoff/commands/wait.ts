import { existsSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import { readRecord } from '../../base/files.ts';
import { runDetached } from '../../cli/detach.ts';
import type { Report } from '../../cli/output.ts';
import { cancelHolder } from '../../process/lock.ts';
import { isLocked } from '../../process/lock-holder.ts';
import { waitUntil } from '../../process/processes.ts';
import { RECORD, RESULT } from '../protocol/files.ts';
import { readBoard } from '../protocol/state.ts';
import { findPlace, inFolder, lockFile, type Place, type PlaceOptions, scratchFile, step } from '../store/location.ts';

type WaitOptions = PlaceOptions & { maxWait: number };

function stillRunning(place: Place): Report {
  const { phase } = readBoard(place);
  const next = step(place, 'wait');
  return {
    text: `The run is still working (phase ${phase}); ${inFolder(place, RECORD)} shows its progress. Edit nothing.\nNext: ${next}`,
    data: { phase, stopped: null, running: true, next },
  };
}

export async function runInBackground(options: WaitOptions): Promise<Report | undefined> {
  const place = findPlace(options);
  return (await runDetached(lockFile(place), options.maxWait)) ? undefined : stillRunning(place);
}

/** Taking the lock is what clears up after a run that was killed. */
const settledBoard = async (place: Place) => (await import('./transition.ts')).withDesk(place, (desk) => desk.board);

export async function wait(options: WaitOptions): Promise<Report> {
  const place = findPlace(options);
  if (!(await waitUntil(() => !isLocked(lockFile(place)), options.maxWait * 1000))) return stillRunning(place);
  const { phase } = await settledBoard(place);
  const report = readRecord<Report & { data: { phase: string } }>(scratchFile(place, RESULT));
  if (report?.data.phase === phase) return report;
  if (report || !existsSync(inFolder(place, RECORD)))
    throw new UserError(`No run is working here (phase ${phase}). See: ${step(place, 'next')}`);
  throw new UserError(`The run was killed in the phase ${phase}. To go on: ${step(place, 'run', '--detach')}`, 2);
}

export async function cancel(options: PlaceOptions): Promise<Report> {
  const place = findPlace(options);
  const cancelled = await cancelHolder(lockFile(place));
  const { phase } = await settledBoard(place);
  const text = cancelled
    ? `The run is cancelled in the phase ${phase}. Finished tasks are kept, and "run" goes on from there.`
    : 'No run is working here.';
  return { text, data: { cancelled, phase } };
}
