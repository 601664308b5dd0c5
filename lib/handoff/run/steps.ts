import { clip, frame, lines, oneLine } from '../../base/text.ts';
import { openFindingsSection } from '../moves/brief.ts';
import { completeBuild, completeTask, recordObjection } from '../moves/build.ts';
import { completePolish, recordFixes } from '../moves/review.ts';
import { readAnswers } from '../protocol/review/answers.ts';
import { isBlocking, unanswered } from '../protocol/review/findings.ts';
import type { Board } from '../protocol/state.ts';
import { noProgress, type Stop } from '../protocol/stop.ts';
import { describeTask, keyOf, nextTask, type Task } from '../protocol/tasks.ts';
import { workOf } from '../store/work.ts';
import { askBuilder } from './builder.ts';
import type { Crew } from './context.ts';
import { report } from './record.ts';
import type { Assignment } from './turn.ts';

export const taskAssignment = (task: Task): Assignment => ({
  activity: 'Build',
  title: `task ${oneLine(keyOf(task.id))}, ${oneLine(task.desc, 80)}`,
  question: `Build this task:\n${frame('task', describeTask(task))}`,
});

export const polishAssignment = (board: Board): Assignment => ({
  activity: 'Polish',
  title: `after review ${board.feature.reviews}`,
  question: lines(
    `Review ${board.feature.reviews} found these. Fix each P0 and P1; P2 is optional.`,
    openFindingsSection(board),
    'Answer each on a line of its own: "FIXED P0-1: what you changed", or "DECLINED P0-1: why the finding is wrong".',
  ),
});

/** Gives Codex an assignment, and goes on with `whenDone` only if it reports it done. */
export async function assign(
  crew: Crew,
  assignment: Assignment,
  whenDone: (reply: string) => Stop | undefined,
): Promise<Stop | undefined> {
  const { status, body } = await askBuilder(crew, assignment);
  if (status === 'DONE') return whenDone(body);
  if (status === 'NEED_USER') {
    return {
      reason: 'need-user',
      message: `Codex needs the user:\n${frame('codex', clip(body, 6000))}`,
      goOn: ['run', '--answer', "the user's answer"],
    };
  }
  return void report(crew, recordObjection(crew.desk, body || 'Codex is blocked, and gave no reason.'));
}

export async function driveBuild(crew: Crew): Promise<Stop | undefined> {
  const { desk } = crew;
  const task = nextTask(desk.board.plan?.tasks ?? []);
  if (!task) return void report(crew, completeBuild(desk));
  return assign(crew, taskAssignment(task), () => void report(crew, completeTask(desk, keyOf(task.id))));
}

export async function drivePolish(crew: Crew): Promise<Stop | undefined> {
  const { desk } = crew;
  const { findings, feature } = desk.board;
  const open = unanswered(findings);
  if (open.length < findings.length && !open.some(isBlocking)) return void report(crew, completePolish(desk));
  const judged = feature.judged ?? workOf(desk.board).fingerprint;
  return assign(crew, polishAssignment(desk.board), (reply) => {
    const said = readAnswers(reply);
    // A reasoned refusal changes nothing either, and is for the reviewer to judge.
    const hasDeclinedAll = open.filter(isBlocking).every(({ id }) => said.get(id)?.startsWith('declined'));
    if (workOf(desk.board).fingerprint === judged && !hasDeclinedAll) return noProgress('the findings fixed');
    const answered = open.filter((finding) => isBlocking(finding) || said.has(finding.id));
    recordFixes(desk, new Map(answered.map(({ id }) => [id, said.get(id) ?? 'reported done, without a note'])));
    return void report(crew, completePolish(desk));
  });
}
