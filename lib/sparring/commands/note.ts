import { readMessage } from '../../base/files.ts';
import { lines, oneLine, someOf } from '../../base/text.ts';
import type { Report } from '../../cli/output.ts';
import { afterClaude, unsettled } from '../debate/points.ts';
import { answered } from '../debate/state.ts';
import { withDiscussion } from '../round/recover.ts';
import { unreadText } from '../round/result.ts';
import { saveState } from '../store/discussion.ts';
import { layoutOf } from '../store/layout.ts';
import { appendSection } from '../store/log.ts';
import { noteSection, totals } from '../store/log-sections.ts';

export function note({
  log,
  messageFile,
  title,
}: {
  log: string;
  messageFile: string;
  title: string;
}): Promise<Report> {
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
