import path from 'node:path';
import * as v from 'valibot';
import { type Cli, type Diagnosis, diagnosis, type Turn } from '#agents/agent';
import { attempt, UserError } from '#base/errors';
import { toJson } from '#base/files';
import { once } from '#base/once';
import { isWithin, relativeTo, storePath } from '#base/paths';
import { oneLine } from '#base/text';
import {
  asProgram,
  type Invocation,
  locate,
  type Program,
  runBriefly,
  trustedPath,
  versionOf,
} from '#process/programs';
import type { Access } from '#safety/access';
import { foldClaudeLine } from './events.ts';
import { type ClaudeSettings, denyRule, isKeyDeclined, readClaudeSettings } from './settings.ts';

// `--safe-mode` switches off hooks, MCP servers and CLAUDE.md; `--restricted` the user's allow rules, and any file
// outside the project. `--bare` would do both, but never uses a subscription login.
const CONFINED = ['--safe-mode', '--restricted', '--strict-mcp-config', '--permission-mode', 'dontAsk'];

/** Only an Edit rule grants a Write. */
function toolsFor({ root, writable }: Access): string[] {
  const rules = writable?.folders.map((folder) => `Edit(/${path.posix.join(relativeTo(root, folder), '**')})`);
  return rules ? ['--tools', 'Read,Grep,Glob,Write,Edit', '--allowedTools', ...rules] : ['--tools', 'Read,Grep,Glob'];
}

/** One turn of `claude -p`, as data. It gets no shell, so its own permission rules are all the confinement it needs. */
export function claudeInvocation(
  claude: Program,
  settings: ClaudeSettings,
  turn: Turn<unknown>,
  thread?: string,
): Invocation {
  const { access, output, model, effort } = turn;
  if (turn.userTools) throw new UserError('Only Codex can be given tools that no sandbox covers.');
  // Its tools cannot leave the project anyway.
  const hidden = access.hidden.filter((file) => isWithin(access.root, file));
  const deny = [
    ...settings.deny,
    ...hidden.map((file) => denyRule('Read', file)),
    ...[...hidden, ...(access.writable?.except ?? [])].map((file) => denyRule('Edit', file)),
  ];
  // A key helper may contain a secret, so the settings stay out of argv.
  const settingsFile = storePath('claude', `${process.pid}.json`);
  const args = [
    ...['-p', '--output-format', 'stream-json', '--verbose'],
    ...(thread ? ['--resume', thread] : turn.thread ? [] : ['--no-session-persistence']),
    ...CONFINED,
    ...toolsFor(access),
    // An administrator can make Claude Code ignore the rules in a settings file, but not these.
    ...(deny.length > 0 ? ['--disallowedTools', ...deny] : []),
    ...['--settings', settingsFile],
    ...(output ? ['--json-schema', JSON.stringify(output.jsonSchema)] : []),
    ...(model ? ['--model', model] : []),
    ...(effort ? ['--effort', effort] : []),
  ];
  // Without the last variable, an `@path` in a diff or a request would pull that file into the prompt.
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    ...trustedPath(access.root),
    ...settings.env,
    CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
  };
  if (env.ANTHROPIC_API_KEY && isKeyDeclined(env.ANTHROPIC_API_KEY)) delete env.ANTHROPIC_API_KEY;
  const files = { [settingsFile]: toJson({ ...settings.choices, permissions: { deny } }) };
  return { file: claude.file, args: [...claude.args, ...args], cwd: access.root, env, files };
}

const LoginSchema = v.object({ apiKeySource: v.nullish(v.string()), subscriptionType: v.nullish(v.string()) });

const REMEDY =
  'Install Claude Code, or name it with CLAUDE_BIN. For a handoff from inside Claude Code, use "run --as claude".';

/** With a real turn's arguments and an empty prompt, Claude Code checks them and stops short of any request. */
function diagnose(claude: Program, access: Access): Diagnosis[] {
  const settings = readClaudeSettings(access.root);
  const output = { schema: v.object({}), jsonSchema: { type: 'object' } };
  const invocation = claudeInvocation(claude, settings, { access, output, prompt: () => '' });
  const { env, args, files = {} } = invocation;
  const { stderr } = runBriefly({ ...invocation, args: args.map((word) => (word in files ? '{}' : word)) });
  const login = runBriefly({ ...invocation, args: [...claude.args, 'auth', 'status'] });
  const account = attempt(() => v.parse(LoginSchema, JSON.parse(login.stdout)));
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
      `${account?.apiKeySource ? `the key in ${account.apiKeySource}` : account?.subscriptionType ? `the ${account.subscriptionType} subscription` : 'a login'} is used (not tried)`,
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
    rateLimitWaits: [],
    diagnose: (access) => diagnose(program(), access),
  };
}
