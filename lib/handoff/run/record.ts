import { appendFileSync } from 'node:fs';
import { describeUsage, totalUsage, type Usage } from '../../agents/usage.ts';
import { contained, inline } from '../../base/markdown.ts';
import { clip, counted, duration, paragraphs } from '../../base/text.ts';
import { isTerminal, showProgress, tell } from '../../cli/output.ts';
import { type Outcome, warningsOf } from '../commands/transition.ts';
import type { Feature } from '../protocol/feature.ts';
import { RECORD } from '../protocol/files.ts';
import { inFolder } from '../store/location.ts';
import type { Crew } from './context.ts';

/** An agent that reads our stderr pays for each line. */
const MAX_ANNOUNCEMENTS = 40;

export type Activity = 'Plan' | 'Build' | 'Check' | 'Review' | 'Polish';

export function announce(crew: Crew, line: string): void {
  if (isTerminal(2) || crew.announced++ < MAX_ANNOUNCEMENTS) tell(clip(line, 120));
}

export const progressOf = (title: string) => (activity: string, seconds: number) =>
  showProgress(`  ${title} · ${duration(seconds)} · ${activity}`);

/** Adds a section to the run's Markdown record. */
export function record({ desk }: Crew, heading: string | undefined, ...texts: (string | undefined)[]): void {
  const section = paragraphs(heading && `## ${inline(heading, 200)}`, ...texts.map((text) => text && contained(text)));
  appendFileSync(inFolder(desk.board.place, RECORD), `${section}\n\n`);
}

export function report(crew: Crew, outcome: Outcome): void {
  announce(crew, `  ${outcome.summary}`);
  record(crew, undefined, `→ ${outcome.summary}`);
  crew.desk.warnings.push(...warningsOf(outcome));
  noteWarnings(crew);
}

/** Moves the warnings so far into the record and the run's report. */
export function noteWarnings(crew: Crew): void {
  for (const warning of crew.desk.warnings.splice(0)) {
    if (!crew.warnings.has(warning)) record(crew, undefined, `⚠ ${warning}`);
    crew.warnings.add(warning);
  }
}

/** Counts a turn in memory. It is saved with the transition that the turn leads to, so a crash counts none twice. */
export function account({ spent }: Feature, activity: Activity, began: number, usage?: Usage): void {
  const { turns = 0, seconds = 0, usage: earlier } = spent[activity] ?? {};
  spent[activity] = {
    turns: turns + 1,
    seconds: seconds + Math.round(performance.now() - began) / 1000,
    usage: totalUsage([earlier, usage]),
  };
}

export const describeSpending = ({ spent }: Feature) =>
  Object.entries(spent).map(([activity, { turns, seconds, usage }]) =>
    activity === 'Check'
      ? `Check: ${counted(turns, 'run')} · ${duration(seconds)}`
      : `${activity}: ${counted(turns, 'turn')} · ${duration(seconds)} · ${describeUsage(usage)}`,
  );
