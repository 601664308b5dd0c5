import { command, main } from './lib/cli/main.ts';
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

await main({
  name: 'sparring',
  commands: [
    command({
      name: 'start',
      summary: 'Begin a discussion and its log; spends nothing',
      examples: ['--topic "Cache design" --effort high'],
      options: { topic: required('--topic <text>', 'What the discussion is about', text), log: newLog, ...settings },
      run: async (options) => (await import('./lib/sparring/commands/start.ts')).start(options),
    }),
    command({
      name: 'ask',
      summary: 'Hold one round: send a message to a read-only Codex, and check its reply',
      examples: [
        '--topic "Cache design" --message-file question.md --position-file view.md',
        '--log sparring/cache.md --message-file answer.md --diff --detach',
      ],
      options: askOptions,
      run: async (options) =>
        options.detach && !options.dryRun
          ? (await import('./lib/sparring/commands/detach.ts')).askDetached(options)
          : (await import('./lib/sparring/commands/ask.ts')).ask(options),
    }),
    command({
      name: 'wait',
      summary: 'Wait for the running round, and print what ask would have',
      examples: ['--log sparring/cache.md'],
      options: { log, maxWait },
      run: async (options) => (await import('./lib/sparring/commands/wait.ts')).wait(options),
    }),
    command({
      name: 'cancel',
      summary: 'Stop the running round; its thread is kept',
      options: { log },
      run: async (options) => (await import('./lib/sparring/commands/wait.ts')).cancel(options),
    }),
    command({
      name: 'note',
      summary: 'Add a section, with the points, rounds and tokens so far; spends nothing',
      examples: ['--log sparring/cache.md --message-file summary.md'],
      options: { log, messageFile, title: defaulted('--title <text>', "The section's heading", text, 'Summary') },
      run: async (options) => (await import('./lib/sparring/commands/note.ts')).note(options),
    }),
    command({
      name: 'status',
      summary: "Show a discussion, or list the project's",
      options: { log: optional(log.syntax, log.help, filePath), project },
      run: async (options) => (await import('./lib/sparring/commands/status.ts')).status(options),
    }),
    command({
      name: 'allow',
      summary: "Record the user's consent for this project, or list the consents",
      examples: ['secrets'],
      options: {
        what: optional('[what]', 'secrets: Codex may read the matches that cannot be hidden', oneOf(['secrets'])),
        project,
        revoke,
        codexBin,
      },
      run: async (options) => (await import('./lib/sparring/commands/setup.ts')).allow(options),
    }),
    command({
      name: 'doctor',
      summary: 'Check Codex and its sandbox; spends nothing',
      options: { project, codexBin },
      run: async (options) => (await import('./lib/sparring/commands/setup.ts')).doctor(options),
    }),
    command({
      name: 'install',
      summary: 'Copy this skill to where Claude Code looks for it',
      options: installOptions,
      run: async (options) => (await import('./lib/setup/install.ts')).install('sparring', ['claude'], options),
    }),
  ],
});
