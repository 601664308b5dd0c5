import { existsSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'smol-toml';
import * as v from 'valibot';
import { parseDocument, readText } from '#base/files';
import { codexHome, resolveTyped } from '#base/paths';
import { words } from '#base/text';
import { effortName, modelName } from '#cli/options';

const strings = v.record(v.string(), v.string());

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
  shell_environment_policy: v.optional(v.looseObject({ exclude: v.optional(v.array(v.string())) })),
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

let known: CodexConfig | undefined;

/** Read once, so that all the turns of a command go to the same provider. */
export function readCodexConfig(): CodexConfig {
  const file = path.join(codexHome(), 'config.toml');
  if (!existsSync(file)) return {};
  const remedy = 'Correct it: it says which provider may receive your code.';
  known ??= parseDocument({ file, text: readText(file), remedy, parse: parseWithProfile }, ConfigSchema);
  return known;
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
    'windows.sandbox': config.windows?.sandbox,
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
