import { mkdirSync } from 'node:fs';
import { isWindows, storePath } from '#base/paths';
import { oneLine } from '#base/text';
import { type Invocation, type Program, pathVariable, trustedPath } from '#process/programs';
import type { Access } from './access.ts';
import { asOverrides, profileSettings } from './profile.ts';
import { withoutSecrets } from './secrets/env.ts';

/** Codex merges a profile of the same name from its system-wide config, so ours has a name that nobody would choose. */
export const PROFILE = 'claude_codex_skills';

/** A command in Codex's sandbox, with no model involved. */
export function sandboxed(
  codex: Program,
  access: Access,
  command: Invocation,
  settings = {},
  flags: string[] = [],
): Invocation {
  // `codex sandbox` has no --ignore-user-config, so it gets an empty home. On Windows the real one holds its set-up.
  const home = isWindows ? undefined : storePath('sandbox-home');
  if (home) mkdirSync(home, { recursive: true });
  const overrides = asOverrides({ ...settings, ...profileSettings(PROFILE, access) });
  const args = [
    'sandbox',
    ...flags,
    '-P',
    PROFILE,
    '-C',
    command.cwd,
    ...overrides,
    '--',
    command.file,
    ...command.args,
  ];
  const env = { ...withoutSecrets(), ...trustedPath(access.root), ...(home && { CODEX_HOME: home }) };
  return { file: codex.file, args: [...codex.args, ...args], cwd: command.cwd, env };
}

/** What the user's own Codex config lets through to commands, as patterns of names, and what it sets. */
export interface VariablePolicy {
  inherit?: string | undefined;
  exclude: string[];
  includeOnly: string[];
  set: Record<string, string>;
}

/** The settings that give a sandboxed command `variables`, under the user's own policy. */
export function variableSettings({ inherit, exclude, includeOnly, set }: VariablePolicy, variables: NodeJS.ProcessEnv) {
  // A top-level bash whose stdin is a socket takes itself for an ssh session, and runs ~/.bashrc.
  const ours = { SHLVL: '1', ...variables };
  return {
    'shell_environment_policy.inherit': inherit,
    'shell_environment_policy.ignore_default_excludes': false,
    'shell_environment_policy.exclude': [...new Set(exclude)],
    // This list is applied last, and would drop what we set.
    'shell_environment_policy.include_only':
      includeOnly.length > 0 ? [...includeOnly, ...Object.keys(ours)] : undefined,
    // Inside the sandbox, the project's own programs, such as an active virtualenv's, are wanted.
    'shell_environment_policy.set': { [pathVariable()]: process.env.PATH, ...set, ...ours },
  };
}

const SANDBOX_ERROR = /^(bwrap:|sandbox-exec:|.{0,200}(sandbox helper failed|windows sandbox|CreateProcessAsUser)).*/im;

/** The line in which the sandbox says that it did not start. */
export function sandboxErrorIn(output: string): string | undefined {
  const line = output.slice(0, 4000).match(SANDBOX_ERROR)?.[0];
  return line && oneLine(line, 200);
}

export const sandboxDidNotStart = (cause: string) =>
  `Codex's sandbox cannot start (${cause}). On Linux it needs user namespaces: on Ubuntu 24.04, install bubblewrap and load the bwrap-userns-restrict AppArmor profile; a container must be started with them allowed.`;
