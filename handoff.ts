import { defaultsCommand } from '#cli/defaults';
import { commandsWith, main } from '#cli/main';
import { codexBin, installOptions, maxWait } from '#cli/options';
import * as options from '#handoff/commands/options';
import { checkTimeout, handoffDir, inWorktree, lastingOptions, runOptions } from '#handoff/run/options';

const command = commandsWith({ handoffDir, in: inWorktree });
const manual = () => import('#handoff/commands/manual');
const setup = () => import('#handoff/commands/setup');
const background = () => import('#handoff/commands/background');
const status = () => import('#handoff/commands/status');
const next = () => import('#handoff/commands/next');

await main({
  name: 'handoff',
  defaultCommand: 'status',
  routine: {
    status: 'handoffDir in plain',
    next: 'handoffDir in as',
    run: `handoffDir in request as until answer maxReviews maxChecks maxSpecIssues reviewer codexModel codexEffort claudeModel
      claudeEffort checkTimeout timeout idleTimeout detach maxWait dryRun
      file revise challenge message worktree maxTokens waitForQuota`,
    wait: 'handoffDir in maxWait',
    cancel: 'handoffDir in',
    plan: 'handoffDir in file',
    task: 'handoffDir in id',
    built: 'handoffDir in notes',
    object: 'handoffDir in file',
    review: 'handoffDir in verdict file checkTimeout',
    fixed: 'handoffDir in id note',
    polished: 'handoffDir in',
    commit: 'handoffDir in message checkTimeout',
    check: 'handoffDir in checkTimeout',
    jump: 'handoffDir in to request base',
    init: 'handoffDir in',
    doctor: 'handoffDir in',
  },
  commands: [
    command('run', 'Drive both agents to a commit', background, runOptions, '"Add a --quiet flag"'),
    command('status', 'Say whose turn it is (the default)', status, options.status),
    command(
      'allow',
      "Record the user's consent for this project, or list them",
      setup,
      options.allow,
      'check "npm test"',
    ),
    command('undo', "Drop the unfinished feature: take back the build's changes, and keep the user's", manual),
    command('doctor', 'Check Codex, Claude Code and git; spends nothing', setup, { codexBin }),
    command('next', 'Print all that the caller needs for its turn', next, options.next),
    command('wait', 'Wait for a detached run, and print what it would have', background, { maxWait }),
    command('cancel', 'Stop the run; finished tasks are kept', background),
    command('plan', 'Claude: record the plan, or revise it', manual, options.plan),
    command('task', 'Codex: mark a task completed', manual, options.task),
    command('built', 'Codex: hand the finished build to the reviewer', manual, options.built),
    command('object', 'Codex: object to the spec', manual, options.object),
    command('review', 'Claude: give the verdict', manual, options.review, 'fixes --file review.json'),
    command('fixed', 'Codex: answer a finding', manual, options.fixed, 'P0-1 --note "Checks the length first"'),
    command('waive', 'The user: overrule a finding', manual, options.waive, 'P1-2 --note "Not in this change"'),
    command('polished', 'Codex: hand the fixes to the reviewer', manual),
    command('commit', 'Commit the reviewed change and its spec', manual, options.commit),
    command('check', "Run the project's check, and record the result", manual, { checkTimeout }),
    command(
      'jump',
      'Skip ahead, because the user asked to',
      manual,
      options.jump,
      'build "Rename it"',
      'review --base main',
    ),
    command('reset', "Archive the feature's signals; touches no code", manual),
    command('init', 'Make specs/ and handoff/ here', setup, options.init),
    defaultsCommand('handoff', lastingOptions),
    command('install', 'Copy this skill to where Claude Code and Codex look for it', setup, installOptions),
    command('uninstall', 'Remove what install put there', setup, { project: installOptions.project }),
  ],
});
