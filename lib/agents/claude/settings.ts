import { existsSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { UserError } from '#base/errors';
import { isFolder, readJson } from '#base/files';
import { claudeHome, isWindows, repositoryRoot, withSlashes } from '#base/paths';
import { words } from '#base/text';
import { askGit } from '#git/git';

const SettingsSchema = v.looseObject({
  model: v.optional(v.string()),
  env: v.optional(
    v.record(v.string(), v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String))),
    {},
  ),
  permissions: v.optional(v.looseObject({ deny: v.optional(v.array(v.string()), []) }), {}),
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
  return `/${posix.replace(/[*?[\]\\]/g, '\\$&')}`;
}

export const denyRule = (tool: 'Read' | 'Edit', file: string) =>
  `${tool}(${absolutePattern(file)}${isFolder(file) ? '/**' : ''})`;

function readLayer(file: string, anchor: string): ClaudeSettings {
  if (!existsSync(file)) return { choices: {}, env: {}, deny: [] };
  const settings = readJson(file, SettingsSchema, 'Correct it: it says which model may receive your code.');
  // A path with one leading slash is relative to where the rule was written, which is not where we pass it.
  const deny = settings.permissions.deny.map((rule) =>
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
  const [sharedFile, localFile] = [
    path.join(project, '.claude/settings.json'),
    path.join(project, '.claude/settings.local.json'),
  ];
  const user = readLayer(path.join(claudeHome(), 'settings.json'), claudeHome());
  const [shared, local] = [readLayer(sharedFile, project), readLayer(localFile, project)];
  const isLocalTracked =
    existsSync(localFile) && repositoryRoot(project) && askGit(project, ['ls-files', '--', localFile]);
  const own = isLocalTracked ? [user] : [user, local];
  const env = Object.assign({}, ...own.map((layer) => layer.env));
  const unconfirmed = Object.keys({ ...shared.env, ...local.env }).find(
    (name) => ROUTING.test(name) && !(env[name] ?? process.env[name]),
  );
  if (unconfirmed) {
    throw new UserError(
      `The project's Claude settings set ${unconfirmed}, and a repository is not trusted to say where your code goes. ` +
        'Put the value that you want into an untracked .claude/settings.local.json, or into your environment.',
    );
  }
  return {
    choices: Object.assign({}, ...own.map((layer) => layer.choices)),
    env,
    deny: [user, shared, local].flatMap((layer) => layer.deny),
  };
}
