import { asProgram, type Invocation, locate, type Program, trustedPath } from '../../process/programs.ts';
import type { ClaudeSettings } from './settings.ts';

export const findClaude = (project: string): Program =>
  asProgram(
    locate({
      name: 'claude',
      chosen: process.env.CLAUDE_BIN || undefined,
      project,
      remedy: 'Install Claude Code, or name it with CLAUDE_BIN. From inside Claude Code, use "run --as claude".',
    }),
  );

export interface ClaudeSetup {
  claude: Program;
  settings: ClaudeSettings;
  project: string;
  role: 'planner' | 'reviewer';
  /** Holds the user's choices and every deny rule. A key helper may contain a secret, so it stays out of argv. */
  settingsFile: string;
  schema: object;
  model?: string | undefined;
  effort?: string | undefined;
}

// `--safe-mode` switches off hooks, MCP servers and CLAUDE.md; `--restricted` the user's allow rules, and any file
// outside the project. `--bare` would do both, but never uses a subscription login.
const CONFINED = ['--safe-mode', '--restricted', '--strict-mcp-config', '--permission-mode', 'dontAsk'];

const TOOLS = {
  reviewer: ['--tools', 'Read,Grep,Glob'],
  // Only an Edit rule grants a Write.
  planner: ['--tools', 'Read,Grep,Glob,Write,Edit', '--allowedTools', 'Edit(/specs/**)'],
};

export function claudeInvocation({
  claude,
  settings,
  project,
  role,
  settingsFile,
  schema,
  model,
  effort,
}: ClaudeSetup): Invocation {
  const args = [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'],
    ...CONFINED,
    ...TOOLS[role],
    ...['--settings', settingsFile, '--json-schema', JSON.stringify(schema)],
    ...(model ? ['--model', model] : []),
    ...(effort ? ['--effort', effort] : []),
  ];
  // Without the last variable, an `@path` in a diff or a request would pull that file into the prompt.
  const env = { ...process.env, ...trustedPath(project), ...settings.env, CLAUDE_CODE_DISABLE_ATTACHMENTS: '1' };
  return { file: claude.file, args: [...claude.args, ...args], cwd: project, env };
}
