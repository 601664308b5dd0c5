import { command, main } from './lib/cli/main.ts';
import {
  codexBin,
  filePath,
  flag,
  inputFile,
  installOptions,
  maxWait,
  oneOf,
  optional,
  required,
  revoke,
  several,
  text,
} from './lib/cli/options.ts';
import { checkTimeout, file, handoffDir, leaveOut, runOptions } from './lib/handoff/run/options.ts';

await main({
  name: 'handoff',
  defaultCommand: 'status',
  commands: [
    command({
      name: 'status',
      summary: 'Say which phase it is and whose turn (the default command)',
      examples: ['--plain'],
      options: { plain: flag('-p, --plain', 'Print the phase alone'), handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/status.ts')).status(options),
    }),
    command({
      name: 'next',
      summary: 'Print everything that the caller needs for its turn',
      options: {
        as: optional('--as <tool>', 'claude or codex (default: from the environment)', oneOf(['claude', 'codex'])),
        handoffDir,
      },
      run: async (options) => (await import('./lib/handoff/commands/next.ts')).next(options),
    }),
    command({
      name: 'run',
      summary: 'Drive both agents until the feature is committed',
      examples: ['"Add a --quiet flag"', '--as claude --detach'],
      options: runOptions,
      run: async (options) =>
        options.detach && !options.dryRun
          ? (await import('./lib/handoff/commands/wait.ts')).runInBackground(options)
          : (await import('./lib/handoff/commands/run.ts')).run(options),
    }),
    command({
      name: 'wait',
      summary: 'Wait for a detached run, and print what it would have',
      options: { maxWait, handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/wait.ts')).wait(options),
    }),
    command({
      name: 'cancel',
      summary: 'Stop the run; finished tasks are kept',
      options: { handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/wait.ts')).cancel(options),
    }),
    command({
      name: 'plan',
      summary: 'Claude: record the plan, or revise it',
      examples: ['--file plan.json'],
      options: { file: file('JSON with feature, spec_file and tasks'), handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).plan(options),
    }),
    command({
      name: 'task',
      summary: 'Codex: mark a task completed',
      options: { id: required('<id>', "The task's id", text), handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).task(options),
    }),
    command({
      name: 'built',
      summary: 'Codex: hand the finished build to the reviewer',
      options: {
        notes: optional('--notes <text>', 'For the record; the reviewer does not see them', text),
        handoffDir,
      },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).built(options),
    }),
    command({
      name: 'object',
      summary: 'Codex: object to the spec',
      options: { file: file('What is wrong with the spec'), handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).object(options),
    }),
    command({
      name: 'review',
      summary: 'Claude: give the verdict',
      examples: ['fixes --file review.json'],
      options: {
        verdict: required('<verdict>', 'pass or fixes', oneOf(['pass', 'fixes'])),
        file: optional(
          '--file <file>',
          'JSON {verdict, findings: [{severity, desc}]}, or notes with bullets under P0, P1 and P2; - for stdin',
          inputFile,
        ),
        checkTimeout,
        handoffDir,
      },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).review(options),
    }),
    command({
      name: 'fixed',
      summary: 'Codex: answer a finding',
      examples: ['P0-1 --note "Checks the length first"'],
      options: {
        id: required('<id>', "The finding's id", text),
        note: required('--note <text>', 'What you changed, or why you did not', text),
        handoffDir,
      },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).fixed(options),
    }),
    command({
      name: 'polished',
      summary: 'Codex: hand the fixes to the reviewer',
      options: { handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).polished(options),
    }),
    command({
      name: 'commit',
      summary: 'Commit the reviewed change and its spec',
      options: {
        message: optional('-m, --message <text>', 'The message (default: from the spec and tasks)', text),
        leaveOut,
        checkTimeout,
        handoffDir,
      },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).commit(options),
    }),
    command({
      name: 'check',
      summary: "Run the project's check, and record the result",
      options: { checkTimeout, handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).check(options),
    }),
    command({
      name: 'jump',
      summary: 'Skip ahead, because the user asked to',
      examples: ['build "Rename the config key"', 'review --base main'],
      options: {
        to: required('<to>', 'build or review', oneOf(['build', 'review'])),
        request: optional('[request]', 'What to build', text),
        base: optional('--base <ref>', 'Review everything since this branch left that one', text),
        include: optional(
          '--include <file>',
          'Take in a file that would be left out; may be repeated',
          several(filePath),
        ),
        handoffDir,
      },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).jump(options),
    }),
    command({
      name: 'undo',
      summary: "Drop the unfinished feature: take back the build's changes, and keep the user's",
      options: { handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).undo(options),
    }),
    command({
      name: 'reset',
      summary: "Archive the feature's signals; touches no code",
      options: { handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/manual.ts')).reset(options),
    }),
    command({
      name: 'init',
      summary: 'Make specs/ and handoff/ here',
      options: { claudeMd: flag('--claude-md', "Add the architect's rules to the project's CLAUDE.md"), handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/setup.ts')).init(options),
    }),
    command({
      name: 'allow',
      summary: "Record the user's consent for this project, or list the consents",
      examples: ['check "npm test"', 'network --revoke'],
      options: {
        what: optional(
          '[what]',
          'check, network, secrets or unsaved',
          oneOf(['check', 'network', 'secrets', 'unsaved']),
        ),
        command: optional('[...command]', "The check's command line", several(text)),
        unconfined: flag('--unconfined', 'Let "run" run the check outside the sandbox'),
        revoke,
        codexBin,
        handoffDir,
      },
      run: async (options) => (await import('./lib/handoff/commands/setup.ts')).allow(options),
    }),
    command({
      name: 'doctor',
      summary: 'Check Codex, Claude Code and git; spends nothing',
      options: { codexBin, handoffDir },
      run: async (options) => (await import('./lib/handoff/commands/doctor.ts')).doctor(options),
    }),
    command({
      name: 'install',
      summary: 'Copy this skill to where Claude Code and Codex look for it',
      options: installOptions,
      run: async (options) =>
        (await import('./lib/setup/install.ts')).install('codex-claude-handoff', ['claude', 'codex'], options),
    }),
  ],
});
