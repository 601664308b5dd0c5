import { appendFileSync } from 'node:fs';
import * as v from 'valibot';
import { describeUsage, totalUsage, type Usage } from '#agents/usage';
import { contained, inline } from '#base/markdown';
import { clip, counted, duration, lines, oneLine, paragraphs } from '#base/text';
import { isTerminal, MAX_OUTPUT, type Report, tell } from '#cli/output';
import { briefText } from '#handoff/moves/brief';
import type { Feature } from '#handoff/protocol/feature';
import { RECORD } from '#handoff/protocol/files';
import { PHASES } from '#handoff/protocol/phases';
import { signalAt } from '#handoff/protocol/state';
import { isFailure, type Stop } from '#handoff/protocol/stop';
import { commandLine, inFolder } from '#handoff/store/location';
import type { Run } from './context.ts';
import { runOptions } from './options.ts';

/** An agent that reads our stderr pays for each line. */
const MAX_ANNOUNCEMENTS = 40;

export type Activity = 'Plan' | 'Build' | 'Check' | 'Review' | 'Polish';

export function announce(run: Run, line: string): void {
  if (isTerminal(2) || run.announced++ < MAX_ANNOUNCEMENTS) tell(clip(line, 120));
}

/** Adds a section to the run's Markdown record. */
export function addToRecord({ session }: Run, heading: string | undefined, ...texts: (string | undefined)[]): void {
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
export function spending({ spent }: Feature, activity: Activity, began: number, usage?: Usage): Pick<Feature, 'spent'> {
  const { turns = 0, seconds = 0, usage: earlier } = spent[activity] ?? {};
  const total = {
    turns: turns + 1,
    seconds: seconds + Math.round(performance.now() - began) / 1000,
    usage: totalUsage([earlier, usage]),
  };
  return { spent: { ...spent, [activity]: total } };
}

export const describeSpending = ({ spent }: Feature) =>
  Object.entries(spent).map(([activity, { turns, seconds, usage }]) =>
    activity === 'Check'
      ? `Check: ${counted(turns, 'run')} · ${duration(seconds)}`
      : `${activity}: ${counted(turns, 'turn')} · ${duration(seconds)} · ${describeUsage(usage)}`,
  );

const MAX_WARNINGS = 20;

/** The options that the run was given, for the command that goes on with it, apart from those that it has used up. */
function carriedOptions({ options, answer }: Run, { reason, goOn = ['run'] }: Stop): string[] {
  const lasting: Record<string, unknown> = {
    ...options,
    detach: Boolean(process.env.CLAUDE_CODEX_DETACHED),
    answer,
    leaveOut: false,
    handoffDir: undefined,
    ...(reason === 'until' && { until: undefined }),
  };
  return Object.entries(goOn[0] === 'run' ? runOptions : {}).flatMap(([key, { syntax, schema }]) => {
    const [name = ''] = syntax.split(' ');
    const value = lasting[key];
    if (!name.startsWith('--') || value === v.parse(schema, undefined) || goOn.includes(name)) return [];
    return value === true ? [name] : String(value).startsWith('-') ? [`${name}=${value}`] : [name, String(value)];
  });
}

export function runReport(run: Run, stop: Stop): Report {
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
    commit_hash !== null &&
      `${String(commit_hash).slice(0, 12)} ${oneLine(String(commit_message).split('\n')[0] ?? '')}`,
    ...warnings.slice(0, MAX_WARNINGS).map((warning) => `Warning: ${oneLine(warning)}`),
    warnings.length > MAX_WARNINGS && `${warnings.length - MAX_WARNINGS} more warnings are in the record.`,
    ...describeSpending(feature),
    `Record: ${inFolder(location, RECORD)}`,
  );
  // Progress on stderr takes up to 5,000 characters of what the host shows.
  const brief = stop.reason === 'your-turn' ? briefText(state, MAX_OUTPUT - 5000 - head.length) : null;
  return {
    text: paragraphs(head, brief, command && `Next (phase ${phase}): ${command}`),
    failure: isFailure(stop) ? stop.message.split('\n')[0] : undefined,
    data: {
      phase,
      actor: PHASES[phase].actor,
      stopped: stop.reason,
      message: stop.message,
      next: command,
      commit_hash,
      spent: feature.spent,
      warnings,
      brief,
    },
  };
}
