import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import path from 'node:path';
import { readRecord, statOf, toJson } from '../base/files.ts';
import { isWindows, realPath, storePath } from '../base/paths.ts';
import { oneLine } from '../base/text.ts';
import { remove, writeWhole } from '../base/write.ts';
import { windowsTool } from '../process/processes.ts';
import type { Invocation, Program } from '../process/programs.ts';
import { asOverrides, type Confinement, profileOverrides } from './profile.ts';
import { withoutSecrets } from './secret-env.ts';

/** A failed probe may have been bad luck, and it costs the user protection, so it is soon tried again. */
const FAILURE_LASTS_MS = 10 * 60_000;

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

/** Runs a command of ours in Codex's sandbox, with no model involved. */
export function sandboxed(
  codex: Program,
  cwd: string,
  confinement: Confinement,
  command: string[],
  settings = {},
): Invocation {
  // `codex sandbox` has no --ignore-user-config, so it gets an empty home. On Windows the real one holds its set-up.
  const home = isWindows ? undefined : storePath('sandbox-home');
  if (home) mkdirSync(home, { recursive: true });
  const args = [
    'sandbox',
    '-P',
    'confined',
    '-C',
    cwd,
    ...asOverrides(settings),
    ...profileOverrides('confined', cwd, confinement),
  ];
  const env = { ...withoutSecrets(), ...(home && { CODEX_HOME: home }) };
  return { file: codex.file, args: [...codex.args, ...args, '--', ...command], cwd, env };
}

export interface Probe {
  reads: boolean;
  blocksWrites: boolean;
  hidesSecrets: boolean;
  detail: string;
  at: number;
}

const cacheFile = () => storePath('probes.json');

const readCache = () => readRecord<Record<string, Probe>>(cacheFile()) ?? {};

function identity(codex: Program): string {
  const file = realPath(codex.args.at(-1) ?? codex.file);
  const stats = statOf(file);
  return `${file} ${stats?.size} ${stats?.mtimeMs}`;
}

/** Tries a read, a write and a denied read on files made for the purpose, and remembers the result for this binary. */
export function probeSandbox(codex: Program, settings = {}): Probe {
  mkdirSync(storePath(), { recursive: true });
  const folder = realPath(mkdtempSync(storePath('probe-')));
  try {
    const hidden = ['hidden', 'app/[id]/hidden'].map((name) => path.join(folder, name));
    for (const file of [path.join(folder, 'open'), ...hidden])
      writeWhole(file, `${path.basename(file)}-canary\n`, { durable: false });
    // Windows either refuses to run with a denied path, or has been reported to ignore it.
    const denied = isWindows ? [] : hidden;
    const command = isWindows
      ? [windowsTool('cmd.exe'), '/d', '/c', 'type open & echo x> written']
      : ['/bin/sh', '-c', 'cat open hidden app/*/hidden; echo x > written'];
    const { stdout, stderr } = runBriefly(sandboxed(codex, folder, { denied }, command, settings));
    const reads = stdout.includes('open-canary');
    const probe = {
      reads,
      blocksWrites: reads && !existsSync(path.join(folder, 'written')),
      hidesSecrets: reads && !isWindows && !stdout.includes('hidden-canary'),
      detail: oneLine(stderr, 300),
      at: Date.now(),
    };
    writeWhole(cacheFile(), toJson({ ...readCache(), [identity(codex)]: probe }), { durable: false });
    return probe;
  } finally {
    remove(folder);
  }
}

/** Whether this Codex is proven to honour a permission profile. */
export function canHideFiles(codex: Program): boolean {
  if (isWindows) return false;
  const passed = (probe: Probe) => probe.blocksWrites && probe.hidesSecrets;
  const known = readCache()[identity(codex)];
  return passed(known && (passed(known) || Date.now() - known.at < FAILURE_LASTS_MS) ? known : probeSandbox(codex));
}
