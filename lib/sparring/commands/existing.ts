import { UserError } from '#base/errors';
import { realPath } from '#base/paths';
import { lines, oneLine, someOf } from '#base/text';
import type { Values } from '#cli/options';
import type { Report } from '#cli/output';
import { cancelHolder } from '#process/lock';
import { isLocked } from '#process/lock-holder';
import { waitUntil } from '#process/processes';
import { requireNoSecret, scanSecrets } from '#safety/secrets/scan';
import { nextStep } from '#sparring/debate/next';
import { afterLead, unsettled } from '#sparring/debate/points';
import { answered } from '#sparring/debate/state';
import { checkCitations } from '#sparring/evidence/citations';
import { messageIn } from '#sparring/round/input';
import { type note as declared, SUMMARY } from '#sparring/round/options';
import { withDiscussion } from '#sparring/round/recover';
import { roundReport, unreadText } from '#sparring/round/result';
import type { Discussion } from '#sparring/store/discussion';
import { layoutOf } from '#sparring/store/layout';
import { latestLog } from '#sparring/store/listing';
import { appendSection, prependSection } from '#sparring/store/log';
import { noteSection, totals } from '#sparring/store/log-sections';
import { recordOf } from '#sparring/store/records';
import { saveState } from '#sparring/store/save';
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

export function note(options: Values<typeof declared>): Promise<Report> {
  const { messageFile, title } = options;
  const log = options.log ?? (options.continue && latestLog(realPath(process.cwd())));
  if (!log) throw new UserError('--log is required, or --continue for the latest discussion.');
  const message = messageIn(options);
  return withDiscussion(layoutOf(log), (discussion) => {
    const { state } = discussion;
    const scan = scanSecrets(state.project);
    requireNoSecret(messageFile, scan);
    const { points, unread } = afterLead(state.points, message);
    state.points = points;
    state.unread_claude = unread;
    state.noted = true;
    saveState(discussion);
    const isClosing = title === SUMMARY || nextStep(state) === 'wrap-up';
    const { citations } = checkCitations(lines(message, ...points.map((point) => point.text)), scan);
    const section = noteSection(state, title, message, citations, recordOf(discussion, state.round)?.outside ?? []);
    (isClosing ? prependSection : appendSection)(discussion, section);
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
