import { appendFileSync } from 'node:fs';
import { describeUsage, totalUsage, type Usage } from '../../agents/usage.ts';
import { contained, inline } from '../../base/markdown.ts';
import { clip, counted, duration, paragraphs } from '../../base/text.ts';
import { isTerminal, tell } from '../../cli/output.ts';
import type { Feature } from '../protocol/feature.ts';
import { RECORD } from '../protocol/files.ts';
import { inFolder } from '../store/location.ts';
import type { Run } from './context.ts';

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
