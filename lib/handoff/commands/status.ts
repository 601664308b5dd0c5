import { existsSync } from 'node:fs';
import { toJson } from '../../base/files.ts';
import { lines, oneLine } from '../../base/text.ts';
import { isTerminal, type Report } from '../../cli/output.ts';
import { actionOf, nextLine } from '../moves/advice.ts';
import { ACTORS, NOTES, OBJECTION, type Phase, signalFile } from '../protocol/files.ts';
import { unanswered } from '../protocol/review/findings.ts';
import { type Board, readBoard } from '../protocol/state.ts';
import { pendingTasks } from '../protocol/tasks.ts';
import { findPlace, lockFile, type PlaceOptions } from '../store/location.ts';

const STEPS = ['Spec', 'Plan', 'Build', 'Review', 'Polish', 'Commit'];

const STEP_OF: Record<Phase, number> = {
  init: 0,
  'spec-issue': 0,
  'plan-ready': 2,
  'build-done': 3,
  'polish-done': 3,
  'review-fixes': 4,
  'review-passed': 5,
  done: 6,
};

function factsOf(board: Board, running: boolean) {
  const { phase, plan, signals, entries, problems, findings, lapsed, place } = board;
  const tasks = plan?.tasks ?? [];
  return {
    phase,
    actor: ACTORS[phase],
    ...(phase === 'init' && { message: 'No feature is planned yet.' }),
    action: problems.length > 0 ? 'Mend the files that "problems" names; no step builds on them.' : actionOf(board),
    signal_files: [
      ...signals.map(({ stage }) => signalFile(stage)),
      ...[NOTES, OBJECTION].filter((name) => entries.has(name)),
    ],
    problems,
    feature: plan?.feature ? oneLine(plan.feature, 300) : null,
    spec_file: plan?.spec_file ? oneLine(plan.spec_file, 300) : null,
    tasks: { total: tasks.length, completed: tasks.length - pendingTasks(tasks).length },
    findings: { total: findings.length, unanswered: unanswered(findings).length },
    pass_lapsed: lapsed !== undefined,
    running,
    handoff_dir: place.folder,
  };
}

function progressView(
  board: Board,
  { feature, tasks, findings, action, problems, running }: ReturnType<typeof factsOf>,
): string {
  const current = STEP_OF[board.phase];
  const markOf = (name: string, index: number) => {
    if (name === 'Review' && board.phase === 'review-fixes') return '✗';
    return index < current ? '✓' : index === current ? '▶' : '·';
  };
  return lines(
    feature ?? 'No feature is planned',
    STEPS.map((name, index) => `${markOf(name, index)} ${name}`).join('  '),
    tasks.total > 0 && `Tasks: ${tasks.completed} of ${tasks.total} done`,
    findings.total > 0 && `Findings: ${findings.unanswered} of ${findings.total} unanswered`,
    ...problems.map((problem) => `Problem: ${problem}`),
    running ? 'A command is at work here.' : `${action}\n${nextLine(board)}`,
  );
}

// Git and the lock are looked at only when they matter, which keeps the usual call near the runtime's own start-up.
export async function status(options: PlaceOptions & { plain: boolean }): Promise<Report> {
  const place = findPlace(options);
  const running =
    existsSync(lockFile(place)) && (await (await import('../../process/lock-holder.ts')).isWorking(lockFile(place)));
  const read = readBoard(place);
  const board = read.phase === 'review-passed' ? (await import('../store/load.ts')).withLapse(read) : read;
  const data = factsOf(board, running);
  return {
    text: options.plain ? data.phase : isTerminal(1) ? progressView(board, data) : toJson(data).trimEnd(),
    data,
  };
}
