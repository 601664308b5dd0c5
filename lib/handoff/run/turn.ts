import type { Reply } from '#agents/agent';
import { type AgentName, type Failure, failure } from '#agents/failures';
import { digest } from '#base/digest';
import { UserError } from '#base/errors';
import { duration } from '#base/text';
import { remove } from '#base/write';
import { isTerminal, showProgress } from '#cli/output';
import type { Feature } from '#handoff/protocol/feature';
import { EVENTS, STDERR } from '#handoff/protocol/files';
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

async function replyFor<T>(run: Run, { activity, question, agent, turn }: Seat<T>): Promise<Reply<T>> {
  const { session } = run;
  const { location, feature } = session.state;
  const outputFile = scratchFile(location, EVENTS);
  const key = digest(question);
  const earlier = feature.turn === key ? agent.salvage(turn, outputFile) : undefined;
  if (earlier && !earlier.failure) return earlier;
  // Whatever would refuse the turn does so now, before it counts as begun.
  agent.invocation(turn);
  remove(outputFile);
  session.update({ turn: key });
  run.hasSpent = true;
  const onProgress = (doing: string, seconds: number) =>
    showProgress(`  ${activity} · ${duration(seconds)} · ${doing}`);
  const ask = () =>
    agent.run(turn, {
      lock: session.lock,
      limits: run.options,
      outputFile,
      errorFile: scratchFile(location, STDERR),
      onProgress,
    });
  if (!turn.access.writable?.folders.includes(location.project)) return session.during(ask);
  return checkpointed(session, 'builder', () => guarded(session.state, turn.access, ask));
}

/**
 * Holds a seat's turn, unless a killed run already got the answer. The turn is closed in the same step as the
 * transition that `conclude` makes of it, so a crash neither loses a reply nor counts one twice.
 */
export async function takeTurn<T>(
  run: Run,
  seat: Seat<T>,
  conclude: (value: T, state: FeatureState) => Result,
): Promise<Stop | undefined> {
  const { session } = run;
  const began = performance.now();
  begin(run, `${seat.activity}: ${seat.title}`);
  addToRecord(run, `${seat.activity} · ${seat.title}`);
  const reply = await replyFor(run, seat);
  session.warnings.push(...(reply.blocks ?? []));
  const closed = {
    turn: undefined,
    ...spending(session.state.feature, seat.activity, began, reply),
    ...seat.remember?.(reply),
  };
  let result: Result;
  try {
    if (reply.failure) throw new TurnFailure(reply.failure);
    result = conclude(reply.value as T, session.state);
  } catch (error) {
    session.update(closed);
    throw error;
  }
  if ('summary' in result)
    return settle(run, { ...result, move: { ...result.move, feature: { ...closed, ...result.move?.feature } } });
  session.update({ ...closed, ...('feature' in result && result.feature) });
  return 'reason' in result ? result : undefined;
}

export function settle(run: Run, outcome: Outcome): undefined {
  if (outcome.move) run.session.apply(outcome.move);
  // The report names the commit, and a terminal shows both.
  if (run.session.state.phase !== 'done' || !isTerminal(2)) announce(run, `  ${outcome.summary}`);
  addToRecord(run, undefined, `→ ${outcome.summary}`);
  run.session.warnings.push(...warningsOf(outcome));
  noteWarnings(run);
}
