import { existsSync } from 'node:fs';
import { runDetached } from '../shared/detach.ts';
import { UserError } from '../shared/errors.ts';
import { readRecord } from '../shared/files.ts';
import { cancelHolder } from '../shared/lock.ts';
import { isLocked } from '../shared/lock-holder.ts';
import type { Report } from '../shared/output.ts';
import { waitUntil } from '../shared/processes.ts';
import { readBoard } from './board.ts';
import { RECORD, RESULT } from './names.ts';
import { findPlace, inFolder, lockFile, type Place, type PlaceOptions, scratchFile, step } from './place.ts';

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
const settledBoard = async (place: Place) => (await import('./desk.ts')).withDesk(place, (desk) => desk.board);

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
