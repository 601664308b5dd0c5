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
  optional,
  required,
  several,
  text,
  type Values,
} from '#cli/options';

export const log = required('--log <file>', "The discussion's Markdown log", filePath);

export const project = optional('--project <dir>', 'The project that Codex reads (default: this folder)', filePath);

export const messageFile = required('--message-file <file>', 'The file that holds the text; - for stdin', inputFile);

export const newLog = optional('--log <file>', 'The log (default: <project>/sparring/<date>-<topic>.md)', filePath);

export const settings = {
  project,
  model: optional('--model <name>', "Codex's model (default: from config.toml)", modelName),
  effort: optional('--effort <word>', "Codex's reasoning effort (default: from config.toml)", effortName),
  replyLanguage: optional('--reply-language <name>', 'The language of the replies (default: English)', text),
  rounds: optional('--rounds <n>', 'The most rounds to hold; failed ones do not count (default: no limit)', count),
  useUserConfig: flag('--use-user-config', "Give Codex the user's own tools, which no sandbox covers"),
};

export const askOptions = {
  log: newLog,
  messageFile,
  topic: optional('--topic <text>', 'Start a discussion on this topic first', text),
  positionFile: optional('--position-file <file>', "Claude's own view, sealed until Codex has answered", inputFile),
  diff: flag('--diff', 'Attach the uncommitted work, new files included'),
  base: optional('--base <ref>', 'Attach everything since this branch left that one', text),
  attach: optional('--attach <file>', 'Attach a document; may be repeated', several(filePath)),
  ...settings,
  ...longTurnOptions,
};

export type Settings = Values<typeof settings>;
export type AskOptions = Values<typeof askOptions>;

export const start = {
  topic: required('--topic <text>', 'What the discussion is about', text),
  log: newLog,
  ...settings,
};
export const note = { log, messageFile, title: defaulted('--title <text>', "The section's heading", text, 'Summary') };
export const status = { log: optional(log.syntax, log.help, filePath), project };
export const allow = { ...allowOptions(['secrets', 'read']), project };
