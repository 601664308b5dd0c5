import * as v from 'valibot';
import { messageOf, UserError } from '../../base/errors.ts';
import { lines } from '../../base/text.ts';
import { ProposalSchema, recordPlan } from '../moves/plan.ts';
import { recordReview } from '../moves/review.ts';
import { describeFinding, isBlocking } from '../protocol/review/findings.ts';
import { remarksOf } from '../protocol/review/verdict.ts';
import { workOf } from '../store/work.ts';
import { askClaude, unusable } from './architect.ts';
import type { Crew } from './context.ts';
import { record, report } from './record.ts';
import { planAssignment, reviewAssignment } from './seats.ts';

export async function drivePlan(crew: Crew): Promise<undefined> {
  const { board } = crew.desk;
  const output = await askClaude(crew, planAssignment(board));
  try {
    // A revision is the same feature, whatever the planner calls it.
    report(
      crew,
      recordPlan(crew.desk, v.parse(ProposalSchema, { ...output, feature: board.plan?.feature ?? output.feature })),
    );
  } catch (error) {
    throw error instanceof UserError || v.isValiError(error)
      ? unusable(`its plan cannot be used: ${messageOf(error)}`)
      : error;
  }
  record(crew, undefined, lines(...(crew.desk.board.plan?.tasks ?? []).map((task) => `- ${task.id}: ${task.desc}`)));
}

export async function driveReview(crew: Crew): Promise<undefined> {
  const { desk } = crew;
  const seen = workOf(desk.board);
  const { verdict, findings } = await askClaude(crew, reviewAssignment(desk.board));
  if (verdict === 'fixes' && findings.length === 0) throw unusable('it asks for fixes, but names no finding');
  const remarks = remarksOf(findings, desk.board.findings);
  // The findings decide: an approval with an open P0 is no pass, and a fresh P2 each time is no reason to go round again.
  report(crew, recordReview(desk, remarks.some(isBlocking) ? 'fixes' : 'pass', remarks, seen));
  record(crew, undefined, lines(...desk.board.findings.map((finding) => `- ${describeFinding(finding)}`)));
}
