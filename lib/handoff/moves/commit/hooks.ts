import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { UserError } from '#base/errors';
import { isFile, linkStatOf, readIfThere } from '#base/files';
import { realPath, relativeTo } from '#base/paths';
import { gitFoldersOf } from '#base/repository';
import { words } from '#base/text';
import { remove, writeWhole } from '#base/write';
import { askGit, git, gitInvocation, gitPath, requireRepository } from '#git/git';
import { runProjectCode, sandboxFor, writeAccess } from '#handoff/moves/confinement';
import type { FeatureState } from '#handoff/protocol/state';
import { absentPlaceholders } from '#handoff/store/guard';
import { commandLine, scratchFile } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { type Job, supervise } from '#process/supervise';
import type { Access, Sandbox } from '#safety/access';
import { hiddenMatches, type Scan } from '#safety/secrets/scan';

const HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'] as const;

type Hook = (typeof HOOKS)[number];

/** `git hook run` came with git 2.36. An alias of the same name is used only where the command itself is missing. */
const HOOK_ALIAS =
  'alias.hook=!f() { h=$(git rev-parse --git-path "hooks/$3"); shift 4; [ ! -x "$h" ] || "$h" "$@"; }; f';

export class HookFailure extends UserError {
  readonly hook: Hook;
  readonly output: string;

  constructor(hook: Hook, output: string) {
    super(`The ${hook} hook failed, and nothing is committed.`, 2);
    this.hook = hook;
    this.output = output;
  }
}

const jobFor = ({ state, lock }: Session): Job => ({
  lock,
  limits: { timeout: 0, idleTimeout: 0 },
  outputFile: scratchFile(state.location, 'git.txt'),
});

/**
 * Runs a git command that takes git's own locks. In a process group of its own it is never killed along with us, and
 * so never leaves one of them behind. Returns what it printed if it failed.
 */
export async function runGit(session: Session, args: string[], input = '') {
  const job = jobFor(session);
  const { code } = await supervise(gitInvocation(requireRepository(session.state.location.project, '"commit"'), args), {
    ...job,
    input,
  });
  return code === 0 ? undefined : session.lock.cancelled ? 'It was cancelled.' : readIfThere(job.outputFile);
}

/** The user's own excludes and the hidden files, so that a hook's `git add -A` puts no secret into git's objects. */
function writeExcludes(file: string, root: string, scan: Scan): void {
  const own =
    askGit(root, ['config', '--type=path', 'core.excludesFile']) ??
    path.join(process.env.XDG_CONFIG_HOME || path.join(homedir(), '.config'), 'git/ignore');
  const hidden = [...hiddenMatches(scan).map((match) => match.real), ...absentPlaceholders(scan.project)].map(
    (file) => `/${relativeTo(root, file).replace(/[^\w/.-]/gu, '\\$&')}`,
  );
  writeWhole(file, [readIfThere(path.resolve(root, own)), ...hidden, ''].join('\n'), { durable: false });
}

/** Since git 2.54 a hook can also be set in the config. */
export function activeHooks(project: string): Hook[] {
  const configured = askGit(project, ['config', '--get-regexp', '^hook\\..*\\.event$']) ?? '';
  const folder = gitPath(project, 'hooks');
  return HOOKS.filter((hook) => isFile(path.join(folder, hook)) || configured.includes(` ${hook}`));
}

/**
 * Hooks such as lint-staged keep a stash and a patch in `.git`, so they can write there, but nothing that decides what
 * git runs, and not the user's index, HEAD, packs or other worktrees.
 */
function hookAccess(state: FeatureState, sandbox: Sandbox, root: string, excludes: string): Access {
  const { own, common } = gitFoldersOf(root);
  const fixed = words(
    'config config.worktree commondir gitdir hooks info modules worktrees objects/pack objects/info HEAD index',
  );
  const except = [own, common]
    .flatMap((folder) => fixed.map((name) => path.join(folder, name)))
    .filter((file) => existsSync(file) || ['config.worktree', 'commondir', 'hooks'].includes(path.basename(file)));
  const readable = [gitPath(root, 'hooks'), excludes].map(realPath);
  return writeAccess(state, sandbox, {
    seat: 'hooks',
    readable,
    writable: { folders: [...new Set([common, own])], except },
  });
}

/** Makes a function that runs a hook as `git commit` would. */
export function hookRunner(session: Session, root: string, scan: Scan, driven?: Sandbox) {
  const active = activeHooks(root);
  const sandbox = active.length > 0 ? sandboxFor('hooks', session.state, driven) : undefined;
  const [, name, email, date] = git(root, ['var', 'GIT_AUTHOR_IDENT']).match(/^(.*) <(.*)> (.*)/) ?? [];
  const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
  const excludes = scratchFile(session.state.location, 'excludes');
  const tracked = hiddenMatches(scan).flatMap((match) => (match.isTracked ? relativeTo(root, match.real) : []));
  return async (hook: Hook, index: string, ...args: string[]) => {
    if (!active.includes(hook)) return;
    writeExcludes(excludes, root, scan);
    const access = sandbox && hookAccess(session.state, sandbox, root, excludes);
    // Git would fail on a tracked file that it may not read. The user's own index is left as it is.
    if (access && hook !== 'post-commit')
      git(root, ['update-index', '--skip-worktree', '-z', '--stdin'], {
        env: { GIT_INDEX_FILE: index },
        input: tracked,
      });
    const settings = ['-c', HOOK_ALIAS, '-c', `core.excludesFile=${excludes}`];
    const command = gitInvocation(root, [...settings, 'hook', 'run', '--ignore-missing', hook, '--', ...args], {
      withHooks: true,
    });
    const env = {
      ...author,
      GIT_EDITOR: ':',
      GIT_INDEX_FILE: index,
      ...(access?.scratch?.gitCommonDir && { GIT_COMMON_DIR: access.scratch.gitCommonDir }),
    };
    const { passed, output, stopped } = await runProjectCode(session, { ...command, env }, access, jobFor(session));
    // We read and write these next, outside the sandbox.
    const link = [index, ...args.slice(0, 1)].find((file) => linkStatOf(file)?.isSymbolicLink());
    if (link) {
      remove(link);
      throw new UserError(`The ${hook} hook put a link in the place of ${link}, so nothing more is done.`, 2);
    }
    if (passed || hook === 'post-commit') return;
    if (access)
      session.warnings.push(
        `The hook ran in the sandbox. If it cannot work there, the user can run: ${commandLine(session.state.location, 'allow', 'hooks')}`,
      );
    throw stopped ? new UserError('The commit was cancelled.', 2) : new HookFailure(hook, output);
  };
}
