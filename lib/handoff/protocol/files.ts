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

export const ACTORS = {
  init: 'claude',
  'plan-ready': 'codex',
  'spec-issue': 'claude',
  'build-done': 'claude',
  'review-fixes': 'codex',
  'polish-done': 'claude',
  'review-passed': 'either',
  done: 'none',
} as const;

export type Phase = keyof typeof ACTORS;

/** The phases that a feature passes through on its way, in order. */
export const MILESTONES = ['plan-ready', 'build-done', 'review-fixes', 'polish-done', 'review-passed', 'done'] as const;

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
