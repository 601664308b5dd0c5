import { describeUsage } from '#agents/usage';
import { readStatus } from '#base/status-line';
import { clip, counted, duration, excerpt, frame, lines, oneLine, paragraphs } from '#base/text';
import { MAX_OUTPUT, type Report } from '#cli/output';
import { ownCommand } from '#cli/shell';
import { isConsensus, isDeadlock, type Next, nextStep } from '#sparring/debate/next';
import { labelOf, unsettled } from '#sparring/debate/points';
import { namesOf } from '#sparring/debate/speakers';
import type { Point, Round, State } from '#sparring/debate/state';
import { listCitations } from '#sparring/evidence/citations';
import type { Discussion } from '#sparring/store/discussion';
import { askCommand, draftPath } from '#sparring/store/layout';
import { STATUSES } from '#sparring/store/log-sections';
import type { RoundRecord } from '#sparring/store/records';

const MAX_POINTS_TEXT = 4000;
const REST_OF_POINTS = 'Add --json for all of them.';
const MAX_UNREAD_TEXT = 2000;
const MIN_CITATIONS_TEXT = 5000;

function whyItEnds(state: State): string {
  const { partner } = namesOf(state);
  if (!isConsensus(state))
    return state.max_rounds === 1 ? `that is ${partner}'s opinion` : 'the rounds are used up, without consensus';
  return state.undelivered
    ? `${partner} has no objection, and has not seen your view; go on only if yours differs`
    : `${partner} agrees; go on only if you do not`;
}

function advice(next: Next, { files, state }: Discussion, round: Round, record: RoundRecord | undefined): string {
  const { partner } = namesOf(state);
  const isPerson = state.lead === 'user';
  const isTyped = isPerson || record?.isInline;
  const draft = draftPath(state.project, files.log, round.round + 1);
  const [sent = draft, ...material] = record?.resend ?? [];
  const again = askCommand(files.log, sent, ...material);
  const goOn = isTyped
    ? `add your answer, in quotes, to: ${ownCommand('ask', '--detach', '--log', files.log)}`
    : `write to ${draft}, then run: ${askCommand(files.log, draft)}`;
  if (next === 'retry') return again;
  if (next === 'stop')
    return `${isPerson ? 'once the cause' : 'tell the user the cause. Only once it'} is fixed: ${again}`;
  if (next === 'ask-user') {
    const what = round.status === 'NEED_USER' ? `${partner}'s question` : 'the deadlock';
    return isPerson ? `${what} is yours to decide; ${goOn}` : `put ${what} to the user. With their decision, ${goOn}`;
  }
  if (next === 'wrap-up') {
    const summary = draftPath(state.project, files.log, 'summary');
    const close = isTyped
      ? `To close the log, add a summary, in quotes, to: ${ownCommand('note', '--log', files.log)}`
      : `Write the summary to ${summary}, then run: ${ownCommand('note', '--log', files.log, '--message-file', summary)}`;
    return `${whyItEnds(state)}. ${close}`;
  }
  return `${state.undelivered ? `${partner} gets your sealed view with the next message; ` : ''}${goOn}`;
}

function bothCases(point: Point, state: State): string {
  const { lead, partner } = namesOf(state);
  const { by, text, codex, claude } = point;
  const said = (name: string, word: string | undefined, isAuthor: boolean) =>
    `  ${`${name}:`.padEnd(7)} ${oneLine(word || (isAuthor ? text : '(no answer)'), 400)}`;
  return lines(`${labelOf(point)}: ${oneLine(text, 300)}`, said(partner, codex, !by), said(lead, claude, Boolean(by)));
}

function pointsList(heading: string, points: Point[]): string {
  const list = points.map(
    ({ id, state, severity, text }) => `${id} ${state}${severity ? ` ${severity}` : ''}: ${oneLine(text, 120)}`,
  );
  return list.length > 0 ? lines(heading, excerpt(list.join('\n'), MAX_POINTS_TEXT, REST_OF_POINTS)) : '';
}

function pointsText({ state }: Discussion, next: Next): string {
  const open = unsettled(state.points);
  if (next === 'ask-user' && isDeadlock(state)) {
    return lines(
      'Deadlock: two rounds brought nothing new.',
      excerpt(open.map((point) => bothCases(point, state)).join('\n'), MAX_POINTS_TEXT, REST_OF_POINTS),
    );
  }
  const theirs =
    next === 'wrap-up'
      ? 'Unsettled:'
      : 'Unsettled (answer with "POINT <id> accepted: why" or "POINT <id> disputed: why"):';
  return lines(
    pointsList(
      theirs,
      open.filter((point) => !point.by),
    ),
    pointsList(
      'Yours (answer a dispute with "POINT <id> held: why" or "POINT <id> withdrawn: why"):',
      open.filter((point) => point.by),
    ),
  );
}

function unreadList(lead: string, unread: string[]): string {
  if (unread.length === 0) return '';
  return lines(lead, frame('unread-lines', excerpt(unread.join('\n'), MAX_UNREAD_TEXT, 'The log has them all.')));
}

export function unreadText(state: State): string {
  const { partner } = namesOf(state);
  return lines(
    unreadList(
      `These lines of ${partner}'s did not count as points. The next message asks it to restate them:`,
      state.unread_codex,
    ),
    unreadList(
      `These lines of yours did not count. Write "POINT <id> accepted: why" or "POINT <id> disputed: why", with an id of ${partner}'s, or open your own with "POINT A1 open P1: why":`,
      state.unread_claude,
    ),
  );
}

/** What `ask` prints for a round, and `wait` prints again. */
export function roundReport(discussion: Discussion, round: Round, record: RoundRecord | undefined): Report {
  const { files, state } = discussion;
  const next = nextStep(state);
  const { reply, citations = [], commands = [], warnings = [] } = record ?? {};
  const facts = [
    `Round ${round.round}`,
    duration(round.seconds),
    round.usage && describeUsage(round.usage),
    commands.length > 0 && `${counted(commands.length, 'command')} run`,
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
    text: paragraphs(
      head,
      body && frame(`${state.partner}-reply`, body),
      checked && frame('cited-lines', checked),
      tail,
    ),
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
      points: state.points.map(({ id, state: fate, severity, text }) => ({ id, state: fate, severity, text })),
      warnings: [...warnings, unreadText(state)].filter(Boolean),
      error: round.error,
    },
  };
}
