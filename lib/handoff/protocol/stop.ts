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

export const capped = (count: number, what: string, option: string): Stop => ({
  reason: 'cap',
  message: `Stopped after ${count} ${what}. The user should look at why before more is spent.`,
  goOn: ['run', option, String(count + 1)],
});

export const noProgress = (what: string): Stop => ({
  reason: 'no-progress',
  message: `Stopped: Codex reported ${what}, but changed nothing.`,
});
