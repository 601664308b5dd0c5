import type { Reply } from '#agents/agent';
import { messageOf } from '#base/errors';
import { readStatus } from '#base/status-line';
import { remove } from '#base/write';
import type { Scan } from '#safety/secrets/scan';
import { afterLead, afterPartner, unreadLines, unsettled } from '#sparring/debate/points';
import { namesOf } from '#sparring/debate/speakers';
import { answered, type Pending, type Round, type State } from '#sparring/debate/state';
import { type Citation, checkCitations, describeFault, isBad, MAX_MENTIONS } from '#sparring/evidence/citations';
import type { Discussion } from '#sparring/store/discussion';
import { syncLog } from '#sparring/store/log';
import { STATUSES } from '#sparring/store/log-sections';
import { type RoundRecord, saveRecord } from '#sparring/store/records';
import { saveState } from '#sparring/store/save';
import { restoreSource, sealedFile, sealedText } from '#sparring/store/seal';
import { readSent } from '#sparring/store/sent';

const MAX_BAD_CITATIONS = 50;

const unsettledIds = (state: State) => String(unsettled(state.points).map((point) => point.id));

const placesOf = (citations: Citation[]) =>
  citations.filter(({ result }) => result === 'found').map(({ path, line }) => `${path}:${line}`);

function ungroundedWarning(partner: string, { sandboxError }: Reply): string {
  const cause = sandboxError
    ? `Codex's sandbox cannot start (${sandboxError}); run "doctor"`
    : 'no command of its own has succeeded, and it was given no material or cited lines';
  return `Ungrounded: ${partner} has read nothing, so its agreement is not consensus. Cause: ${cause}.`;
}

/** Takes a reply into the state and the record, and returns what it means for the round. */
function weighReply(state: State, record: RoundRecord, turn: Reply, reply: string, scan: Scan): Partial<Round> {
  const status = readStatus(reply, STATUSES).status ?? 'UNKNOWN';
  const { citations, isComplete } = checkCitations(reply, scan, readSent(state.sent).documents);
  const before = { points: unsettledIds(state), places: state.cited.length };
  const { points, unread } = afterPartner(state.points, reply);
  state.points = points;
  state.unread_codex = unread;
  state.noted = undefined;
  state.cited = [...new Set([...state.cited, ...placesOf(record.ownCitations), ...placesOf(citations)])];
  state.bad_citations = citations.filter(isBad).slice(0, MAX_BAD_CITATIONS).map(describeFault);
  state.grounded ||= Boolean(state.pending?.given_evidence) || turn.reads > 0;
  state.undelivered = state.sealed && sealedText(state.sealed);
  if (state.undelivered) {
    const view = afterLead(state.points, state.undelivered);
    state.points = view.points;
    state.unread_claude.push(...view.unread);
  }
  Object.assign(record, { reply, citations, position: state.undelivered });

  const { partner } = namesOf(state);
  const warn = (warning: string) => record.warnings.push(warning);
  if (!state.grounded) warn(ungroundedWarning(partner, turn));
  else if (turn.sandboxError && turn.reads === 0) warn(`Codex's sandbox cannot start: ${turn.sandboxError}`);
  record.warnings.push(...(turn.blocks ?? []));
  if (status === 'UNKNOWN') warn(`The reply has no status line, so it is not agreement. ${partner} gets a reminder.`);
  if (!isComplete) warn(`Only the first ${MAX_MENTIONS} citations were checked.`);
  if (state.sealed && !state.undelivered)
    warn('The sealed view is no longer in the store. Send it with the next message.');

  const isAtIssue = before.points !== '' || unreadLines(state).length > 0;
  const stoodStill = isAtIssue && before.points === unsettledIds(state) && before.places === state.cited.length;
  return { status, ungrounded: !state.grounded, stalled: stoodStill || status === 'UNKNOWN' || !state.grounded };
}

/** Closes the pending round: the record first, then the state, then the log, so that a crash loses none of them. */
export function settleRound(
  discussion: Discussion,
  pending: Pending,
  record: RoundRecord,
  turn: Reply & { seconds: number },
  scan: Scan,
): Round {
  const { state } = discussion;
  const { sealed } = state;
  const { value: reply, failure, thread, usage } = turn;
  const isSameThread = thread?.id === state.thread_id;
  if (thread && !isSameThread && answered(state).length > 0) {
    record.warnings.push(`${namesOf(state).partner}'s thread was lost, and was rebuilt from the recorded rounds.`);
  }
  // Only a reply shows that the material has arrived.
  state.sent = [...(isSameThread ? state.sent : []), ...(reply && pending.sent ? [pending.sent] : [])];
  record.commands = turn.commands ?? [];
  const round: Round = {
    round: pending.round,
    status: 'FAILED',
    seconds: Math.round(turn.seconds * 10) / 10,
    started: pending.started,
    error: failure?.message ?? null,
    failure: failure?.kind,
    usage,
    effort: state.effort,
    ...(reply && weighReply(state, record, turn, reply, scan)),
  };
  state.rounds.push(round);
  record.warnings = [...new Set(record.warnings)];
  state.round = pending.round;
  state.pending = undefined;
  state.thread_id = thread?.id ?? null;
  state.thread_usage = thread?.usage;
  state.briefed = reply ? true : isSameThread && state.briefed;
  if (sealed) restoreSource(discussion, sealed);
  if (reply) state.sealed = undefined;
  saveRecord(discussion, pending.round, record);
  saveState(discussion);
  if (reply && sealed) remove(sealedFile(sealed));
  try {
    syncLog(discussion);
  } catch (error) {
    record.warnings.push(`The reply is kept, and the next command adds it to the log. ${messageOf(error)}`);
  }
  return round;
}
