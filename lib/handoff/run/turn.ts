import type { Reply } from '#agents/agent';
import { type AgentName, type Failure, failure } from '#agents/failures';
import { digest } from '#base/digest';
import { UserError } from '#base/errors';
import { duration } from '#base/text';
import { remove } from '#base/write';
import { isTerminal, showProgress } from '#cli/output';
import type { Feature } from '#handoff/protocol/feature';
import { EVENTS, type Location, STDERR } from '#handoff/protocol/files';
import { type Outcome, warningsOf } from '#handoff/protocol/move';
import type { FeatureState } from '#handoff/protocol/state';
import type { Stop } from '#handoff/protocol/stop';
import { checkpointed } from '#handoff/store/checkpoints';
import { guarded } from '#handoff/store/guard';
import { scratchFile } from '#handoff/store/location';
import type { Run } from './context.ts';
import { addToRecord, announce, begin, noteWarnings, spending } from './record.ts';
import type { Seat } from './seats.ts';

/** A transition to make, a reason to stop, or more for the feature's record. */
export type Result = Outcome | (Stop & { feature?: Partial<Feature> }) | { feature: Partial<Feature> };

export class TurnFailure extends UserError {
  /** When the usage limit ends, if that was the cause and the CLI said. */
  readonly resetsAt: number | undefined;

  constructor({ kind, message, resetsAt }: Failure) {
    super(message, 2);
    this.resetsAt = kind === 'quota' ? resetsAt : undefined;
  }
}

export const unusable = (agent: AgentName, why: string) => new TurnFailure(failure(agent, 'no-answer', why));

/** Seats that take their turns at once each have a file of their own. */
export const eventsFile = (location: Location, slot: number) =>
  scratchFile(location, slot > 0 ? `${slot}-${EVENTS}` : EVENTS);

function judged<T>({ agent, objectionTo }: Seat<T>, reply: Reply<T>): Reply<T> {
  const why = reply.value !== undefined && objectionTo?.(reply.value);
  return why ? { ...reply, value: undefined, failure: failure(agent.name, 'no-answer', why) } : reply;
}

async function repliesFor<T>(run: Run, seats: Seat<T>[]): Promise<Reply<T>[]> {
  const { session } = run;
  const { location, feature } = session.state;
  const key = digest(seats.map(({ question }) => question).join());
  const earlier = seats.map((seat, slot) => {
    const reply =
      feature.turn === key ? judged(seat, seat.agent.salvage(seat.turn, eventsFile(location, slot))) : undefined;
    return reply?.failure ? undefined : reply;
  });
  if (earlier.every((reply) => reply !== undefined)) return earlier;
  // Whatever would refuse a turn does so now, before it counts as begun.
  for (const { agent, turn } of seats) agent.invocation(turn);
  for (const [slot, reply] of earlier.entries()) if (!reply) remove(eventsFile(location, slot));
  session.update({ turn: key });
  run.hasSpent = true;
  const askOne = async (seat: Seat<T>, slot: number) =>
    earlier[slot] ??
    judged(
      seat,
      await seat.agent.run(seat.turn, {
        lock: session.lock,
        limits: run.options,
        outputFile: eventsFile(location, slot),
        errorFile: scratchFile(location, slot > 0 ? `${slot}-${STDERR}` : STDERR),
        onProgress: (doing, seconds) => showProgress(`  ${seat.activity} · ${duration(seconds)} · ${doing}`),
      }),
    );
  function ask() {
    const asking = seats.map(askOne);
    // No agent is left at work when another's turn throws.
    return Promise.allSettled(asking).then(() => Promise.all(asking));
  }
  const access = seats
    .map(({ turn }) => turn.access)
    .find(({ writable }) => writable?.folders.includes(location.project));
  return access ? checkpointed(session, 'builder', () => guarded(session.state, access, ask)) : session.during(ask);
}

/**
 * Holds the seats' turns at once, unless a killed run already got their answers. They are closed in the same step as the
 * transition that `conclude` makes of them, so a crash neither loses a reply nor counts one twice.
 */
export async function takeTurns<T>(
  run: Run,
  seats: Seat<T>[],
  conclude: (values: T[], state: FeatureState) => Result,
): Promise<Stop | undefined> {
  const { session } = run;
  const { activity, title, remember } = seats[0] as Seat<T>;
  const began = performance.now();
  begin(run, `${activity}: ${title}`);
  addToRecord(run, `${activity} · ${title}`);
  const replies = await repliesFor(run, seats);
  session.warnings.push(...replies.flatMap((reply) => reply.blocks ?? []));
  const failed = replies.filter((reply) => reply.failure);
  // While one seat's failure holds up another's reply, the turn stays open, so that the reply is not paid for again.
  const isHeldUp = failed.length > 0 && failed.length < replies.length;
  let closed: Partial<Feature> = { ...(!isHeldUp && { turn: undefined }), spent: session.state.feature.spent };
  for (const [index, reply] of (isHeldUp ? failed : replies).entries()) {
    const feature = { ...session.state.feature, ...closed };
    closed = {
      ...closed,
      ...spending(feature, activity, index > 0 ? performance.now() : began, reply),
      ...remember?.(reply),
    };
  }
  let result: Result;
  try {
    if (failed[0]?.failure) throw new TurnFailure(failed[0].failure);
    result = conclude(
      replies.map(({ value }) => value as T),
      session.state,
    );
  } catch (error) {
    session.update(closed);
    throw error;
  }
  if ('summary' in result)
    return settle(run, { ...result, move: { ...result.move, feature: { ...closed, ...result.move?.feature } } });
  session.update({ ...closed, ...('feature' in result && result.feature) });
  return 'reason' in result ? result : undefined;
}

export const takeTurn = <T>(run: Run, seat: Seat<T>, conclude: (value: T, state: FeatureState) => Result) =>
  takeTurns(run, [seat], ([value], state) => conclude(value as T, state));

export function settle(run: Run, outcome: Outcome): undefined {
  if (outcome.move) run.session.apply(outcome.move);
  // The report names the commit, and a terminal shows both.
  if (run.session.state.phase !== 'done' || !isTerminal(2)) announce(run, `  ${outcome.summary}`);
  addToRecord(run, undefined, `→ ${outcome.summary}`);
  run.session.warnings.push(...warningsOf(outcome));
  noteWarnings(run);
}
