import { spawnSync } from 'node:child_process';
import { closeSync, fstatSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import path from 'node:path';
import { UserError } from '#base/errors';
import { isDeno, isWindows, repositoryRoot } from '#base/paths';
import { oneLine } from '#base/text';
import { findOnPath, type Invocation, projectLastPath } from '#process/programs';

export interface GitOptions {
  /** A list is for a `-z --stdin` command. */
  input?: string | string[];
  env?: NodeJS.ProcessEnv;
  /** Git may ask for a passphrase. ssh-keygen and gpg find the terminal through stdin. */
  mayAsk?: boolean;
  /** Hooks may run a builder's code, so they are off unless the command is about them. */
  withHooks?: boolean;
}

export function requireRepository(folder: string, step: string): string {
  const root = repositoryRoot(folder);
  if (!root) throw new UserError(`${step} needs git, and ${folder} is not in a git repository. Run "git init" there.`);
  return root;
}

let executable: string | undefined;
let searchPath: NodeJS.ProcessEnv | undefined;

export function gitInvocation(cwd: string, args: string[], { env, withHooks }: GitOptions = {}): Invocation {
  executable ??= findOnPath('git', cwd);
  if (!executable) throw new UserError('git was not found. Install it, and put it on PATH.');
  searchPath ??= projectLastPath(repositoryRoot(cwd) ?? cwd);
  // No file-system monitor is left running, and a mere look never rewrites the user's index.
  const settings = ['core.fsmonitor=false', 'core.quotePath=false', 'core.splitIndex=false', 'log.showSignature=false'];
  if (!withHooks) settings.push(`core.hooksPath=${devNull}`);
  return {
    file: executable,
    args: ['--no-optional-locks', ...settings.flatMap((setting) => ['-c', setting]), ...args],
    cwd,
    env: { ...process.env, ...searchPath, ...env },
  };
}

export function inScratchFolder<T>(work: (folder: string) => T): T {
  const folder = mkdtempSync(path.join(tmpdir(), 'claude-codex-'));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * Inside Codex's sandbox Node cannot close a piped stdin, and on Windows it cannot make a pipe at all, so files serve.
 * Deno would ignore a file as stdin.
 */
function spawnGit(cwd: string, args: string[], options: GitOptions) {
  const { input, mayAsk } = options;
  const git = gitInvocation(cwd, args, options);
  const text = typeof input === 'object' ? nulTerminated(input) : input;
  const run = (stdio: (number | 'ignore' | 'pipe')[]) =>
    spawnSync(git.file, git.args, {
      cwd,
      env: git.env,
      stdio,
      input: isDeno ? text : undefined,
      maxBuffer: 2 ** 30,
      windowsHide: true,
    });
  // node:tty would tell exactly, but loads all of networking.
  const noInput = mayAsk && fstatSync(0).isCharacterDevice() ? 0 : 'ignore';
  const canPipeOutput = !isWindows && !process.env.CODEX_THREAD_ID;
  if (isDeno || (text === undefined && canPipeOutput))
    return run([text === undefined ? noInput : 'pipe', 'pipe', 'pipe']);
  return inScratchFolder((folder) => {
    const [stdin, stdout, stderr] = [path.join(folder, 'in'), path.join(folder, 'out'), path.join(folder, 'err')];
    writeFileSync(stdin, text ?? '');
    const descriptors = [openSync(stdin, 'r'), openSync(stdout, 'w'), openSync(stderr, 'w')];
    const result = run(text === undefined ? [noInput, ...descriptors.slice(1)] : descriptors);
    for (const descriptor of descriptors) closeSync(descriptor);
    return { ...result, stdout: readFileSync(stdout), stderr: readFileSync(stderr) };
  });
}

export function gitBytes(cwd: string, args: string[], options: GitOptions = {}): Buffer {
  const { status, stdout, stderr, error } = spawnGit(cwd, args, options);
  if (status === 0) return stdout;
  throw new UserError(`git failed in ${cwd}: ${oneLine(String(error ?? stderr), 500)} Correct that, then try again.`);
}

export const git = (cwd: string, args: string[], options: GitOptions = {}) => gitBytes(cwd, args, options).toString();

/** A three-way merge of ours, the base and theirs. Undefined for a conflict, or for binary content. */
export const mergeBytes = (sides: Buffer[]): Buffer | undefined =>
  inScratchFolder((folder) => {
    for (const [index, bytes] of sides.entries()) writeFileSync(path.join(folder, String(index)), bytes);
    const { status, stdout } = spawnGit(folder, ['merge-file', '--stdout', '0', '1', '2'], {});
    return status === 0 ? stdout : undefined;
  });

/** For questions that git answers with "no" by failing. */
export function askGit(cwd: string, args: string[], options: GitOptions = {}): string | undefined {
  const { status, stdout } = spawnGit(cwd, args, options);
  return status === 0 ? stdout.toString().replace(/\n$/, '') : undefined;
}

export const nulTerminated = (items: string[]) => items.map((item) => `${item}\0`).join('');

export const nulSeparated = (output = '') => output.split('\0').filter(Boolean);

export const resolveCommit = (cwd: string, ref: string) =>
  askGit(cwd, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);

export const gitPath = (cwd: string, name: string) =>
  path.resolve(cwd, git(cwd, ['rev-parse', '--git-path', name], { withHooks: true }).trimEnd());

/** Where the present branch left `ref`. */
export function forkPoint(cwd: string, ref: string): string {
  const commit = resolveCommit(cwd, ref);
  const base = commit && askGit(cwd, ['merge-base', commit, 'HEAD']);
  if (base) return base;
  throw new UserError(
    `--base "${oneLine(ref, 80)}" is no commit that shares history with HEAD. Name a branch or commit.`,
  );
}
