import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import * as v from 'valibot';
import { UserError } from '#base/errors';
import { isFolder, readJson, readRecord } from '#base/files';
import { claudeHome, isWindows, repositoryRoot, withSlashes } from '#base/paths';
import { foldersDownTo } from '#base/repository';
import { words } from '#base/text';
import { askGit } from '#git/git';

const rules = v.optional(v.array(v.string()), []);

const SettingsSchema = v.looseObject({
  model: v.optional(v.string()),
  env: v.optional(
    v.record(v.string(), v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String))),
    {},
  ),
  permissions: v.optional(v.looseObject({ deny: rules, ask: rules }), {}),
});

/** `--restricted` drops the user's settings, which is wanted for their allow rules and hooks, but not for these. */
const CARRIED_OVER = words(`model modelOverrides effortLevel apiKeyHelper awsAuthRefresh awsCredentialExport
  gcpAuthRefresh`);

const ROUTING = /^(ANTHROPIC_\w*BASE_URL|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/;

export interface ClaudeSettings {
  choices: Record<string, unknown>;
  env: Record<string, string>;
  deny: string[];
}

/** A rule's path is a gitignore pattern: `//` starts at the root, and on Windows `C:\x` is `//c/x`. */
function absolutePattern(file: string): string {
  const posix = isWindows ? withSlashes(file).replace(/^(\w):/, (_, drive) => `/${drive.toLowerCase()}`) : file;
  // On the command line a parenthesis can end the rule early, escaped or not.
  return `/${posix.replace(/[*?[\]\\]/g, '\\$&').replace(/[()]/g, '?')}`;
}

export const denyRule = (tool: 'Read' | 'Edit', file: string) =>
  `${tool}(${absolutePattern(file)}${isFolder(file) ? '/**' : ''})`;

function readLayer(file: string, anchor: string): ClaudeSettings {
  if (!existsSync(file)) return { choices: {}, env: {}, deny: [] };
  const settings = readJson(file, SettingsSchema, 'Correct it: it says which model may receive your code.');
  // A path with one leading slash is relative to where the rule was written, which is not where we pass it.
  // Nobody is there to be asked, so a rule to ask is one to deny.
  const deny = [...settings.permissions.deny, ...settings.permissions.ask].map((rule) =>
    rule.replace(/^(\w+\()(?=\/(?!\/))/, (opening) =>
      /^(Read|Edit|Write)/.test(opening) ? opening + absolutePattern(anchor) : opening,
    ),
  );
  return {
    choices: Object.fromEntries(CARRIED_OVER.flatMap((key) => (key in settings ? [[key, settings[key]]] : []))),
    env: settings.env,
    deny,
  };
}

/** The user's own settings. A file that came with the repository may add deny rules, but not choose a gateway or a helper. */
export function readClaudeSettings(project: string): ClaudeSettings {
  // Claude Code keeps local settings at the top of the main checkout, and obeys them from a package or a worktree.
  const layers = foldersDownTo(project).flatMap(({ folder, here }) =>
    ['settings.json', 'settings.local.json'].map((name) => {
      const file = path.join(folder, '.claude', name);
      const isOwn =
        name !== 'settings.json' &&
        existsSync(file) &&
        !(repositoryRoot(folder) && askGit(folder, ['ls-files', '--', file]));
      return { ...readLayer(file, here), isOwn };
    }),
  );
  const user = readLayer(path.join(claudeHome(), 'settings.json'), claudeHome());
  const own = [user, ...layers.filter((layer) => layer.isOwn)];
  const env = Object.assign({}, ...own.map((layer) => layer.env));
  const unconfirmed = layers
    .flatMap((layer) => Object.keys(layer.env))
    .find((name) => ROUTING.test(name) && !(env[name] ?? process.env[name]));
  if (unconfirmed) {
    throw new UserError(
      `The project's Claude settings set ${unconfirmed}, and a repository is not trusted to say where your code goes. ` +
        'Put the value that you want into an untracked .claude/settings.local.json, or into your environment.',
    );
  }
  return {
    choices: Object.assign({}, ...own.map((layer) => layer.choices)),
    env,
    deny: [user, ...layers].flatMap((layer) => layer.deny),
  };
}

const AccountSchema = v.object({ customApiKeyResponses: v.object({ rejected: v.array(v.string()) }) });

/** Headless Claude bills a key in the environment even if the user has declined it in favour of their subscription. */
export function isKeyDeclined(key: string): boolean {
  const file = path.join(process.env.CLAUDE_CONFIG_DIR ? claudeHome() : homedir(), '.claude.json');
  return readRecord(file, AccountSchema)?.customApiKeyResponses.rejected.includes(key.trim().slice(-20)) ?? false;
}
