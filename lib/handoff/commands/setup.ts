import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Diagnosis, diagnosis } from '#agents/agent';
import { readText } from '#base/files';
import { isWindows, repositoryRoot } from '#base/paths';
import { firstLine, lines, paragraphs } from '#base/text';
import { makeIgnoredFolder, writeWhole } from '#base/write';
import type { installOptions, Values } from '#cli/options';
import type { Report } from '#cli/output';
import { askGit, git } from '#git/git';
import { nextLine } from '#handoff/moves/advice';
import { checkCommand } from '#handoff/moves/check';
import { unsavedPaths } from '#handoff/store/checkpoints';
import { lookAt } from '#handoff/store/folder';
import { commandLine, findLocation, type LocationOptions, requireOwnFolder } from '#handoff/store/location';
import { consentsOf } from '#safety/consents';
import { requireNoLinks } from '#safety/protected-folders';
import { allowIn } from '#setup/allow';
import { doctorReport, examine, examineClaude, examineCodex } from '#setup/doctor';
import { installSkill, uninstallSkill } from '#setup/install';
import type * as declared from './options.ts';

/** Adds the skill's own CLAUDE.md to the project's, once, in the line ends that the project's has. */
function addArchitectRules(file: string): boolean {
  const rules = readText(fileURLToPath(new URL('../CLAUDE.md', import.meta.url))).trim();
  const existing = existsSync(file) ? readText(file).trimEnd() : '';
  if (existing.includes(firstLine(rules))) return false;
  const text = `${paragraphs(existing, rules)}\n`;
  writeWhole(file, existing && readFileSync(file).includes('\r') ? text.replaceAll('\n', '\r\n') : text);
  return true;
}

export async function init(options: LocationOptions & { claudeMd: boolean }): Promise<Report> {
  const location = findLocation(options, true);
  requireOwnFolder(location);
  const addedRules = options.claudeMd && addArchitectRules(path.join(location.project, 'CLAUDE.md'));
  mkdirSync(path.join(location.project, 'specs'), { recursive: true });
  makeIgnoredFolder(location.folder);
  const state = await lookAt(location);
  const text = lines(
    `Ready in ${location.project}: specs/ is for specs, and git ignores handoff/.`,
    addedRules && "The architect's rules are added to CLAUDE.md.",
    !checkCommand(state) &&
      `No check is set. The user can name one: ${commandLine(location, 'allow', 'check', 'npm test')}`,
    nextLine(state),
  );
  return { text, data: { project: location.project, phase: state.phase, added_rules: addedRules } };
}

export async function allow(options: LocationOptions & Values<typeof declared.allow>) {
  // A worktree's own files are named only there. Any other consent is for the repository, and outlasts the worktree.
  const isOfFiles = options.what === 'secrets' || options.what === 'unsaved';
  const location = findLocation(isOfFiles ? options : { handoffDir: options.handoffDir });
  return allowIn(location.project, options, options.what === 'unsaved' ? unsavedPaths(await lookAt(location)) : []);
}

function examineProject(project: string): Diagnosis[] {
  if (!isWindows) requireNoLinks(project);
  const root = repositoryRoot(project);
  const found = `${git(project, ['--version']).trim()}; repository ${root}`;
  const hasIdentity = askGit(project, ['var', 'GIT_COMMITTER_IDENT']) !== undefined;
  const { command = '' } = consentsOf(project).check ?? {};
  return [
    diagnosis('git', root !== undefined, found, `${project} is not in a repository. Run "git init".`),
    diagnosis('git identity', hasIdentity, 'set', 'Set user.name and user.email with "git config".'),
    diagnosis('check', command !== '', command, 'None is set. Name one with: allow check "npm test"', 'warn'),
  ];
}

export function doctor(options: LocationOptions & { codexBin: string | undefined }) {
  const { project } = findLocation(options);
  const agents = [...examineCodex(project, options.codexBin), ...examineClaude(project)];
  return doctorReport([...agents, ...examine('git', () => examineProject(project))]);
}

export const install = (options: Values<typeof installOptions>) => installSkill('codex-claude-handoff', options);

export const uninstall = (options: { project: string | undefined }) => uninstallSkill('codex-claude-handoff', options);
