import {
  count,
  defaulted,
  effortName,
  filePath,
  flag,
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

/** A manual command has to end within the host's ten minutes. */
export const checkTimeout = defaulted(
  '--check-timeout <seconds>',
  'Stop the check after this long; 0 for no limit',
  seconds,
  '540',
);

export const leaveOut = flag('--leave-out', 'Go on without the files that the change seems to need');

const cap = (name: string, what: string) => defaulted(`--max-${name} <n>`, `Stop after this many ${what}`, count, '3');

export const runOptions = {
  request: optional('[request]', 'The feature to build; without it, the run goes on', text),
  as: optional('--as <tool>', "claude: drive only Codex's phases, and return with Claude's brief", oneOf(['claude'])),
  until: optional('--until <phase>', `Stop on reaching ${MILESTONES.join(', ')}`, oneOf(MILESTONES)),
  answer: optional('--answer <text>', "The user's answer to what Codex asked", text),
  maxReviews: cap('reviews', 'reviews'),
  maxChecks: cap('checks', 'failed checks'),
  maxSpecIssues: cap('spec-issues', 'objections to the spec'),
  codexModel: optional('--codex-model <name>', "The builder's model (default: from config.toml)", modelName),
  codexEffort: optional('--codex-effort <word>', "The builder's effort", effortName),
  claudeModel: optional(
    '--claude-model <name>',
    "The planner's and reviewer's model (default: from settings.json)",
    modelName,
  ),
  claudeEffort: optional('--claude-effort <word>', "The planner's and reviewer's effort", effortName),
  checkTimeout,
  leaveOut,
  ...longTurnOptions,
  handoffDir,
};

export type RunOptions = Values<typeof runOptions>;
