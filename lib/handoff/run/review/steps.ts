import { codeBlock } from '#base/markdown';
import { lines, someOf } from '#base/text';
import { runRepros } from '#handoff/moves/repro';
import { knownFindings, recordReview, unwaived } from '#handoff/moves/review';
import { describeFinding, worstFirst } from '#handoff/protocol/review/findings';
import { isBlocking, type Remark } from '#handoff/protocol/review/levels';
import { describeProof, reprosDue } from '#handoff/protocol/review/proof';
import { remarksOf } from '#handoff/protocol/review/verdict';
import type { Run } from '#handoff/run/context';
import { addToRecord, begin } from '#handoff/run/record';
import { settle, takeTurns } from '#handoff/run/turn';
import { workOf } from '#handoff/store/work';
import { reviewerSeats } from './seats.ts';
import { keepCopies } from './since.ts';

/** Worst first. Where two reviewers raise the same finding, the worse one counts, with either's repro. */
function merged(remarks: Remark[]): Remark[] {
  const byKey = new Map<string, Remark>();
  for (const remark of remarks.toSorted(worstFirst)) {
    const key = remark.id ?? remark.desc;
    const first = byKey.get(key) ?? remark;
    byKey.set(key, { ...first, repro: first.repro ?? remark.repro });
  }
  return [...byKey.values()];
}

export async function review(run: Run): Promise<undefined> {
  const { session } = run;
  const seen = workOf(session.state);
  await takeTurns(run, reviewerSeats(run, session.state), (verdicts, state) => {
    const raised = verdicts.flatMap(({ findings }) => remarksOf(findings, knownFindings(state)));
    const remarks = unwaived(state, merged(raised));
    const message = verdicts.find((verdict) => verdict.commit_message)?.commit_message;
    // The findings decide: an approval with an open P0 is no pass, and a fresh P2 each time is no reason to go round again.
    const verdict = remarks.some(isBlocking) ? 'fixes' : 'pass';
    const { move, ...outcome } = recordReview(state, verdict, { remarks, message }, seen);
    const copies = verdict === 'fixes' ? keepCopies(state, seen) : undefined;
    return { ...outcome, move: { ...move, feature: { ...move?.feature, copies } } };
  });
  addToRecord(run, undefined, lines(...session.state.findings.map((finding) => `- ${describeFinding(finding)}`)));
}

export async function reproduce(run: Run): Promise<undefined> {
  const { session } = run;
  const due = new Set(reprosDue(session.state.findings).map(({ id }) => id));
  begin(run, `Repro: ${someOf([...due])}`);
  const outcome = await runRepros(session, run.options.checkTimeout, run.sandbox);
  const tried = outcome?.move?.findings?.filter(({ id }) => due.has(id)) ?? [];
  addToRecord(run, 'Repro', ...tried.map((finding) => codeBlock(`${finding.id}\n${describeProof(finding)}`)));
  return outcome && settle(run, outcome);
}
