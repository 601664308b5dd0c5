import { frame, paragraphs } from '#base/text';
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
}

/** The run gave up, as opposed to having reached a point where it is someone else's turn. */
export const isFailure = ({ reason }: Stop) =>
  ['incomplete', 'cap', 'no-progress', 'check-fails', 'failed'].includes(reason);

export const capped = (count: number, what: string, option: string, detail?: string): Stop => ({
  reason: 'cap',
  message: paragraphs(`Stopped after ${count} ${what}. The user should look at why before more is spent.`, detail),
  goOn: ['run', option, String(count + 1)],
});

export const noProgress = (what: string, detail?: string): Stop => ({
  reason: 'no-progress',
  message: paragraphs(`Stopped: Codex reported ${what}, but changed nothing.`, detail),
});

export const describeCheck = ({ command, passed, output }: NonNullable<Feature['check']>) =>
  passed ? `The check passed: ${command}` : `The check failed: ${command}\n${frame('check-output', output)}`;

export const describeHook = ({ hook, output }: { hook: string; output: string }) =>
  `The ${hook} hook failed:\n${frame('hook-output', output)}`;
