import { UserError } from '#base/errors';
import { oneLine, someOf } from '#base/text';
import type { Outcome } from '#handoff/protocol/move';
import { notAmong } from '#handoff/protocol/review/findings';
import { isBlocking } from '#handoff/protocol/review/levels';
import type { FeatureState } from '#handoff/protocol/state';
import { workOf } from '#handoff/store/work';
import { requireValid } from './advice.ts';
import { passSignal, recordFixes } from './review.ts';

/** The user overrules a finding. If it alone kept the reviewed content from passing, no other review is needed. */
export function waiveFinding(state: FeatureState, id: string, note: string): Outcome {
  requireValid(state);
  const { phase, feature } = state;
  const open =
    phase === 'review-fixes' || phase === 'polish-done' ? notAmong(feature.waived ?? [], state.findings) : [];
  const finding = open.find((each) => each.id === id);
  if (!finding)
    throw new UserError(
      `There is no open finding ${oneLine(id, 60)}. Open: ${someOf(open.map((each) => each.id)) || 'none'}.`,
    );
  const waived = [...(feature.waived ?? []), { ...finding, note }];
  const patch = { waived, recurring: feature.recurring?.filter((each) => each !== id) };
  const work = workOf(state);
  if (feature.judged === work.fingerprint && !notAmong(waived, open).some(isBlocking)) {
    return {
      move: { feature: patch, findings: [], signal: passSignal(work, { waived }) },
      summary: `${id} is waived. Nothing else blocks, so the review has passed.`,
    };
  }
  const answer = phase === 'review-fixes' && recordFixes(state, new Map([[id, `waived by the user: ${note}`]])).move;
  return { move: { ...answer, feature: patch }, summary: `${id} is waived.` };
}
