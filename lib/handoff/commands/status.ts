import { existsSync } from 'node:fs';
import { toJson } from '#base/files';
import { duration, grouped, lines, oneLine, paragraphs } from '#base/text';
import { isTerminal, type Report } from '#cli/output';
import { actionOf, nextLine } from '#handoff/moves/advice';
import { type Location, NOTES, OBJECTION, signalFile } from '#handoff/protocol/files';
import { PHASES } from '#handoff/protocol/phases';
import { unanswered } from '#handoff/protocol/review/findings';
import { costOf, dollars, tokensOf } from '#handoff/protocol/spending';
import type { FeatureState } from '#handoff/protocol/state';
import { pendingTasks } from '#handoff/protocol/tasks';
import { isoTime, lastRun, localTime } from '#handoff/run/activity';
import { lookAt } from '#handoff/store/folder';
import { commandLine, findLocation, type LocationOptions, lockFile, requireOwnFolder } from '#handoff/store/location';
import { dropCommands, mergeCommand, worktreeFeatures } from './worktrees.ts';

const STEPS = ['Spec', 'Plan', 'Build', 'Review', 'Polish', 'Commit'];

const STEP_OF = { plan: 0, build: 2, review: 3, polish: 4, commit: 5, nothing: 6 };

/** Who holds the lock. It is looked at only if there is one, which keeps the usual call near the runtime's own start-up. */
async function workerAt(location: Location): Promise<{ pid?: number | undefined } | undefined> {
  if (!existsSync(lockFile(location))) return undefined;
  const { isWorking, readHolder } = await import('#process/lock-holder');
  return (await isWorking(lockFile(location))) ? { pid: readHolder(lockFile(location))?.owner?.pid } : undefined;
}

/** What a run is doing, or why the last one stopped, if the feature has not moved on since. */
function runFacts({ location, phase }: FeatureState, worker: Awaited<ReturnType<typeof workerAt>>) {
  const { activity, report } = lastRun(location);
  if (activity && worker?.pid === activity.pid) {
    const seconds = Math.round((Date.now() - activity.since) / 1000);
    return { doing: activity.doing, seconds, resets_at: isoTime(activity.resets_at) };
  }
  if (worker || phase === 'done') return null;
  if (report) {
    const { stopped, message, next, resets_at } = report.data;
    return report.data.phase === phase && next ? { stopped, message, next, resets_at } : null;
  }
  if (activity?.phase !== phase) return null;
  const message = `The run was killed during: ${activity.doing}`;
  return { stopped: 'killed', message, next: commandLine(location, 'run'), resets_at: isoTime(activity.resets_at) };
}

function describeRun(run: NonNullable<ReturnType<typeof runFacts>>): string {
  if (run.doing !== undefined) return `${run.doing} · for ${duration(run.seconds)}`;
  return lines(run.message, run.resets_at && `It can go on from ${localTime(run.resets_at)}.`);
}

async function factsOf(state: FeatureState) {
  const worker = await workerAt(state.location);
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
    running: worker !== undefined,
    run: runFacts(state, worker),
    tokens: tokensOf(state.feature),
    cost_usd: costOf(state.feature) ?? null,
    handoff_dir: location.folder,
  };
}

function progressView(
  state: FeatureState,
  {
    feature,
    tasks,
    findings,
    action,
    problems,
    running,
    run,
    tokens,
    cost_usd: cost,
  }: Awaited<ReturnType<typeof factsOf>>,
): string {
  const current = STEP_OF[PHASES[state.phase].due];
  const markOf = (name: string, index: number) => {
    if (name === 'Review' && state.phase === 'review-fixes') return '✗';
    return index < current ? '✓' : index === current ? '▶' : '·';
  };
  return lines(
    feature ?? oneLine(state.feature.request ?? 'No feature is planned', 100),
    STEPS.map((name, index) => `${markOf(name, index)} ${name}`).join('  '),
    tasks.total > 0 && `Tasks: ${tasks.completed} of ${tasks.total} done`,
    findings.total > 0 && `Findings: ${findings.unanswered} of ${findings.total} unanswered`,
    ...problems.map((problem) => `Problem: ${problem}`),
    tokens > 0 && `So far: ${grouped(tokens)} tokens${cost ? `; Claude reports ${dollars(cost)}` : ''}`,
    run ? describeRun(run) : running ? 'A command is at work here.' : `${action}\n${nextLine(state)}`,
    run?.next && `Next: ${run.next}`,
    !run &&
      !running &&
      state.phase === 'init' &&
      `Or from here: ${commandLine(state.location, 'run', 'what to build')}`,
  );
}

async function worktreeFacts(location: Required<Location>) {
  const { worktree } = location;
  const facts = existsSync(worktree.checkout) ? await factsOf(await lookAt(location)) : undefined;
  const { phase = 'done', running = false, run = null, tokens = null, cost_usd = null } = facts ?? {};
  return {
    name: worktree.name,
    branch: worktree.branch,
    folder: facts ? worktree.checkout : null,
    phase,
    running,
    run,
    tokens,
    cost_usd,
    go_on: facts ? (run?.next ?? commandLine(location, running ? 'wait' : 'run')) : null,
    merge: phase === 'done' ? mergeCommand(worktree) : null,
    drop: running ? [] : dropCommands(worktree),
  };
}

const worktreeView = ({ branch, phase, run, go_on, merge, drop }: Awaited<ReturnType<typeof worktreeFacts>>) =>
  lines(
    `${branch} · ${phase}`,
    run && `  ${oneLine(describeRun(run), 300)}`,
    go_on && `  Go on: ${go_on}`,
    merge && `  Merge: ${merge}`,
    ...drop.map((command, index) => `  ${index === 0 ? 'Drop:' : 'then:'}  ${command}`),
  );

export async function status(options: LocationOptions & { plain: boolean }): Promise<Report> {
  const location = findLocation(options);
  if (location.worktree) requireOwnFolder(location);
  const state = await lookAt(location);
  const facts = await factsOf(state);
  const others = location.worktree || options.plain ? [] : await worktreeFeatures(location);
  const worktrees = await Promise.all(others.map(worktreeFacts));
  const data = { ...facts, ...(worktrees.length > 0 && { worktrees }) };
  const view = () => paragraphs(progressView(state, facts), ...worktrees.map(worktreeView));
  return { text: options.plain ? data.phase : isTerminal(1) ? view() : toJson(data).trimEnd(), data };
}
