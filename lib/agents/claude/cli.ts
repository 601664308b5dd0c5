import * as v from 'valibot';
import { once } from '../../base/once.ts';
import { oneLine } from '../../base/text.ts';
import { asProgram, locate, type Program, runBriefly, versionOf } from '../../process/programs.ts';
import type { Access } from '../../safety/access.ts';
import { type Cli, type Diagnosis, diagnosis } from '../agent.ts';
import { foldClaudeLine } from './events.ts';
import { claudeInvocation } from './invocation.ts';
import { readClaudeSettings } from './settings.ts';

const REMEDY = 'Install Claude Code, or name it with CLAUDE_BIN. From inside Claude Code, use "run --as claude".';

/** With a real turn's arguments and an empty prompt, Claude Code checks them and stops short of any request. */
function diagnose(claude: Program, access: Access): Diagnosis[] {
  const settings = readClaudeSettings(access.root);
  const invocation = claudeInvocation(claude, settings, { access, schema: v.object({}), prompt: () => '' });
  const { env, args, files = {} } = invocation;
  const { stderr } = runBriefly({ ...invocation, args: args.map((word) => (word in files ? '{}' : word)) });
  const login = runBriefly({ ...invocation, args: [...claude.args, 'auth', 'status'] });
  const gateway = env.ANTHROPIC_BASE_URL?.replace(/\/\/[^/]*@/, '//') ?? 'default';
  const detail = `${versionOf(claude)} at ${claude.args.at(-1) ?? claude.file}; gateway ${gateway}, model ${env.ANTHROPIC_MODEL ?? settings.choices.model ?? 'default'}`;
  return [
    { name: 'claude', result: 'ok', detail },
    diagnosis(
      'claude launch',
      /input must be provided/i.test(stderr),
      "takes a real turn's arguments",
      `${oneLine(stderr, 300)} Update Claude Code.`,
    ),
    diagnosis(
      'claude sign-in',
      login.status === 0,
      'a login or key is there (not tried)',
      'Run "claude auth login".',
      'warn',
    ),
  ];
}

export function claudeCli(project: string): Cli {
  const chosen = process.env.CLAUDE_BIN || undefined;
  const program = once(() => asProgram(locate({ name: 'claude', chosen, project, remedy: REMEDY })));
  return {
    name: 'Claude',
    program,
    invocation: (turn, thread) => claudeInvocation(program(), readClaudeSettings(project), turn, thread),
    fold: foldClaudeLine,
    lostThread: /No conversation found/,
    isUsageCumulative: false,
    diagnose: (access) => diagnose(program(), access),
  };
}
