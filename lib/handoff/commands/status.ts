import { existsSync } from 'node:fs';
import { toJson } from '#base/files';
import { lines, oneLine } from '#base/text';
import { isTerminal, type Report } from '#cli/output';
import { actionOf, nextLine } from '#handoff/moves/advice';
import { NOTES, OBJECTION, signalFile } from '#handoff/protocol/files';
import { PHASES } from '#handoff/protocol/phases';
import { unanswered } from '#handoff/protocol/review/findings';
import type { FeatureState } from '#handoff/protocol/state';
import { pendingTasks } from '#handoff/protocol/tasks';
import { lookAt } from '#handoff/store/folder';
import { findLocation, type LocationOptions, lockFile } from '#handoff/store/location';

const STEPS = ['Spec', 'Plan', 'Build', 'Review', 'Polish', 'Commit'];

const STEP_OF = { plan: 0, build: 2, review: 3, polish: 4, commit: 5, nothing: 6 };

function factsOf(state: FeatureState, running: boolean) {
  const { phase, plan, signals, entries, problems, findings, changedSincePass, location } = state;
  const tasks = plan?.tasks ?? [];
  return {
    phase,
    actor: PHASES[phase].actor,
    ...(phase === 'init' && { message: 'No feature is planned yet.' }),
    action: problems.length > 0 ? 'Correct the files that "problems" names; no step builds on them.' : actionOf(state),
    signal_files: [
      ...signals.map(({ stage }) => signalFile(stage)),
      ...[NOTES, OBJECTION].filter((name) => entries.has(name)),
    ],
    problems,
    feature: plan?.feature ? oneLine(plan.feature, 300) : null,
    spec_file: plan?.spec_file ? oneLine(plan.spec_file, 300) : null,
    tasks: { total: tasks.length, completed: tasks.length - pendingTasks(tasks).length },
    findings: { total: findings.length, unanswered: unanswered(findings).length },
    pass_lapsed: changedSincePass !== undefined,
    running,
    handoff_dir: location.folder,
  };
}

function progressView(
  state: FeatureState,
  { feature, tasks, findings, action, problems, running }: ReturnType<typeof factsOf>,
): string {
  const current = STEP_OF[PHASES[state.phase].due];
  const markOf = (name: string, index: number) => {
    if (name === 'Review' && state.phase === 'review-fixes') return '✗';
    return index < current ? '✓' : index === current ? '▶' : '·';
  };
  return lines(
    feature ?? 'No feature is planned',
    STEPS.map((name, index) => `${markOf(name, index)} ${name}`).join('  '),
    tasks.total > 0 && `Tasks: ${tasks.completed} of ${tasks.total} done`,
    findings.total > 0 && `Findings: ${findings.unanswered} of ${findings.total} unanswered`,
    ...problems.map((problem) => `Problem: ${problem}`),
    running ? 'A command is at work here.' : `${action}\n${nextLine(state)}`,
  );
}

// The lock is looked at only if there is one, which keeps the usual call near the runtime's own start-up.
export async function status(options: LocationOptions & { plain: boolean }): Promise<Report> {
  const location = findLocation(options);
  const running =
    existsSync(lockFile(location)) && (await (await import('#process/lock-holder')).isWorking(lockFile(location)));
  const state = await lookAt(location);
  const data = factsOf(state, running);
  return {
    text: options.plain ? data.phase : isTerminal(1) ? progressView(state, data) : toJson(data).trimEnd(),
    data,
  };
}
