import * as v from 'valibot';
import {
  count,
  defaulted,
  effortName,
  filePath,
  flag,
  inputFile,
  longTurnOptions,
  modelName,
  oneOf,
  optional,
  seconds,
  text,
  type Values,
} from '#cli/options';
import { MILESTONES } from '#handoff/protocol/phases';

export const handoffDir = optional('--handoff-dir <dir>', 'The handoff folder (default: found from here)', filePath);

export const inWorktree = optional(
  '--in <name>',
  'Work on the feature in this worktree; see status',
  v.pipe(text, v.regex(/^[a-z\d][a-z\d-]*$/, 'must be a name that status lists')),
);

/** A manual command has to end within the host's ten minutes. */
export const checkTimeout = defaulted(
  '--check-timeout <seconds>',
  'Stop the check after this long; 0 for no limit',
  seconds,
  '540',
);

export const leaveOut = flag('--leave-out', 'Go on without the files that the change seems to need');

const cap = (name: string, what: string) => defaulted(`--max-${name} <n>`, `Stop after this many ${what}`, count, '3');

/** What `defaults` can save. */
export const lastingOptions = {
  maxReviews: cap('reviews', 'reviews'),
  maxChecks: cap('checks', 'failed checks'),
  maxSpecIssues: cap('spec-issues', 'objections to the spec'),
  maxTokens: optional('--max-tokens <n>', 'Stop between turns once the feature has used this many tokens', count),
  waitForQuota: flag('--wait-for-quota', 'At a usage limit, sleep until it ends, then go on'),
  reviewer: defaulted(
    '--reviewer <name>',
    'Who reviews: claude, codex or both',
    oneOf(['claude', 'codex', 'both']),
    'claude',
  ),
  codexModel: optional('--codex-model <name>', "The builder's model (default: from config.toml)", modelName),
  codexEffort: optional('--codex-effort <word>', "The builder's effort", effortName),
  claudeModel: optional(
    '--claude-model <name>',
    "The planner's and reviewer's model (default: from settings.json)",
    modelName,
  ),
  claudeEffort: optional('--claude-effort <word>', "The planner's and reviewer's effort", effortName),
  checkTimeout,
  timeout: longTurnOptions.timeout,
  idleTimeout: longTurnOptions.idleTimeout,
};

export const runOptions = {
  request: optional('[request]', 'The feature to build; without it, the run goes on', text),
  file: optional('--file <file>', 'The request as a file, such as an issue or a plan; - for stdin', inputFile),
  as: optional('--as <tool>', "claude: drive only Codex's phases, and return with Claude's brief", oneOf(['claude'])),
  until: optional('--until <phase>', `Stop on reaching ${MILESTONES.join(', ')}`, oneOf(MILESTONES)),
  answer: optional('--answer <text>', 'The answer to the question that stopped the run', text),
  revise: optional('--revise <text>', 'Change the feature: spec and tasks are revised, finished work is kept', text),
  challenge: flag('--challenge', 'Have Codex criticise the spec once before the build'),
  message: optional('-m, --message <text>', "The commit message (default: the reviewer's)", text),
  worktree: flag('--worktree', 'Build on a new branch in a linked worktree, and leave this checkout alone'),
  ...lastingOptions,
  leaveOut,
  ...longTurnOptions,
  handoffDir,
  in: inWorktree,
};

export type RunOptions = Values<typeof runOptions>;
