import { readMessage } from '../shared/files.ts';
import type { Report } from '../shared/output.ts';
import { lines, oneLine, someOf } from '../shared/text.ts';
import { withDiscussion } from './discussion.ts';
import { layoutOf } from './layout.ts';
import { appendSection } from './log.ts';
import { noteSection, totals } from './log-sections.ts';
import { afterClaude, unsettled } from './points.ts';
import { saveState } from './records.ts';
import { unreadText } from './result.ts';
import { answered } from './state.ts';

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
