import { describeUsage } from '#agents/usage';
import { readStatus } from '#base/status-line';
import { clip, duration, excerpt, frame, lines, paragraphs } from '#base/text';
import { MAX_OUTPUT, type Report } from '#cli/output';
import { ownCommand } from '#cli/shell';
import { isConsensus, isDeadlock, type Next, nextStep } from '#sparring/debate/next';
import { unsettled } from '#sparring/debate/points';
import type { Point, Round, State } from '#sparring/debate/state';
import { listCitations } from '#sparring/evidence/citations';
import type { Discussion } from '#sparring/store/discussion';
import { askCommand, draftPath } from '#sparring/store/layout';
import { STATUSES } from '#sparring/store/log-sections';
import type { RoundRecord } from '#sparring/store/records';

const MAX_POINTS_TEXT = 4000;
const MAX_UNREAD_TEXT = 2000;
const MIN_CITATIONS_TEXT = 5000;

function advice(next: Next, { files, state }: Discussion, round: Round, record: RoundRecord | undefined): string {
  const draft = draftPath(state.project, files.log, round.round + 1);
  const [sent = draft, ...material] = record?.resend ?? [];
  const again = askCommand(files.log, sent, ...material);
  const goOn = `write to ${draft}, then run: ${askCommand(files.log, draft)}`;
  if (next === 'retry') return again;
  if (next === 'stop') return `tell the user the cause. Only once it is fixed: ${again}`;
  if (next === 'ask-user') {
    const what = round.status === 'NEED_USER' ? "Codex's question" : 'the deadlock';
    return `put ${what} to the user. With their decision, ${goOn}`;
  }
  if (next === 'wrap-up') {
    const summary = draftPath(state.project, files.log, 'summary');
    const why = isConsensus(state)
      ? 'Codex agrees; go on only if you do not'
      : 'the rounds are used up, without consensus';
    return `${why}. Write the summary to ${summary}, then run: ${ownCommand('note', '--log', files.log, '--message-file', summary)}`;
  }
  return `${state.undelivered ? 'Codex gets your sealed view with the next message; ' : ''}${goOn}`;
}

const bothCases = ({ id, text, codex, claude }: Point) =>
  lines(
    `${id}: ${clip(text, 300)}`,
    `  Codex:  ${clip(codex || text, 400)}`,
    `  Claude: ${clip(claude ?? '(no answer)', 400)}`,
  );

function pointsText({ state }: Discussion, next: Next): string {
  const open = unsettled(state.points);
  const rest = 'Add --json for all of them.';
  if (next === 'ask-user' && isDeadlock(state)) {
    return lines(
      'Deadlock: two rounds brought nothing new.',
      excerpt(open.map(bothCases).join('\n'), MAX_POINTS_TEXT, rest),
    );
  }
  if (open.length === 0) return '';
  const list = open.map((point) => `${point.id} ${point.state}: ${clip(point.text, 120)}`).join('\n');
  return lines(
    'Unsettled (answer with "POINT <id> accepted: why" or "POINT <id> disputed: why"):',
    excerpt(list, MAX_POINTS_TEXT, rest),
  );
}

function unreadList(lead: string, unread: string[]): string {
  if (unread.length === 0) return '';
  return lines(lead, frame('unread-lines', excerpt(unread.join('\n'), MAX_UNREAD_TEXT, 'The log has them all.')));
}

export const unreadText = ({ unread_codex, unread_claude }: State) =>
  lines(
    unreadList(
      "These lines of Codex's did not count as points. The next message asks it to restate them:",
      unread_codex,
    ),
    unreadList(
      'These lines of yours did not count. Write "POINT <id> accepted: why" or "POINT <id> disputed: why", with an id of Codex\'s:',
      unread_claude,
    ),
  );

/** What `ask` prints for a round, and `wait` prints again. */
export function roundReport(discussion: Discussion, round: Round, record: RoundRecord | undefined): Report {
  const { files, state } = discussion;
  const next = nextStep(state);
  const { reply, citations = [], warnings = [] } = record ?? {};
  const facts = [
    `Round ${round.round}`,
    duration(round.seconds),
    round.usage && describeUsage(round.usage),
    `log: ${files.log}`,
  ];
  const head = lines(
    `STATUS: ${round.status}`,
    facts.filter(Boolean).join(' · '),
    ...warnings.map((warning) => `Warning: ${clip(warning, 1000)}`),
  );
  const tail = paragraphs(
    pointsText(discussion, next),
    unreadText(state),
    `Next (${next}): ${advice(next, discussion, round, record)}`,
  );

  const room = MAX_OUTPUT - head.length - tail.length - 500;
  const reserved = Math.min(MIN_CITATIONS_TEXT, listCitations(citations, Infinity).length);
  const body = reply ? excerpt(readStatus(reply, STATUSES).body, room - reserved, 'The log has the whole reply.') : '';
  const checked = listCitations(citations, room - body.length);
  return {
    text: paragraphs(head, body && frame('codex-reply', body), checked && frame('cited-lines', checked), tail),
    failure: round.status === 'FAILED' ? (round.error ?? 'The round failed.') : undefined,
    data: {
      round: round.round,
      status: round.status,
      next,
      reply: reply ?? null,
      log: files.log,
      seconds: round.seconds,
      usage: round.usage ?? null,
      citations: citations.map(({ text, path, line, result }) => ({ text, path, line, result })),
      points: state.points.map(({ id, state: fate, text }) => ({ id, state: fate, text })),
      warnings: [...warnings, unreadText(state)].filter(Boolean),
      error: round.error,
    },
  };
}
