import { clip, frame, lines, paragraphs } from '#base/text';
import type { Feature } from './feature.ts';

/** Why a run ends, and how to go on. */
export interface Stop {
  reason:
    | 'done'
    | 'until'
    | 'your-turn'
    | 'need-user'
    | 'mixed-files'
    | 'incomplete'
    | 'cap'
    | 'no-progress'
    | 'check-fails'
    | 'failed';
  message: string;
  /** The words of the command that goes on, if it is not simply the same run again. */
  goOn?: string[];
  /** When a usage limit ends, in milliseconds since 1970. */
  resetsAt?: number | undefined;
}

/** The run gave up, as opposed to having reached a point where it is someone else's turn. */
export const isFailure = ({ reason }: Stop) =>
  ['incomplete', 'cap', 'no-progress', 'check-fails', 'failed'].includes(reason);

export const capped = (count: number, what: string, option: string, detail?: string): Stop => ({
  reason: 'cap',
  message: paragraphs(`Stopped after ${count} ${what}. Look at why before more is spent.`, detail),
  goOn: ['run', option, String(count + 1)],
});

export const noProgress = (what: string, detail?: string): Stop => ({
  reason: 'no-progress',
  message: paragraphs(`Stopped: Codex reported ${what}, but changed nothing.`, detail),
});

export function asked({ from, text }: NonNullable<Feature['question']>): Stop {
  const name = from === 'planner' ? 'Claude' : 'Codex';
  return {
    reason: 'need-user',
    message: `${name} has a question:\n${frame(name.toLowerCase(), clip(text, 6000))}`,
    goOn: ['run', '--answer', "the user's answer"],
  };
}

export const describeCheck = ({ command, passed, output, failures, log }: NonNullable<Feature['check']>) =>
  passed
    ? `The check passed: ${command}`
    : lines(
        `The check failed: ${command}`,
        failures && frame('earlier-failures', failures),
        frame('check-output', output),
        log && `Its whole output is in ${log}`,
      );

export const describeHook = ({ hook, output }: { hook: string; output: string }) =>
  `The ${hook} hook failed:\n${frame('hook-output', output)}`;
