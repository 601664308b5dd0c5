import { commandsWith, main } from './lib/cli/main.ts';
import {
  codexBin,
  defaulted,
  filePath,
  installOptions,
  maxWait,
  oneOf,
  optional,
  required,
  revoke,
  text,
} from './lib/cli/options.ts';
import { askOptions, log, messageFile, newLog, project, settings } from './lib/sparring/round/options.ts';

const command = commandsWith({});
const setup = () => import('./lib/sparring/commands/setup.ts');
const background = () => import('./lib/sparring/commands/background.ts');
const existing = () => import('./lib/sparring/commands/existing.ts');

const start = { topic: required('--topic <text>', 'What the discussion is about', text), log: newLog, ...settings };
const note = { log, messageFile, title: defaulted('--title <text>', "The section's heading", text, 'Summary') };
const status = { log: optional(log.syntax, log.help, filePath), project };
const what = optional('[what]', 'secrets: Codex may read the matches that cannot be hidden', oneOf(['secrets']));

await main({
  name: 'sparring',
  commands: [
    command(
      'start',
      'Begin a discussion and its log; spends nothing',
      () => import('./lib/sparring/commands/start.ts'),
      start,
      '--topic "Cache" --effort high',
    ),
    command(
      'ask',
      'Hold one round: send a message to a read-only Codex, and check its reply',
      background,
      askOptions,
      '--topic "Cache design" --message-file question.md --position-file view.md',
      '--log sparring/cache.md --message-file answer.md --diff --detach',
    ),
    command('wait', 'Wait for the running round, and print what ask would have', existing, { log, maxWait }),
    command('cancel', 'Stop the running round; its thread is kept', existing, { log }),
    command('note', 'Add a section, with the points, rounds and tokens so far; spends nothing', existing, note),
    command(
      'status',
      "Show a discussion, or list the project's",
      () => import('./lib/sparring/commands/status.ts'),
      status,
    ),
    command('allow', "Record the user's consent for this project, or list them", setup, {
      what,
      project,
      revoke,
      codexBin,
    }),
    command('doctor', 'Check Codex and its sandbox; spends nothing', setup, { project, codexBin }),
    command('install', 'Copy this skill to where Claude Code looks for it', setup, installOptions),
  ],
});
