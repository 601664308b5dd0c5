import { isBeyondRetry } from '#agents/failures';
import { blocking, unreadLines } from './points.ts';
import { answered, type State } from './state.ts';

export type Next = 'wait' | 'stop' | 'retry' | 'wrap-up' | 'ask-user' | 'reply';

export const isOutOfRounds = (state: State) => answered(state).length >= (state.max_rounds ?? Infinity);

export function isConsensus(state: State): boolean {
  const last = answered(state).at(-1);
  const isAllSettled = blocking(state.points).length === 0 && unreadLines(state).length === 0;
  return last?.status === 'AGREE' && !last.ungrounded && isAllSettled;
}

export const isDeadlock = (state: State) =>
  answered(state)
    .slice(-2)
    .filter((round) => round.stalled).length === 2;

/** The first row that fits decides. */
export function nextStep(state: State): Next {
  const [last, previous] = [state.rounds.at(-1), state.rounds.at(-2)];
  if (state.pending) return 'wait';
  if (last?.status === 'FAILED') {
    const kind = last.failure ?? 'other';
    return isBeyondRetry(kind) || previous?.failure === kind ? 'stop' : 'retry';
  }
  if (isConsensus(state) || isOutOfRounds(state)) return 'wrap-up';
  if (last?.status === 'NEED_USER' || isDeadlock(state)) return 'ask-user';
  return 'reply';
}
