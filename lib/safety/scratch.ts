import { copyFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { digest } from '#base/digest';
import { attempt } from '#base/errors';
import { entriesOf, isFolder, readIfThere } from '#base/files';
import { cachePath, realPath, relativeTo, repositoryRoot, resolveTyped } from '#base/paths';
import { gitFoldersOf } from '#base/repository';
import { words } from '#base/text';
import { makePrivateFolder, prune, remove, writeWhole } from '#base/write';
import { quoted } from '#cli/shell';
import { git, gitInvocation } from '#git/git';
import { CODEX_PROTECTS } from './protected-folders.ts';
import { GIT_CREDENTIAL } from './secrets/env.ts';
import { hiddenMatches, type Scan } from './secrets/scan.ts';

/** A seat's folder is kept between turns, so that its caches stay warm. */
const KEEP_DAYS = 7;

const CACHE_VARIABLES = words('npm_config_cache YARN_CACHE_FOLDER PIP_CACHE_DIR UV_CACHE_DIR GOCACHE');

/** Vite, and so vitest, dies on a `.env` that it may not read. No profile can make a file absent, but Node can be told to. */
const HIDDEN_AS_EMPTY = `const fs = require('fs'), { readFileSync } = fs, hidden = new Set(HIDDEN);
fs.readFileSync = (file, ...more) =>
  readFileSync(typeof file === 'string' && hidden.has(require('path').resolve(file)) ? '/dev/null' : file, ...more);
require('module').syncBuiltinESMExports();
`;

/** Package managers keep their caches in the home folder, which the sandbox does not let them write. */
function cacheVariables(folder: string, root: string): Record<string, string> {
  const variables = Object.fromEntries(CACHE_VARIABLES.map((name) => [name, path.join(folder, name)]));
  if (existsSync(path.join(root, 'package-lock.json'))) return variables;
  // pnpm refuses to mix two stores, so the user's own is used if there is one.
  const stores = [process.env.PNPM_HOME ?? '~/.local/share/pnpm', '~/Library/pnpm'].map((home) =>
    resolveTyped(`${home}/store`),
  );
  const pnpm = {
    npm_config_store_dir: stores.find(isFolder) ?? path.join(folder, 'pnpm'),
    npm_config_cache_dir: path.join(folder, 'pnpm-cache'),
  };
  return existsSync(path.join(root, 'package.json')) ? { ...variables, ...pnpm } : variables;
}

/** The variables with which git works though some of what it reads is hidden: a tracked file, or its own config. */
function gitVariables(aids: string, repository: string, scan: Scan): Record<string, string> {
  const variables: Record<string, string> = {};
  const { own, common } = gitFoldersOf(repository);
  const hidden = hiddenMatches(scan);
  const tracked = hidden.flatMap((match) => (match.isTracked ? relativeTo(repository, match.real) : []));
  if (tracked.length > 0) {
    variables.GIT_INDEX_FILE = path.join(aids, 'index');
    copyFileSync(path.join(own, 'index'), variables.GIT_INDEX_FILE);
    git(repository, ['update-index', '--skip-worktree', '-z', '--stdin'], { env: variables, input: tracked });
  }
  if (hidden.some((match) => match.real === path.join(common, 'config'))) {
    variables.GIT_COMMON_DIR = path.join(aids, 'git');
    writeWhole(path.join(aids, 'git/config'), readIfThere(path.join(common, 'config')).replace(GIT_CREDENTIAL, ''), {
      durable: false,
    });
    for (const { name } of entriesOf(common))
      if (name !== 'config') symlinkSync(path.join(common, name), path.join(aids, 'git', name));
  }
  return variables;
}

/** A `git` for the front of PATH. Tests make repositories of their own, so it sets the variables only in this one. */
function gitShim(repository: string, variables: Record<string, string>): string {
  const quote = (word: string) => quoted(word, false);
  return `#!/bin/sh
top=$(if [ "$1" = -C ]; then cd "$2" 2>/dev/null; fi; pwd -P)
while [ -n "$top" ] && [ ! -f "$top/.git/HEAD" ] && [ ! -f "$top/.git" ]; do top=\${top%/*}; done
case $1 in init | clone) top= ;; esac
[ "$top" != ${quote(repository)} ] || export ${Object.entries(variables)
    .map(([name, value]) => `${name}=${quote(value)}`)
    .join(' ')}
exec ${quote(gitInvocation(repository, []).file)} "$@"
`;
}

/**
 * Makes a seat's private folder, `work`, and the variables that point tools at it. Our own files for the seat lie in
 * `aids`, which it cannot write, since we would follow a link that it put there.
 */
export function prepareScratch(seat: string, root: string, scan: Scan) {
  const folder = realPath(cachePath('scratch', digest(`${scan.project}\0${seat}`).slice(0, 12)));
  const [work, aids] = [path.join(folder, 'work'), path.join(folder, 'aids')];
  prune(path.dirname(folder), KEEP_DAYS);
  makePrivateFolder(folder);
  remove(aids);
  for (const each of [aids, path.join(work, 'tmp')]) mkdirSync(each, { recursive: true });
  for (const name of CODEX_PROTECTS) attempt(() => mkdirSync(path.join(work, name)));
  // Under Codex, a blocked look for an update would end the whole command.
  const env: Record<string, string> = {
    TMPDIR: path.join(work, 'tmp'),
    npm_config_update_notifier: 'false',
    ...cacheVariables(work, root),
  };

  const envFiles = hiddenMatches(scan).flatMap((match) =>
    /(^|\/)\.env[^/]*$/.test(match.path) ? path.join(root, match.path) : [],
  );
  if (envFiles.length > 0) {
    writeWhole(
      path.join(aids, 'hidden.cjs'),
      HIDDEN_AS_EMPTY.replace('HIDDEN', () => JSON.stringify(envFiles)),
      { durable: false },
    );
    env.NODE_OPTIONS =
      `${process.env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(path.join(aids, 'hidden.cjs'))}`.trim();
  }
  const repository = repositoryRoot(scan.project);
  const forGit = repository ? gitVariables(aids, repository, scan) : {};
  if (repository && Object.keys(forGit).length > 0) {
    writeWhole(path.join(aids, 'bin/git'), gitShim(repository, forGit), { durable: false, mode: 0o755 });
    env.PATH = `${path.join(aids, 'bin')}${path.delimiter}${process.env.PATH}`;
  }
  return { work, aids, env, gitCommonDir: forGit.GIT_COMMON_DIR };
}

/** Where no profile applies, Codex's plain sandbox lets commands write the system's temp folder. */
export const plainCacheVariables = (root: string) =>
  cacheVariables(path.join(tmpdir(), `claude-codex-${digest(root).slice(0, 12)}`), root);
