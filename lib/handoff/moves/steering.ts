import { UserError } from '#base/errors';
import type { Feature } from '#handoff/protocol/feature';
import { OBJECTION } from '#handoff/protocol/files';
import type { Move, Outcome } from '#handoff/protocol/move';
import { tokensOf } from '#handoff/protocol/spending';
import { type FeatureState, hasBuildBegun, withFeature } from '#handoff/protocol/state';

/** What the user can tell a feature that is under way. */
export interface Directions {
  answer: string | undefined;
  revise: string | undefined;
  message: string | undefined;
  challenge: boolean;
}

type Steering = Pick<Move, 'feature' | 'objection'>;

/** Sends the plan back for the user, with the caps as new. An objection that is already open stays. */
function reopening({ phase, feature, entries }: FeatureState, why: string): Steering {
  const fresh: Partial<Feature> = {
    reviews: 0,
    failed_checks: 0,
    spec_issues: 0,
    uncapped_tokens: tokensOf(feature),
    raised: Object.fromEntries(Object.keys(feature.raised).map((id) => [id, 0])),
    recurring: undefined,
    judged: undefined,
    question: undefined,
    turn: undefined,
  };
  if (phase === 'init') return { feature: fresh };
  const open = phase === 'spec-issue' ? entries.get(OBJECTION)?.text : undefined;
  return { feature: { ...fresh, objector: open ? feature.objector : 'user' }, objection: open || `${why}\n` };
}

export const reopenForEdit = (state: FeatureState): Outcome => ({
  move: reopening(state, 'The user has edited the spec by hand. Keep their edits, and make the tasks fit them.'),
  summary: 'The spec was edited, so its tasks are revised.',
});

// The same command is often given again after a kill, so words that are already taken up are no error.

function answering({ feature }: FeatureState, text: string): Partial<Feature> {
  const { question, said = [] } = feature;
  if (!question && said.at(-1)?.text === text) return {};
  if (!question)
    throw new UserError('No question is open, so --answer would reach nobody. To change the feature, use --revise.');
  return {
    said: [...said, { text, question: question.text, is_new: question.from === 'planner' }],
    answer: question.from === 'builder' ? text : feature.answer,
    question: undefined,
    turn: undefined,
  };
}

function revising(state: FeatureState, text: string): Steering {
  const { said = [] } = state.feature;
  const isDone = state.phase === 'done';
  if (said.at(-1)?.text === text && (said.at(-1)?.is_new || isDone)) return {};
  if (isDone) throw new UserError('The feature is committed, so --revise is too late. Give the text as a new request.');
  const move = reopening(state, 'The user has changed what they want. Their new words go before the spec.');
  return { ...move, feature: { ...move.feature, said: [...said, { text, is_new: true }] } };
}

/** The change that the user's directions make. Refuses any that would have no effect. */
export function steering(state: FeatureState, { answer, revise, message, challenge }: Directions): Steering {
  const isChallenged = challenge && !state.feature.challenge;
  if (isChallenged && hasBuildBegun(state))
    throw new UserError('The build has begun, so --challenge is too late. To change the spec, use --revise.');
  if (message && state.phase === 'done' && message !== state.feature.commit_message)
    throw new UserError('The feature is committed, so --message is too late. Use "git commit --amend".');
  const answered = answer ? answering(state, answer) : {};
  const revised = revise ? revising(withFeature(state, answered), revise) : {};
  return {
    ...revised,
    feature: {
      ...answered,
      ...revised.feature,
      ...(message && { commit_message: message }),
      ...(isChallenged && { challenge: 'due' }),
    },
  };
}

/** The state as that change will leave it, in memory only. */
export function steered(state: FeatureState, { feature = {}, objection }: Steering): FeatureState {
  if (!objection) return withFeature(state, feature);
  const entries = new Map(state.entries).set(OBJECTION, { modified: Date.now(), text: objection });
  return { ...withFeature(state, feature), phase: 'spec-issue', entries };
}
