import { UserError } from '../../base/errors.ts';
import { readMessage } from '../../base/files.ts';
import { lines, oneLine, someOf } from '../../base/text.ts';
import type { Report } from '../../cli/output.ts';
import { cancelHolder } from '../../process/lock.ts';
import { isLocked } from '../../process/lock-holder.ts';
import { waitUntil } from '../../process/processes.ts';
import { afterClaude, unsettled } from '../debate/points.ts';
import { answered } from '../debate/state.ts';
import { withDiscussion } from '../round/recover.ts';
import { roundReport, unreadText } from '../round/result.ts';
import type { Discussion } from '../store/discussion.ts';
import { saveState } from '../store/discussion.ts';
import { layoutOf } from '../store/layout.ts';
import { appendSection } from '../store/log.ts';
import { noteSection, totals } from '../store/log-sections.ts';
import { recordOf } from '../store/records.ts';
import { stillRunning } from './background.ts';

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

export function note({ log, messageFile, title }: Record<'log' | 'messageFile' | 'title', string>): Promise<Report> {
  const message = readMessage(messageFile);
  return withDiscussion(layoutOf(log), (discussion) => {
    const { state } = discussion;
    const { points, unread } = afterClaude(state.points, message);
    state.points = points;
    state.unread_claude = unread;
    saveState(discussion);
    appendSection(discussion, noteSection(state, title, message));
    const open = unsettled(state.points).map((point) => point.id);
    return {
      text: lines(
        `Added "${oneLine(title)}" to ${log}`,
        totals(state),
        open.length > 0 && `Unsettled: ${someOf(open, 50)}`,
        unreadText(state),
      ),
      data: {
        log,
        title,
        rounds: answered(state).length,
        unsettled: open,
        unread: { codex: state.unread_codex, claude: unread },
      },
    };
  });
}
