import { defaultsCommand } from '#cli/defaults';
import { commandsWith, main } from '#cli/main';
import { codexBin, installOptions, maxWait } from '#cli/options';
import * as options from '#sparring/round/options';
import { askOptions, log, partner, project } from '#sparring/round/options';

const command = commandsWith({});
const setup = () => import('#sparring/commands/setup');
const background = () => import('#sparring/commands/background');
const existing = () => import('#sparring/commands/existing');
const start = () => import('#sparring/commands/start');
const status = () => import('#sparring/commands/status');

await main({
  name: 'sparring',
  routine: {
    start: 'topic log project partner model effort replyLanguage rounds',
    ask: `topic log continue project partner model effort replyLanguage rounds message messageFile position positionFile
      diff base commit attach timeout idleTimeout detach maxWait dryRun`,
    wait: 'log maxWait',
    cancel: 'log',
    note: 'log message messageFile title',
    status: 'log project',
    doctor: 'project partner',
  },
  commands: [
    command(
      'ask',
      'Hold one round: send a message to a read-only Codex or Claude, and check its reply',
      background,
      askOptions,
      '"Is the cache safe?"',
      '--continue "And with two writers?"',
      '--topic "Cache design" --message-file question.md --position-file view.md',
      '--log sparring/cache.md --message-file answer.md --diff --detach',
    ),
    command('status', "Show a discussion, or list the project's", status, options.status),
    command('note', 'Close the log with a summary, or add a section; spends nothing', existing, options.note),
    command('doctor', 'Check the partner and its sandbox; spends nothing', setup, { project, partner, codexBin }),
    command(
      'start',
      'Begin a discussion and its log; spends nothing',
      start,
      options.start,
      '--topic "Cache" --effort high',
    ),
    command('wait', 'Wait for the running round, and print what ask would have', existing, { log, maxWait }),
    command('cancel', 'Stop the running round; its thread is kept', existing, { log }),
    command('allow', "Record the user's consent for this project, or list them", setup, options.allow),
    defaultsCommand('sparring', options.lasting, options.isDefaultUsed),
    command('install', 'Copy this skill to where Claude Code and Codex look for it', setup, installOptions),
    command('uninstall', 'Remove what install put there', setup, { project: installOptions.project }),
  ],
});
