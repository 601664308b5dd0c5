import { existsSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'smol-toml';
import * as v from 'valibot';
import { parseDocument, readText } from '#base/files';
import { once } from '#base/once';
import { codexHome, isWindows, resolveTyped } from '#base/paths';
import { words } from '#base/text';
import { effortName, modelName } from '#cli/options';
import { codexSystemFile } from '#safety/probe';
import type { VariablePolicy } from '#safety/sandbox';
import { isSecretVariable } from '#safety/secrets/env';

const strings = v.record(v.string(), v.string());

const names = v.optional(v.array(v.string()));

const ProviderSchema = v.looseObject({
  env_key: v.optional(v.string()),
  experimental_bearer_token: v.optional(v.string()),
  http_headers: v.optional(strings),
  env_http_headers: v.optional(strings),
});

const ConfigSchema = v.looseObject({
  model: v.optional(modelName),
  model_reasoning_effort: v.optional(effortName),
  model_provider: v.optional(v.string()),
  model_providers: v.optional(v.record(v.string(), ProviderSchema)),
  windows: v.optional(v.looseObject({ sandbox: v.optional(v.string()) })),
  analytics: v.optional(v.looseObject({ enabled: v.optional(v.boolean()) })),
  shell_environment_policy: v.optional(
    v.looseObject({
      inherit: v.optional(v.string()),
      exclude: names,
      include_only: names,
      filters: v.optional(strings),
      set: v.optional(strings),
    }),
  ),
  mcp_servers: v.optional(v.record(v.string(), v.unknown())),
});

export type CodexConfig = v.InferOutput<typeof ConfigSchema>;

// Not `forced_login_method`: if it does not match the login, Codex deletes auth.json.
const CARRIED_OVER = words(`model_provider openai_base_url chatgpt_base_url cli_auth_credentials_store
  service_tier forced_chatgpt_workspace_id model_context_window model_auto_compact_token_limit
  model_reasoning_summary model_verbosity`);

/** Older versions of Codex pick a profile with a top-level key, and a profile may name the provider. */
function parseWithProfile(text: string): unknown {
  const config = parse(text, { integersAsBigInt: 'asNeeded' });
  const profiles = config.profiles as Record<string, object> | undefined;
  return { ...config, ...profiles?.[String(config.profile)] };
}

function readConfig(file: string): CodexConfig {
  if (!existsSync(file)) return {};
  const remedy = 'Correct it: it says which provider may receive your code.';
  return parseDocument({ file, text: readText(file), remedy, parse: parseWithProfile }, ConfigSchema);
}

/** Read once, so that all the turns of a command go to the same provider. */
export const readCodexConfig = once(() => readConfig(path.join(codexHome(), 'config.toml')));

/** These are loaded even under `--ignore-user-config`. */
export const systemConfigs = once(() =>
  ['config.toml', 'managed_config.toml'].map((name) => readConfig(codexSystemFile(name))),
);

/** With no sandbox named, Codex on Windows forbids every command. This one needs no administrator. */
export const windowsSandbox = () =>
  [readCodexConfig(), ...systemConfigs()].map((config) => config.windows?.sandbox).find(Boolean) ??
  (isWindows ? 'unelevated' : undefined);

/** Codex refuses `filters` beside our own `exclude`, so they are turned into the two lists. */
export function variablePolicy(): VariablePolicy {
  const layers = [...systemConfigs(), readCodexConfig()].map((config) => config.shell_environment_policy ?? {});
  const filtered = (action: string) =>
    layers.flatMap(({ filters = {} }) => Object.keys(filters).filter((name) => filters[name] === action));
  const set = layers.flatMap((layer) => Object.entries(layer.set ?? {}));
  return {
    inherit: layers.findLast((layer) => layer.inherit)?.inherit,
    exclude: [...layers.flatMap((layer) => layer.exclude ?? []), ...filtered('exclude')],
    includeOnly: [...layers.flatMap((layer) => layer.include_only ?? []), ...filtered('include')],
    set: Object.fromEntries(set.filter(([name, value]) => !isSecretVariable(name, value))),
  };
}

export const providerName = (config: CodexConfig) => config.model_provider ?? 'openai';

export const providerOf = (config: CodexConfig) => config.model_providers?.[providerName(config)];

/** The user's choices that `--ignore-user-config` would lose. Secrets among them travel in `env`, not in argv. */
export function carriedOver(config: CodexConfig) {
  const env: Record<string, string> = {};
  const inVariable = (secret: string) => {
    const name = `CODEX_PROVIDER_SECRET_${Object.keys(env).length}`;
    env[name] = secret;
    return name;
  };
  const settings: Record<string, unknown> = {
    ...Object.fromEntries(CARRIED_OVER.map((key) => [key, config[key]])),
    'analytics.enabled': config.analytics?.enabled,
  };
  if (typeof config.model_catalog_json === 'string') {
    settings.model_catalog_json = resolveTyped(config.model_catalog_json, codexHome());
  }
  const provider = providerOf(config);
  if (provider) {
    const { experimental_bearer_token: token, http_headers: headers, ...table } = provider;
    if (token) table.env_key ??= inVariable(token);
    if (headers) {
      const moved = Object.entries(headers).map(([header, value]) => [header, inVariable(value)]);
      table.env_http_headers = { ...Object.fromEntries(moved), ...table.env_http_headers };
    }
    settings.model_providers = { [providerName(config)]: table };
  }
  return { settings, env };
}
