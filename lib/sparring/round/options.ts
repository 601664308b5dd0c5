import { existsSync } from 'node:fs';
import { hostTool } from '#cli/host';
import {
  allowOptions,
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
  required,
  several,
  text,
  type Values,
} from '#cli/options';
import type { State } from '#sparring/debate/state';

export const log = required('--log <file>', "The discussion's Markdown log", filePath);

export const project = optional(
  '--project <dir>',
  'The project that the partner reads (default: this folder)',
  filePath,
);

const message = {
  message: optional('[message]', 'The text itself, in quotes', text),
  messageFile: optional('--message-file <file>', 'The file that holds the text; - for stdin', inputFile),
};

export const partner = optional(
  '--partner <name>',
  'Who answers: codex or claude (default: codex, but claude inside Codex)',
  oneOf(['codex', 'claude']),
);

export const defaultPartner = (): State['partner'] => (hostTool() === 'codex' ? 'claude' : 'codex');

export const newLog = optional('--log <file>', 'The log (default: <project>/sparring/<date>-<topic>.md)', filePath);

export const settings = {
  project,
  partner,
  model: optional('--model <name>', "The partner's model (default: from its own settings)", modelName),
  effort: optional(
    '--effort <word>',
    "The partner's reasoning effort (default: from its own settings, else high)",
    effortName,
  ),
  replyLanguage: optional('--reply-language <name>', 'The language of the replies (default: English)', text),
  rounds: optional('--rounds <n>', 'The most rounds to hold; failed ones do not count (default: no limit)', count),
  useUserConfig: flag('--use-user-config', "Give Codex the user's own tools, which no sandbox covers"),
};

export const askOptions = {
  ...message,
  continue: flag('--continue', "Go on with the project's latest discussion"),
  log: newLog,
  topic: optional('--topic <text>', 'Start a discussion on this topic first', text),
  positionFile: optional('--position-file <file>', 'Your own view, sealed until the partner has answered', inputFile),
  position: optional('--position <text>', 'The same, as text in quotes', text),
  diff: flag('--diff', 'Attach the uncommitted work, new files included'),
  base: optional('--base <ref>', 'Attach everything since this branch left that one', text),
  commit: optional('--commit <ref>', 'Attach one commit, or a range A..B', text),
  attach: optional('--attach <file>', 'Attach a document; may be repeated', several(filePath)),
  ...settings,
  ...longTurnOptions,
};

export type MessageOptions = Values<typeof message>;
export type Settings = Values<typeof settings>;
export type AskOptions = Values<typeof askOptions>;

export const start = {
  topic: required('--topic <text>', 'What the discussion is about', text),
  log: newLog,
  ...settings,
};
export const SUMMARY = 'Summary';
const optionalLog = optional(log.syntax, log.help, filePath);

export const note = {
  log: optionalLog,
  continue: askOptions.continue,
  ...message,
  title: defaulted('--title <text>', "The section's heading", text, SUMMARY),
};
export const status = { log: optionalLog, project };
export const allow = { ...allowOptions(['secrets', 'read']), project };

const { model, effort, replyLanguage, rounds, timeout, idleTimeout } = askOptions;

/** What `defaults` can save. */
export const lasting = { model, effort, replyLanguage, rounds, timeout, idleTimeout };

/** A discussion keeps the settings that it began with, and a saved model or effort is Codex's. */
export function isDefaultUsed(key: string, values: Record<string, unknown>): boolean {
  if (key === 'timeout' || key === 'idleTimeout') return true;
  if (values.continue || existsSync(String(values.log ?? ''))) return false;
  return (key !== 'model' && key !== 'effort') || (values.partner ?? defaultPartner()) === 'codex';
}
