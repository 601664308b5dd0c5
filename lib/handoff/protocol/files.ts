/** The signals in protocol order. Each is the file `<stage>.json`. */
export const STAGES = [
  'plan-ready',
  'build-done',
  'review-fixes',
  'polish-done',
  'review-passed',
  'committed',
] as const;

export type Stage = (typeof STAGES)[number];

export const signalFile = (stage: Stage) => `${stage}.json`;

export const NOTES = 'review-notes.md';
export const OBJECTION = 'spec-issue.md';
export const FEATURE = '.feature.json';
export const JOURNAL = '.journal.json';
export const RECORD = 'run.md';

/** The files that say where a feature stands. */
export const OWN_FILES = [...STAGES.map(signalFile), NOTES, OBJECTION, FEATURE, JOURNAL];

/** Whether a name in the handoff folder is of the script's making. */
export const isScriptFile = (name: string) =>
  OWN_FILES.includes(name) || /^(\.gitignore|\.lock.*|run\.md|(\.run|history|drafts)(\/.*)?)$|\.tmp-\w+$/.test(name);

/** Scratch files of a run: the latest turn's raw output, and the report that `wait` replays. */
export const EVENTS = 'events.jsonl';
export const STDERR = 'stderr.txt';
/** Warnings that no command has printed yet. */
export const UNTOLD = 'untold.txt';
export const RESULT = 'result.json';
/** What the run is doing now. */
export const ACTIVITY = 'activity.json';

export interface Location {
  project: string;
  /** The handoff folder. */
  folder: string;
  /** What a printed command needs in order to find the same folder. */
  flags: string[];
  /** Set if the project lies in a worktree that `run --worktree` made. */
  worktree?: Worktree;
}

export interface Worktree {
  name: string;
  branch: string;
  /** The main checkout. */
  main: string;
  /** Our folder for the feature, which outlasts the checkout in it. */
  home: string;
  checkout: string;
  request: string;
}

export interface Entry {
  modified: number;
  text: string;
  /** Why the file could not be read. */
  problem?: string;
}
