import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { entriesOf, isFile } from '#base/files';
import { isUnderAny, isWithin, realPath } from '#base/paths';
import { words } from '#base/text';
import { pathFolders } from '#process/programs';
import { holdsGitCredential } from './secrets/env.ts';

// What a build needs from outside the project. Each place is looked up by name; the home folder is never listed.

/** Version managers and package caches. Where a home also holds logins, only its other parts are named. */
const IN_HOME = words(`.nvm .fnm .volta .bun/bin .bun/install .deno/bin .yarn/berry/cache .pyenv .rbenv .rvm .gem/ruby
  .rustup .cargo/bin .cargo/registry .cargo/git .cargo/config.toml go/bin go/pkg/mod .m2/repository .m2/wrapper
  .gradle/caches .gradle/wrapper .gradle/jdks .sdkman/candidates .nuget/packages .asdf .tool-versions .config/mise
  .local/lib .local/pipx .local/share/fnm .local/share/mise .local/share/pipx .local/share/pnpm .local/share/uv/python
  .local/share/uv/tools .local/share/virtualenvs .cache/node/corepack .cache/ms-playwright .cache/pre-commit
  .cache/pypoetry/virtualenvs Library/pnpm .config/git/ignore .config/git/attributes`);

/** With systemd, resolv.conf is a link out of /etc. Java and Go read the machine's limits from /sys. */
const SYSTEM = words('/opt/homebrew /home/linuxbrew/.linuxbrew /etc/resolv.conf /sys');

const VARIABLES = words(`NVM_DIR VOLTA_HOME PNPM_HOME PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME GOROOT GOMODCACHE
  JAVA_HOME MAVEN_HOME DOTNET_ROOT HOMEBREW_PREFIX MISE_DATA_DIR ASDF_DATA_DIR SSL_CERT_FILE NODE_EXTRA_CA_CERTS`);

/** Codex's `:minimal` has these already. */
const MINIMAL = new Set(words('/bin /etc /lib /lib64 /sbin /usr'));

const PREFIX_SIGNS = words('include conda-meta pyvenv.cfg pkg/tool lib/node_modules lib/rustlib');

/** What a folder of programs needs around it. Another project's `bin` does not bring that project along. */
function installationOf(folder: string): string {
  const packages = folder.match(/^.*?\/node_modules(?=\/)/)?.[0];
  const has = (name: string) => existsSync(path.join(folder, '..', name));
  const isPrefix =
    path.basename(folder) === 'bin' && PREFIX_SIGNS.some(has) && !has('.git') && !folder.endsWith('/.local/bin');
  return packages ?? (isPrefix ? path.dirname(folder) : folder);
}

/** A program that is linked from a folder on PATH brings its installation, or else just itself. */
function linkedFrom(folder: string): string[] {
  const targets = entriesOf(folder).flatMap((entry) =>
    entry.isSymbolicLink() ? realPath(path.join(folder, entry.name)) : [],
  );
  return targets
    .filter(isFile)
    .map((file) => [installationOf(path.dirname(file))].find((each) => each !== path.dirname(file)) ?? file);
}

/** Nothing is taken from inside `repository`, where a builder could point a link at anything. */
export function toolchainPaths(repository: string): string[] {
  const home = homedir();
  const isUsable = (file: string) =>
    path.isAbsolute(file) && existsSync(file) && ![file, realPath(file)].some((each) => isWithin(repository, each));
  const onPath = [...pathFolders(), path.dirname(process.execPath)]
    .filter(isUsable)
    .filter((folder) => !isUnderAny(MINIMAL, realPath(folder)));
  const cargo = process.env.CARGO_HOME;
  const named = [
    ...IN_HOME.map((name) => path.join(home, name)),
    ...['.gitconfig', '.config/git/config']
      .map((name) => path.join(home, name))
      .filter((file) => !holdsGitCredential(file)),
    ...(cargo ? words('bin registry git config.toml').map((name) => path.join(cargo, name)) : []),
    ...VARIABLES.map((name) => process.env[name] ?? ''),
    ...SYSTEM,
    ...onPath.flatMap((folder) => [folder, installationOf(realPath(folder)), ...linkedFrom(folder)]),
  ];
  // A link's content appears only at the link's own path, so both ends are needed.
  return named
    .filter(isUsable)
    .flatMap((file) => [path.resolve(file), realPath(file)])
    .filter((file) => !isUnderAny(MINIMAL, file) && !isWithin(file, realPath(home)) && !isWithin(file, repository));
}
