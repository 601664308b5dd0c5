import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { readRecord, statOf, toJson } from '#base/files';
import { isWindows, realPath, storePath } from '#base/paths';
import { oneLine } from '#base/text';
import { remove, writeWhole } from '#base/write';
import { windowsTool } from '#process/processes';
import type { Invocation, Program } from '#process/programs';
import { runBriefly } from '#process/programs';
import type { Access } from './access.ts';
import { asOverrides, profileOverrides } from './profile.ts';
import { withoutSecrets } from './secret-env.ts';

/** A failed probe may have been bad luck, and it costs the user protection, so it is soon tried again. */
const FAILURE_LASTS_MS = 10 * 60_000;

/** A command in Codex's sandbox, with no model involved. */
export function sandboxed(codex: Program, access: Access, command: string[], settings = {}): Invocation {
  const cwd = access.root;
  // `codex sandbox` has no --ignore-user-config, so it gets an empty home. On Windows the real one holds its set-up.
  const home = isWindows ? undefined : storePath('sandbox-home');
  if (home) mkdirSync(home, { recursive: true });
  const overrides = [...asOverrides(settings), ...profileOverrides('confined', access)];
  const args = ['sandbox', '-P', 'confined', '-C', cwd, ...overrides];
  const env = { ...withoutSecrets(), ...(home && { CODEX_HOME: home }) };
  return { file: codex.file, args: [...codex.args, ...args, '--', ...command], cwd, env };
}

const ProbeSchema = v.object({
  reads: v.boolean(),
  blocksWrites: v.boolean(),
  hidesSecrets: v.boolean(),
  detail: v.string(),
  at: v.number(),
});

export type Probe = v.InferOutput<typeof ProbeSchema>;

const cacheFile = () => storePath('probes.json');

const readCache = () => readRecord(cacheFile(), v.record(v.string(), ProbeSchema)) ?? {};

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
    const access = { root: folder, hidden: isWindows ? [] : hidden, network: false, isProven: true };
    const command = isWindows
      ? [windowsTool('cmd.exe'), '/d', '/c', 'type open & echo x> written']
      : ['/bin/sh', '-c', 'cat open hidden app/*/hidden; echo x > written'];
    const { stdout, stderr } = runBriefly(sandboxed(codex, access, command, settings));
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

const SANDBOX_ERROR = /^(bwrap:|sandbox-exec:|.{0,200}(sandbox helper failed|windows sandbox|CreateProcessAsUser)).*/im;

/** The line in which the sandbox says that it did not start. */
export function sandboxErrorIn(output: string): string | undefined {
  const line = output.slice(0, 4000).match(SANDBOX_ERROR)?.[0];
  return line && oneLine(line, 200);
}
