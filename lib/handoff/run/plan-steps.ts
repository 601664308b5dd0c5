import * as v from 'valibot';
import { messageOf, UserError } from '#base/errors';
import { contained } from '#base/markdown';
import { counted, lines } from '#base/text';
import { ProposalSchema, recordPlan } from '#handoff/moves/plan';
import { asked, type Stop } from '#handoff/protocol/stop';
import { checkpoint } from '#handoff/store/checkpoints';
import type { Run } from './context.ts';
import { addToRecord } from './record.ts';
import { challengerSeat, plannerSeat } from './seats.ts';
import { type Result, takeTurn, unusable } from './turn.ts';

/** Puts each of the challenger's points into the record with its answer, and warns of any that has none. */
function recordAnswers(run: Run, points: string[], answers: { point: number; answer: string }[]): void {
  for (const [index, point] of points.entries()) {
    const answer = lines(...answers.map((each) => each.point === index + 1 && each.answer.trim()));
    if (answer) addToRecord(run, undefined, `Point ${index + 1}: ${point}`, `Answer: ${answer}`);
    else run.session.warnings.push(`The planner did not answer point ${index + 1} of the challenge: ${point}`);
  }
}

export async function plan(run: Run): Promise<Stop | undefined> {
  const stop = await takeTurn(run, plannerSeat(run, run.session.state), (output, state): Result => {
    const { question: text, answers = [], ...proposal } = output;
    if (text?.trim()) {
      const question = { from: 'planner' as const, text };
      return { ...asked(question), feature: { question } };
    }
    try {
      // A revision is the same feature, whatever the planner calls it.
      const feature = state.plan?.feature ?? proposal.feature;
      const outcome = recordPlan(state, v.parse(ProposalSchema, { ...proposal, feature }));
      recordAnswers(run, state.feature.points ?? [], answers);
      return outcome;
    } catch (error) {
      throw error instanceof UserError || v.isValiError(error)
        ? unusable('Claude', `its plan cannot be used: ${messageOf(error)}`)
        : error;
    }
  });
  if (stop) return stop;
  checkpoint(run.session);
  const { tasks = [] } = run.session.state.plan ?? {};
  addToRecord(run, undefined, lines(...tasks.map((task) => `- ${task.id}: ${task.desc}`)));
  return undefined;
}

export const challenge = (run: Run) =>
  takeTurn(run, challengerSeat(run, run.session.state), (criticism): Result => {
    const points = criticism.points.filter((point) => point.trim());
    if (points.length === 0) return { move: { feature: { challenge: 'held' } }, summary: 'Codex has no criticism.' };
    const text = lines(...points.map((point, index) => `${index + 1}. ${point}`));
    addToRecord(run, undefined, text);
    return {
      move: { objection: `${contained(text)}\n`, feature: { challenge: 'held', objector: 'challenger', points } },
      summary: `Codex raises ${counted(points.length, 'point')}.`,
    };
  });
