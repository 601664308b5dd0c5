import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { succeeds, UserError } from '#base/errors';
import { isFile, readText } from '#base/files';
import { isDeno, isWindows, isWithin, realPath, resolveTyped } from '#base/paths';

/** An executable, and the arguments that come before all others (a script, for our own runtime). */
export interface Program {
  file: string;
  args: string[];
}

export interface Invocation extends Program {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The arguments are already quoted for cmd.exe. */
  verbatim?: boolean;
  /** Private files that exist only while it runs, by path. */
  files?: Record<string, string>;
}

const isRunnable = (file: string) => isFile(file) && (isWindows || succeeds(() => accessSync(file, constants.X_OK)));

export const pathFolders = () =>
  (process.env.PATH ?? '').split(path.delimiter).map((folder) => folder.replaceAll('"', ''));

/**
 * Windows would try the current folder first, and `npm run` puts a project's own `node_modules/.bin` on PATH.
 * A project must not get to choose a program that runs outside the sandbox.
 */
const isTrusted = (folder: string, project: string) =>
  path.isAbsolute(folder) && (!isWithin(project, realPath(folder)) || isWithin(project, realPath(homedir())));

/** Windows spells it `Path`. */
export const pathVariable = () => Object.keys(process.env).find((key) => key.toUpperCase() === 'PATH') ?? 'PATH';

/** The variable to lay over an agent's environment, since both CLIs run git unconfined. Empty if PATH is sound. */
export function trustedPath(project: string): NodeJS.ProcessEnv {
  const trusted = pathFolders().filter((folder) => isTrusted(folder, project));
  return trusted.length === pathFolders().length ? {} : { [pathVariable()]: trusted.join(path.delimiter) };
}

/** For git, which may need a filter that only the project has, but must not take a signer or `git-lfs` from there. */
export function projectLastPath(project: string): NodeJS.ProcessEnv {
  const trusted = trustedPath(project)[pathVariable()];
  return trusted ? { [pathVariable()]: `${trusted}${path.delimiter}${process.env.PATH}` } : {};
}

export function findOnPath(name: string, project: string): string | undefined {
  const folders = pathFolders();
  if (isWindows && process.env.APPDATA) folders.push(path.join(process.env.APPDATA, 'npm'));
  if (isWindows) folders.push(path.join(homedir(), '.local', 'bin'));
  return folders
    .flatMap((folder) => (isWindows ? ['.exe', '.cmd'] : ['']).map((suffix) => path.join(folder, name + suffix)))
    .find((file) => isRunnable(file) && isTrusted(path.dirname(file), project));
}

/** Node cannot spawn a `.cmd`, and cmd.exe would mangle our quotes, so we run what the shim would have run. */
function shimTarget(shim: string): string {
  const mentioned = [...readText(shim).matchAll(/"%~?dp0%?\\?([^"]+\.(?:[cm]?js|exe))"/gi)].at(-1)?.[1];
  const target = mentioned && path.join(path.dirname(shim), ...mentioned.split('\\'));
  if (target && isFile(target)) return target;
  throw new UserError(`${shim} does not lead to a program that exists. Reinstall it, or name the .exe or .js itself.`);
}

export interface Wanted {
  name: string;
  /** The user's own choice: a path, or a name to look up. */
  chosen: string | undefined;
  project: string;
  remedy: string;
}

/** The real file behind a name, a link or a shim. */
export function locate({ name, chosen, project, remedy }: Wanted): string {
  const isPath = chosen !== undefined && /[\\/]|\.([cm]?js|exe|cmd)$/i.test(chosen);
  const spellings = isWindows ? ['.exe', '.cmd', ''] : [''];
  const found = isPath
    ? spellings.map((suffix) => resolveTyped(chosen) + suffix).find(isFile)
    : findOnPath(chosen ?? name, project);
  if (!found) throw new UserError(`${chosen ?? name} was not found. ${remedy}`);
  // Version managers tell by a link's name which program is wanted, so only links to scripts are followed.
  const file = /\.cmd$/i.test(found) ? shimTarget(found) : found;
  if (isScript(realPath(file))) return realPath(file);
  if (!isRunnable(file)) throw new UserError(`${file} is not executable. ${remedy}`);
  return file;
}

const isScript = (file: string) => /\.[cm]?js$/i.test(file);

export function asProgram(file: string): Program {
  if (!isScript(file)) return { file, args: [] };
  return { file: process.execPath, args: isDeno ? ['run', '-A', file] : [file] };
}

const QUICK_RUN_MS = 30_000;

/** Runs a program that answers at once and asks no model. */
export function runBriefly({ file, args, cwd, env }: Program & Partial<Invocation>) {
  const options = { cwd, env, encoding: 'utf8', timeout: QUICK_RUN_MS, windowsHide: true } as const;
  const { status, stdout, stderr, error } = spawnSync(file, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  return { status, stdout: stdout ?? '', stderr: error?.message ?? stderr };
}

export function versionOf(program: Program, env?: NodeJS.ProcessEnv): string {
  const { stdout } = runBriefly({ file: program.file, args: [...program.args, '--version'], ...(env && { env }) });
  return stdout.match(/\d+\.\d+[\w.-]*/)?.[0] ?? 'of unknown version';
}
