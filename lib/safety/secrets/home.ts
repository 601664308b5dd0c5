import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { entriesOf, readIfThere } from '#base/files';
import { claudeHome, codexHome, isWithin, outermost, realPath, storePath } from '#base/paths';
import { words } from '#base/text';
import { assignmentsIn, isSecretVariable } from './env.ts';
import { isKeyFolder, isSecretName } from './names.ts';

const IN_HOME = words(`.azure .bash_history .cache/huggingface/token .cargo/credentials .cargo/credentials.toml
  .claude.json .config/gcloud .config/gh .config/git/credentials .config/glab-cli .docker/config.json
  .gem/credentials .gradle/gradle.properties .m2/settings.xml .my.cnf .oci .terraform.d/credentials.tfrc.json .yarnrc.yml
  .zsh_history`);

// Settings may hold tokens, and transcripts hold whatever an agent has seen, a sealed position included.
const IN_CODEX_HOME = words('config.toml history.jsonl sessions archived_sessions shell_snapshots');
const IN_CLAUDE_HOME = words('.claude.json settings.json history.jsonl projects backups file-history');

const SHELL_PROFILES = words(`.bashrc .bash_profile .profile .zshrc .zshenv .zprofile .config/fish/config.fish`);

const setsSecret = (profile: string) =>
  assignmentsIn(readIfThere(profile)).some(([name, value]) => isSecretVariable(name, value));

function secretsIn(folder: string, known: string[]): string[] {
  const named = entriesOf(folder)
    .filter((entry) => isKeyFolder(entry.name) || (!entry.isDirectory() && isSecretName(entry.name)))
    .map((entry) => entry.name);
  return [...known, ...named].map((name) => path.join(folder, name));
}

/** The user's credentials outside the project. */
export function homeSecrets(): string[] {
  return [
    ...secretsIn(homedir(), IN_HOME),
    ...secretsIn(codexHome(), IN_CODEX_HOME),
    ...secretsIn(claudeHome(), IN_CLAUDE_HOME),
    ...SHELL_PROFILES.map((name) => path.join(homedir(), name)).filter(setsSecret),
    storePath(),
  ];
}

/** Codex fails to start on a denied path that is a link, or that lies inside another denied path. */
export function deniable(paths: string[], project: string): string[] {
  return outermost(
    paths
      .filter((file) => existsSync(file))
      .map(realPath)
      .filter((file) => !isWithin(file, project)),
  );
}
