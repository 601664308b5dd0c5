import { UserError } from '../../base/errors.ts';
import type { Report } from '../../cli/output.ts';
import { cancelHolder } from '../../process/lock.ts';
import { isLocked } from '../../process/lock-holder.ts';
import { waitUntil } from '../../process/processes.ts';
import { withDiscussion } from '../round/recover.ts';
import { roundReport } from '../round/result.ts';
import type { Discussion } from '../store/discussion.ts';
import { layoutOf } from '../store/layout.ts';
import { recordOf } from '../store/records.ts';
import { stillRunning } from './detach.ts';

/** Several callers may be waiting for the same round, and each holds the lock for a moment. */
const PATIENCE_MS = 2000;

export async function wait({ log, maxWait }: { log: string; maxWait: number }): Promise<Report> {
  const files = layoutOf(log);
  if (!(await waitUntil(() => !isLocked(files.lock), maxWait * 1000))) return stillRunning(files);
  const replay = (discussion: Discussion) => {
    const last = discussion.state.rounds.at(-1);
    if (!last) throw new UserError(`${log} has no round to wait for. Begin one with "ask".`);
    return roundReport(discussion, last, recordOf(discussion, last.round));
  };
  return withDiscussion(files, replay, PATIENCE_MS);
}

export async function cancel({ log }: { log: string }): Promise<Report> {
  const files = layoutOf(log);
  const wasRunning = await cancelHolder(files.lock);
  const last = await withDiscussion(files, ({ state }) => state.rounds.at(-1), PATIENCE_MS);
  const cancelled = wasRunning && last?.status === 'FAILED';
  const text = cancelled
    ? `Round ${last.round} is cancelled. The next "ask" goes on with the same thread.`
    : 'No round is running.';
  return { text, data: { cancelled, log } };
}
