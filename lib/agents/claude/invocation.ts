import path from 'node:path';
import { toJsonSchema } from '@valibot/to-json-schema';
import { toJson } from '../../base/documents.ts';
import { UserError } from '../../base/errors.ts';
import { isWithin, relativeTo, storePath } from '../../base/paths.ts';
import { type Invocation, type Program, trustedPath } from '../../process/programs.ts';
import type { Access } from '../../safety/access.ts';
import type { Turn } from '../agent.ts';
import { type ClaudeSettings, denyRule } from './settings.ts';

// `--safe-mode` switches off hooks, MCP servers and CLAUDE.md; `--restricted` the user's allow rules, and any file
// outside the project. `--bare` would do both, but never uses a subscription login.
const CONFINED = ['--safe-mode', '--restricted', '--strict-mcp-config', '--permission-mode', 'dontAsk'];

/** Only an Edit rule grants a Write. */
const toolsFor = ({ root, writable }: Access) =>
  writable
    ? [
        '--tools',
        'Read,Grep,Glob,Write,Edit',
        '--allowedTools',
        `Edit(/${path.posix.join(relativeTo(root, writable.folder), '**')})`,
      ]
    : ['--tools', 'Read,Grep,Glob'];

/** One turn of `claude -p`, as data. It gets no shell, so its own permission rules are all the confinement it needs. */
export function claudeInvocation(
  claude: Program,
  settings: ClaudeSettings,
  turn: Turn<unknown>,
  thread?: string,
): Invocation {
  const { access, schema, model, effort } = turn;
  if (turn.userTools) throw new UserError("Headless Claude cannot be given the user's own tools.");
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
    ...['--settings', settingsFile],
    ...(schema ? ['--json-schema', JSON.stringify(toJsonSchema(schema))] : []),
    ...(model ? ['--model', model] : []),
    ...(effort ? ['--effort', effort] : []),
  ];
  // Without the last variable, an `@path` in a diff or a request would pull that file into the prompt.
  const env = { ...process.env, ...trustedPath(access.root), ...settings.env, CLAUDE_CODE_DISABLE_ATTACHMENTS: '1' };
  const files = { [settingsFile]: toJson({ ...settings.choices, permissions: { deny } }) };
  return { file: claude.file, args: [...claude.args, ...args], cwd: access.root, env, files };
}
