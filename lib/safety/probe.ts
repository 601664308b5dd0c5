import { existsSync, mkdirSync, mkdtempSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { UserError } from '#base/errors';
import { readRecord, statOf, toJson } from '#base/files';
import { isWindows, outermost, realPath, storePath } from '#base/paths';
import { oneLine } from '#base/text';
import { remove, writeWhole } from '#base/write';
import { hostSandboxAdvice } from '#cli/host';
import { windowsTool } from '#process/processes';
import { asProgram, type Program, runBriefly } from '#process/programs';
import { type Access, type Sandbox, sandboxNeeds } from './access.ts';
import { findCodex } from './codex-program.ts';
import { PROFILE, sandboxDidNotStart, sandboxErrorIn, sandboxed } from './sandbox.ts';

/** A failed probe may have been bad luck, and it costs the user protection, so it is soon tried again. */
const [FAILURE_LASTS_MS, SUCCESS_LASTS_MS] = [10 * 60_000, 24 * 3_600_000];

/** An administrator's settings here can replace our profile, or open the network, without a word from Codex. */
const MANAGED_FILES = ['config.toml', 'managed_config.toml', 'requirements.toml'];

export const codexSystemFile = (name: string) =>
  path.join(isWindows ? `${process.env.ProgramData}/OpenAI/Codex` : '/etc/codex', name);

/** Runs inside the sandbox. It says whether it can listen, in which network namespace, and what the proxy answers. */
const NETWORK_SCRIPT = `import { readlinkSync, writeSync } from 'node:fs'; import net from 'node:net';
const say = (text) => writeSync(1, text + '\\n');
say(readlinkSync('/proc/self/ns/net'));
const server = net.createServer().listen(0, '127.0.0.1', () => net.connect(server.address().port, '127.0.0.1', () => {
  const { hostname, port } = new URL(process.env.HTTP_PROXY);
  const proxy = net.connect(port, hostname).on('data', (answer) => (say('proxy ' + answer), process.exit()));
  proxy.write('CONNECT probe.invalid:443 HTTP/1.1\\r\\nHost: probe.invalid:443\\r\\n\\r\\n');
}));
setTimeout(process.exit, 5000);
`;

const seen = v.boolean();

const ProbeSchema = v.object({
  reads: seen,
  blocksWrites: seen,
  hidesSecrets: seen,
  /** What is not listed is absent, and the scratch folder can be written. */
  hasAllowList: seen,
  hasLoopback: seen,
  detail: v.string(),
  at: v.number(),
});

export type Probe = v.InferOutput<typeof ProbeSchema>;

const cacheFile = () => storePath('probes.json');

const readCache = () => readRecord(cacheFile(), v.record(v.string(), ProbeSchema)) ?? {};

const identity = (codex: Program) =>
  [realPath(codex.args.at(-1) ?? codex.file), ...MANAGED_FILES.map(codexSystemFile)]
    .map((file) => `${file} ${statOf(file)?.size} ${statOf(file)?.mtimeMs}`)
    .join();

/** Tries reads, writes and connections on files and sockets made for the purpose. */
function tryProfile(
  codex: Program,
  folder: string,
  kind: { isListed: boolean; hasLoopback: boolean },
  settings: object,
): Probe {
  const [root, work] = [path.join(folder, 'project'), path.join(folder, 'scratch')];
  const hidden = ['hidden', 'app/[id]/hidden'].map((name) => path.join(root, name));
  for (const file of [path.join(root, 'open'), path.join(folder, 'outside'), ...hidden])
    writeWhole(file, `${path.basename(file)}-canary\n`, { durable: false });
  writeWhole(path.join(root, 'network.mjs'), NETWORK_SCRIPT, { durable: false });
  for (const each of [work, path.join(root, 'written')]) remove(each);
  mkdirSync(work);
  const access: Access = {
    root,
    readable: kind.isListed ? outermost([root, ...sandboxNeeds(codex, root)]) : undefined,
    // Windows either refuses to run with a denied path or a second writable folder, or has been reported to ignore them.
    hidden: isWindows ? [] : hidden,
    scratch: isWindows ? undefined : { work, aids: work, env: {}, gitCommonDir: undefined },
    network: [],
    env: {},
    sandbox: { codex, level: 'allow-list', hasLoopback: kind.hasLoopback },
  };
  const network = asProgram('network.mjs');
  const command = isWindows
    ? { file: windowsTool('cmd.exe'), args: ['/d', '/c', 'type open & echo x> written'] }
    : {
        file: '/bin/sh',
        args: [
          '-c',
          'cat open hidden app/*/hidden ../outside; echo x > written; echo x > ../scratch/written; "$@"',
          'sh',
          ...(kind.hasLoopback ? [network.file, ...network.args] : []),
        ],
      };
  const { stdout, stderr } = runBriefly(
    sandboxed(codex, access, { ...command, cwd: root, env: {} }, settings, ['--include-managed-config']),
  );
  const reads = stdout.includes('open-canary');
  return {
    reads,
    blocksWrites: reads && !existsSync(path.join(root, 'written')),
    hidesSecrets: reads && !isWindows && !stdout.includes('hidden-canary'),
    hasAllowList:
      reads && kind.isListed && !stdout.includes('outside-canary') && existsSync(path.join(work, 'written')),
    hasLoopback: /^proxy HTTP\S+ 403/m.test(stdout) && !stdout.includes(readlinkSync('/proc/self/ns/net')),
    detail: sandboxErrorIn(stderr) ?? oneLine(stderr, 300),
    at: Date.now(),
  };
}

/** Finds the strictest profile that holds, and remembers it for this binary and these managed settings. */
export function probeSandbox(codex: Program, settings = {}): Probe {
  const advice = hostSandboxAdvice();
  if (advice) throw new UserError(advice);
  mkdirSync(storePath(), { recursive: true });
  const folder = realPath(mkdtempSync(storePath('probe-')));
  try {
    const trial = (isListed: boolean, hasLoopback: boolean) =>
      tryProfile(codex, folder, { isListed, hasLoopback }, settings);
    // On macOS a command that may listen reaches the host's own loopback.
    let probe = process.platform === 'linux' ? trial(true, true) : undefined;
    if (!probe?.hasLoopback && !isWindows) probe = trial(true, false);
    if (!probe?.hasAllowList || !probe.hidesSecrets) probe = trial(false, false);
    writeWhole(cacheFile(), toJson({ ...readCache(), [identity(codex)]: probe }), { durable: false });
    return probe;
  } finally {
    remove(folder);
  }
}

export const PROFILE_REPLACED =
  "This machine's managed Codex settings replace our permission profile, so a command would not be confined. " +
  `An administrator can add "${PROFILE}" to allowed_permission_profiles.`;

export function sandboxFrom(codex: Program, probe: Probe): Sandbox {
  const level = !probe.hidesSecrets || !probe.blocksWrites ? 'plain' : probe.hasAllowList ? 'allow-list' : 'deny-list';
  return { codex, level, hasLoopback: level !== 'plain' && probe.hasLoopback };
}

/** Finds Codex, and what its sandbox enforces here. Refuses one that cannot start, or that ignores our profile. */
export function findSandbox(project: string, codexBin?: string): Sandbox {
  const codex = findCodex(codexBin, project);
  const advice = hostSandboxAdvice();
  if (advice) throw new UserError(advice);
  if (isWindows) return { codex, level: 'plain', hasLoopback: false };
  const known = readCache()[identity(codex)];
  const isRefused = (probe: Probe) => (probe.reads ? !probe.blocksWrites : sandboxErrorIn(probe.detail));
  const isFresh =
    known && !isRefused(known) && Date.now() - known.at < (known.hidesSecrets ? SUCCESS_LASTS_MS : FAILURE_LASTS_MS);
  const probe = isFresh ? known : probeSandbox(codex);
  if (isRefused(probe)) throw new UserError(probe.reads ? PROFILE_REPLACED : sandboxDidNotStart(probe.detail));
  return sandboxFrom(codex, probe);
}
