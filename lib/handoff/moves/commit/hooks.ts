import { homedir } from 'node:os';
import path from 'node:path';
import { UserError } from '#base/errors';
import { readIfThere } from '#base/files';
import { relativeTo } from '#base/paths';
import { writeWhole } from '#base/write';
import { askGit, git, gitInvocation, requireRepository } from '#git/git';
import { scratchFile } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { type Job, supervise } from '#process/supervise';
import { runConfined } from '#safety/confined';
import { hiddenMatches, type Scan } from '#safety/secret-scan';

export type Hook = 'pre-commit' | 'prepare-commit-msg' | 'commit-msg' | 'post-commit';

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
  const hidden = hiddenMatches(scan).map((match) => `/${relativeTo(root, match.real).replace(/[^\w/.-]/gu, '\\$&')}`);
  writeWhole(file, [readIfThere(path.resolve(root, own)), ...hidden, ''].join('\n'), { durable: false });
}

/** Makes a function that runs a hook as `git commit` would. */
export function hookRunner(session: Session, root: string, scan: Scan) {
  const [, name, email, date] = git(root, ['var', 'GIT_AUTHOR_IDENT']).match(/^(.*) <(.*)> (.*)/) ?? [];
  const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
  const excludes = scratchFile(session.state.location, 'excludes');
  writeExcludes(excludes, root, scan);
  return async (hook: Hook, index: string, ...args: string[]) => {
    const settings = ['-c', HOOK_ALIAS, '-c', `core.excludesFile=${excludes}`];
    const command = [...settings, 'hook', 'run', '--ignore-missing', hook, '--', ...args];
    const invocation = gitInvocation(root, command, { ...author, GIT_EDITOR: ':', GIT_INDEX_FILE: index });
    const { passed, output, stopped } = await runConfined(invocation, undefined, jobFor(session));
    if (passed || hook === 'post-commit') return;
    throw stopped ? new UserError('The commit was cancelled.', 2) : new HookFailure(hook, output);
  };
}
