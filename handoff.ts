import { commandsWith, main } from './lib/cli/main.ts';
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

const command = commandsWith({ handoffDir });
const manual = () => import('./lib/handoff/commands/manual.ts');
const setup = () => import('./lib/handoff/commands/setup.ts');
const background = () => import('./lib/handoff/commands/background.ts');

const plain = flag('-p, --plain', 'Print the phase alone');
const as = optional('--as <tool>', 'claude or codex (default: from the environment)', oneOf(['claude', 'codex']));
const notes = optional('--notes <text>', 'For the record; the reviewer does not see them', text);
const message = optional('-m, --message <text>', 'The message (default: from the spec and tasks)', text);
const claudeMd = flag('--claude-md', "Add the architect's rules to the project's CLAUDE.md");
const review = {
  verdict: required('<verdict>', 'pass or fixes', oneOf(['pass', 'fixes'])),
  file: optional('--file <file>', 'JSON {verdict, findings: [{severity, desc}]}, or notes; - for stdin', inputFile),
  checkTimeout,
};
const fixed = {
  id: required('<id>', "The finding's id", text),
  note: required('--note <text>', 'What you changed, or why you did not', text),
};
const jump = {
  to: required('<to>', 'build or review', oneOf(['build', 'review'])),
  request: optional('[request]', 'What to build', text),
  base: optional('--base <ref>', 'Review everything since this branch left that one', text),
  include: optional('--include <file>', 'Take in a file that would be left out; may be repeated', several(filePath)),
};
const allow = {
  what: optional('[what]', 'check, network, secrets or unsaved', oneOf(['check', 'network', 'secrets', 'unsaved'])),
  command: optional('[...command]', "The check's command line", several(text)),
  unconfined: flag('--unconfined', 'Let "run" run the check outside the sandbox'),
  revoke,
  codexBin,
};

await main({
  name: 'handoff',
  defaultCommand: 'status',
  commands: [
    command('status', 'Say whose turn it is (the default)', () => import('./lib/handoff/commands/status.ts'), {
      plain,
    }),
    command('next', 'Print all that the caller needs for its turn', () => import('./lib/handoff/commands/next.ts'), {
      as,
    }),
    command(
      'run',
      'Drive both agents to a commit',
      background,
      runOptions,
      '"Add a --quiet flag"',
      '--as claude --detach',
    ),
    command('wait', 'Wait for a detached run, and print what it would have', background, { maxWait }),
    command('cancel', 'Stop the run; finished tasks are kept', background),
    command('plan', 'Claude: record the plan, or revise it', manual, { file: file('JSON: feature, spec_file, tasks') }),
    command('task', 'Codex: mark a task completed', manual, { id: required('<id>', "The task's id", text) }),
    command('built', 'Codex: hand the finished build to the reviewer', manual, { notes }),
    command('object', 'Codex: object to the spec', manual, { file: file('What is wrong with the spec') }),
    command('review', 'Claude: give the verdict', manual, review, 'fixes --file review.json'),
    command('fixed', 'Codex: answer a finding', manual, fixed, 'P0-1 --note "Checks the length first"'),
    command('polished', 'Codex: hand the fixes to the reviewer', manual),
    command('commit', 'Commit the reviewed change and its spec', manual, { message, leaveOut, checkTimeout }),
    command('check', "Run the project's check, and record the result", manual, { checkTimeout }),
    command('jump', 'Skip ahead, because the user asked to', manual, jump, 'build "Rename it"', 'review --base main'),
    command('undo', "Drop the unfinished feature: take back the build's changes, and keep the user's", manual),
    command('reset', "Archive the feature's signals; touches no code", manual),
    command('init', 'Make specs/ and handoff/ here', setup, { claudeMd }),
    command('allow', "Record the user's consent for this project, or list them", setup, allow, 'check "npm test"'),
    command('doctor', 'Check Codex, Claude Code and git; spends nothing', setup, { codexBin }),
    command('install', 'Copy this skill to where Claude Code and Codex look for it', setup, installOptions),
  ],
});
