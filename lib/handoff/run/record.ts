import { appendFileSync } from 'node:fs';
import * as v from 'valibot';
import type { Reply } from '#agents/agent';
import { totalUsage } from '#agents/usage';
import { contained, inline } from '#base/markdown';
import { clip, firstLine, lines, oneLine, paragraphs, words } from '#base/text';
import { writeWhole } from '#base/write';
import { isTerminal, MAX_OUTPUT, type Report, tell } from '#cli/output';
import { briefText } from '#handoff/moves/brief';
import type { Feature } from '#handoff/protocol/feature';
import { ACTIVITY, RECORD } from '#handoff/protocol/files';
import { PHASES } from '#handoff/protocol/phases';
import { describeSpending } from '#handoff/protocol/spending';
import { signalAt } from '#handoff/protocol/state';
import { isFailure, type Stop } from '#handoff/protocol/stop';
import { commandLine, inFolder, scratchFile } from '#handoff/store/location';
import { isoTime, type RunActivity } from './activity.ts';
import type { Run } from './context.ts';
import { runOptions } from './options.ts';

/** An agent that reads our stderr pays for each line. */
const MAX_ANNOUNCEMENTS = 40;

export type Activity = 'Plan' | 'Challenge' | 'Build' | 'Check' | 'Review' | 'Polish';

export function announce(run: Run, line: string): void {
  if (isTerminal(2) || run.announced++ < MAX_ANNOUNCEMENTS) tell(clip(line, 120));
}

/** Announces a step, and notes it for `status`. */
export function begin(run: Run, doing: string, resetsAt?: number): void {
  announce(run, doing);
  const activity: RunActivity = {
    pid: process.pid,
    phase: run.session.state.phase,
    doing: oneLine(doing, 120),
    since: Date.now(),
    resets_at: resetsAt,
  };
  writeWhole(scratchFile(run.session.state.location, ACTIVITY), JSON.stringify(activity), { durable: false });
}

/** Adds a section to the run's Markdown record. */
export function addToRecord(
  { session }: Pick<Run, 'session'>,
  heading: string | undefined,
  ...texts: (string | undefined)[]
): void {
  const section = paragraphs(heading && `## ${inline(heading, 200)}`, ...texts.map((text) => text && contained(text)));
  appendFileSync(inFolder(session.state.location, RECORD), `${section}\n\n`);
}

/** Moves the warnings so far into the record and the run's report. */
export function noteWarnings(run: Run): void {
  for (const warning of run.session.warnings.splice(0)) {
    if (!run.warnings.has(warning)) addToRecord(run, undefined, `⚠ ${warning}`);
    run.warnings.add(warning);
  }
}

/** The feature's spending with one more turn counted. */
export function spending(
  { spent }: Feature,
  activity: Activity,
  began: number,
  { usage, cost }: Pick<Reply, 'usage' | 'cost'> = {},
): Pick<Feature, 'spent'> {
  const { turns = 0, seconds = 0, usage: earlier, cost: paid } = spent[activity] ?? {};
  const total = {
    turns: turns + 1,
    seconds: seconds + Math.round(performance.now() - began) / 1000,
    usage: totalUsage([earlier, usage]),
    cost: cost === undefined ? paid : cost + (paid ?? 0),
  };
  return { spent: { ...spent, [activity]: total } };
}

const MAX_WARNINGS = 20;

const USED_UP = words('file answer revise message challenge worktree leaveOut handoffDir in');

/** The options that the run was given, for the command that goes on with it, apart from those that it has used up. */
function carriedOptions({ options }: Run, { reason, goOn = ['run'] }: Stop): string[] {
  const lasting: Record<string, unknown> = { ...options, detach: Boolean(process.env.CLAUDE_CODEX_DETACHED) };
  const spent = reason === 'until' ? [...USED_UP, 'until'] : USED_UP;
  return Object.entries(goOn[0] === 'run' ? runOptions : {}).flatMap(([key, { syntax, schema }]) => {
    const [name = ''] = syntax.split(' ');
    const value = lasting[key];
    if (!name.startsWith('--') || spent.includes(key) || value === v.parse(schema, undefined) || goOn.includes(name))
      return [];
    return value === true ? [name] : String(value).startsWith('-') ? [`${name}=${value}`] : [name, String(value)];
  });
}

export function runReport(run: Run, stop: Stop, record: string): Report {
  const {
    session: { state },
    warnings: all,
  } = run;
  const { phase, location, feature } = state;
  const goOn = stop.goOn ?? ['run'];
  const command =
    stop.reason === 'done' || stop.reason === 'your-turn'
      ? null
      : commandLine(location, ...goOn, ...carriedOptions(run, stop));
  const { commit_hash = null, commit_message = '' } =
    phase === 'done' ? (signalAt(state, 'committed')?.fields ?? {}) : {};
  const warnings = [...all];
  const head = lines(
    stop.message,
    commit_hash !== null && `${String(commit_hash).slice(0, 12)} ${oneLine(firstLine(String(commit_message)))}`,
    ...warnings.slice(0, MAX_WARNINGS).map((warning) => `Warning: ${oneLine(warning)}`),
    warnings.length > MAX_WARNINGS && `${warnings.length - MAX_WARNINGS} more warnings are in the record.`,
    ...describeSpending(feature),
    `Record: ${record}`,
  );
  // Progress on stderr takes up to 5,000 characters of what the host shows.
  const brief = stop.reason === 'your-turn' ? briefText(state, MAX_OUTPUT - 5000 - head.length) : null;
  return {
    text: paragraphs(head, brief, command && `Next (phase ${phase}): ${command}`),
    failure: isFailure(stop) ? firstLine(stop.message) : undefined,
    data: {
      phase,
      actor: PHASES[phase].actor,
      stopped: stop.reason,
      message: stop.message,
      next: command,
      resets_at: isoTime(stop.resetsAt),
      commit_hash,
      spent: feature.spent,
      warnings,
      brief,
    },
  };
}
