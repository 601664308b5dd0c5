import path from 'node:path';
import type { Turn } from '#agents/agent';
import { UserError } from '#base/errors';
import { readIfThere } from '#base/files';
import { codexHome, storePath } from '#base/paths';
import { type Invocation, type Program, trustedPath } from '#process/programs';
import { canHide } from '#safety/access';
import { asOverrides, profileSettings } from '#safety/profile';
import { PROFILE, variableSettings } from '#safety/sandbox';
import { assignmentsIn, isSecretVariable, withoutSecrets } from '#safety/secrets/env';
import {
  type CodexConfig,
  carriedOver,
  providerName,
  providerOf,
  systemConfigs,
  variablePolicy,
  windowsSandbox,
} from './config.ts';

const SAFETY = {
  approval_policy: 'never',
  // A login shell, or a snapshot of one, brings back the keys that the user's profile exports.
  allow_login_shell: false,
  'features.shell_snapshot': false,
};

const ISOLATION = {
  web_search: 'disabled',
  'agents.enabled': false,
  'features.apps': false,
  'features.plugins': false,
  'features.hooks': false,
  notify: [],
};

/** These only make the request smaller. */
const TRIMMING = {
  // The environment context lists the same permissions again.
  include_permissions_instructions: false,
  'skills.include_instructions': false,
  'tools.experimental_request_user_input.enabled': false,
  'features.goals': false,
  'features.image_generation': false,
  'features.sleep_tool': false,
};

/** Offline, Codex would retry for ever, and spend five seconds on its metrics after each turn. */
const PROMPTNESS = { 'features.unbounded_connection_retries': false, 'otel.metrics_exporter': 'none' };

/** In its complaints, Codex writes `*` for the name of a provider. */
const isAtOrUnder = (key: string, parent: string) =>
  key === parent || key.startsWith(`${parent}.`) || key.replace(/^(model_providers\.).+(\.\w+)$/, '$1*$2') === parent;

/** Whether a turn may go on without a key that Codex has rejected. Codex ignores stray provider keys in its own file. */
export const isDroppable = (rejected: string) =>
  /^model_providers\..+\./.test(rejected) ||
  (Object.keys({ ...TRIMMING, ...PROMPTNESS, include_environment_context: false }).some((key) =>
    isAtOrUnder(key, rejected),
  ) &&
    !Object.keys({ ...SAFETY, ...ISOLATION }).some((key) => isAtOrUnder(key, rejected)));

/** Codex gets its provider's key; its commands get no secret at all. */
function environmentFor(config: CodexConfig, { access, userTools }: Turn<unknown>, carried: Record<string, string>) {
  const provider = providerOf(config);
  const providerVariables = [provider?.env_key ?? [], Object.values(provider?.env_http_headers ?? {})].flat();
  // The user's tools, a token helper and the AWS credential chain may each read any variable.
  const needsAll = userTools || provider?.auth !== undefined || providerName(config).includes('bedrock');
  const isNeeded = (name: string) =>
    providerVariables.includes(name) ||
    /^(CODEX_|OPENAI_)|_PROXY$/i.test(name) ||
    (needsAll && !/^(ANTHROPIC_|CLAUDE_CODE_)/.test(name));
  const env = { ...withoutSecrets(isNeeded), ...trustedPath(access.root), ...carried };
  // Codex loads this file into its own environment.
  const ownFile = readIfThere(path.join(codexHome(), '.env'));
  const secret = [...Object.entries(env), ...assignmentsIn(ownFile)].filter(([name, value]) =>
    isSecretVariable(name, value),
  );
  const policy = variablePolicy();
  const exclude = [...policy.exclude, ...providerVariables, ...secret.map(([name]) => name)];
  return { env, policy: variableSettings({ ...policy, exclude }, access.env) };
}

/** OpenAI's structured output wants every key required and no other allowed. An optional one may be null. */
function strictly(_: string, node: unknown): unknown {
  const { properties, required = [] } = (node ?? {}) as { properties?: Record<string, object>; required?: string[] };
  if (!properties) return node;
  const all = Object.entries(properties).map(([key, schema]) => [
    key,
    required.includes(key) ? schema : { anyOf: [schema, { type: 'null' }] },
  ]);
  return {
    ...(node as object),
    properties: Object.fromEntries(all),
    required: Object.keys(properties),
    additionalProperties: false,
  };
}

/** One `codex exec` turn, as data. Nothing persists over a resume, so every turn states everything. */
export function codexInvocation(
  codex: Program,
  config: CodexConfig,
  turn: Turn<unknown>,
  thread?: string,
  dropped: string[] = [],
): Invocation {
  const { access, userTools, output } = turn;
  const { root, writable, sandbox } = access;
  const isProven = sandbox !== undefined && canHide(sandbox);
  if (!sandbox) throw new UserError('Codex runs commands, and cannot take a turn without a sandbox.');
  if (writable && !writable.folders.includes(root))
    throw new UserError('Codex can be given a whole project to write, but not a part of one.');
  const schemaText = output && JSON.stringify(output.jsonSchema, strictly);
  const schemaFile = storePath('schemas', `${process.pid}.json`);
  const carried = userTools ? { settings: {}, env: {} } : carriedOver(config);
  const { env, policy } = environmentFor(config, turn, carried.env);
  const model = turn.model || config.model;
  const servers = systemConfigs().flatMap((layer) => Object.keys(layer.mcp_servers ?? {}));
  const settings = {
    ...SAFETY,
    ...policy,
    ...PROMPTNESS,
    ...(!userTools && { ...ISOLATION, ...TRIMMING }),
    ...carried.settings,
    model_reasoning_effort: turn.effort || config.model_reasoning_effort,
    'windows.sandbox': windowsSandbox(),
    mcp_servers:
      userTools || servers.length === 0
        ? undefined
        : Object.fromEntries(servers.map((name) => [name, { enabled: false }])),
    // That block would list every path of the profile again on each turn. Our own rules say the same once.
    include_environment_context: isProven ? false : undefined,
    ...(isProven
      ? { default_permissions: PROFILE, ...profileSettings(PROFILE, access) }
      : { 'sandbox_workspace_write.network_access': writable && access.network === true }),
  };
  // `--cd` and `--sandbox` are refused after `resume`, and Codex 0.154 loses a `-c` that comes before it.
  const args = [
    ...['exec', '--cd', root],
    ...(isProven ? [] : ['--sandbox', writable ? 'workspace-write' : 'read-only']),
    ...(thread ? ['resume', thread] : []),
    ...['--json', '--skip-git-repo-check', '--ignore-rules'],
    ...(userTools ? [] : ['--ignore-user-config']),
    ...asOverrides(settings, (key) => dropped.some((rejected) => isAtOrUnder(key, rejected))),
    ...(schemaText ? ['--output-schema', schemaFile] : []),
    ...(model ? ['-m', model] : []),
    '-',
  ];
  return {
    file: codex.file,
    args: [...codex.args, ...args],
    cwd: root,
    env,
    ...(schemaText && { files: { [schemaFile]: schemaText } }),
  };
}
