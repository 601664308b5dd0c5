import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import path from 'node:path';
import { attempt, errorCode } from '#base/errors';
import { entriesOf } from '#base/files';
import { isWindows } from '#base/paths';

const isLinux = process.platform === 'linux';

/** How long a process has to obey SIGTERM. */
const GRACE_MS = 1500;

/** `ps` gives a start time to the second; /proc to the hundredth. */
const CLOCK_SLACK_MS = isLinux ? 250 : 1500;

interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Known only on Linux. */
  session?: number;
  startedAt: number;
}

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Polls until `isDone`, and says whether that happened in time. */
export async function waitUntil(isDone: () => boolean, limitMs: number): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  for (let pause = 5; !isDone(); pause = Math.min(pause * 2, 200)) {
    if (performance.now() >= deadline) return false;
    await sleep(pause);
  }
  return true;
}

/** A zombie counts as gone. */
function fromProc(pid: number): ProcessInfo | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!fields || fields[0] === 'Z') return undefined;
  const ageMs = uptime() * 1000 - Number(fields[19]) * 10;
  return {
    pid,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    startedAt: Date.now() - ageMs,
  };
}

const outputOf = (program: string, args: string[], env = process.env) =>
  spawnSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'], env, windowsHide: true }).stdout ??
  '';

export const windowsTool = (name: string) => path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);

function processTable(): ProcessInfo[] {
  if (isLinux) return entriesOf('/proc').flatMap(({ name }) => (/^\d+$/.test(name) && fromProc(Number(name))) || []);
  const rows = outputOf('/bin/ps', ['-A', '-o', 'pid=,ppid=,pgid=,lstart='], { LC_ALL: 'C', TZ: 'UTC' });
  return [...rows.matchAll(/^ *(\d+) +(\d+) +(\d+) +(.+)$/gm)].map(([, pid, parent, group, started]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    startedAt: Date.parse(`${started?.trim()} UTC`),
  }));
}

export function isAlive(pid: number): boolean {
  if (isLinux) return fromProc(pid) !== undefined;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

function startTime(pid: number): number | undefined {
  if (isLinux) return fromProc(pid)?.startedAt;
  if (!isWindows) return processTable().find((info) => info.pid === pid)?.startedAt;
  const query = `(Get-Process -Id ${pid}).StartTime.ToUniversalTime().ToString('o')`;
  const shell = windowsTool('WindowsPowerShell\\v1.0\\powershell.exe');
  return Date.parse(outputOf(shell, ['-NoProfile', '-NonInteractive', '-Command', query]).trim()) || undefined;
}

/** Whether the process with this pid existed at `time`, and so is no newcomer that reuses it. Undefined if unknown. */
export function existedAt(pid: number, time: number): boolean | undefined {
  const started = startTime(pid);
  return started === undefined ? undefined : started <= time + CLOCK_SLACK_MS;
}

export const signal = (pid: number, name: NodeJS.Signals) => void attempt(() => process.kill(pid, name));

/** Codex can leave a `bwrap` waiting for ever, in its session but in another group. */
const isLedBy = (leader: number, { group, session }: ProcessInfo) => group === leader || session === leader;

/** Ends a process that leads its own group, with everything that it started. */
export async function endTree(leader: number): Promise<void> {
  if (isWindows) {
    outputOf(windowsTool('taskkill.exe'), ['/T', '/F', '/PID', String(leader)]);
    return signal(leader, 'SIGKILL');
  }
  // Listed first, because a child in a group of its own cannot be traced once its parent is gone.
  const table = processTable();
  const family = new Set([leader, ...table.filter((info) => isLedBy(leader, info)).map((info) => info.pid)]);
  for (const pid of family) for (const info of table) if (info.parent === pid) family.add(info.pid);
  for (const name of ['SIGTERM', 'SIGKILL'] as const) {
    for (const pid of [-leader, ...family]) signal(pid, name);
    if (await waitUntil(() => ![...family].some(isAlive), GRACE_MS)) break;
  }
  signal(-leader, 'SIGKILL');
}

/** Ends what a program has left behind, once it has exited itself. Outside Linux, listing processes would cost one. */
export function endSession(leader: number): void {
  signal(-leader, 'SIGKILL');
  for (const info of isLinux ? processTable() : []) if (isLedBy(leader, info)) signal(info.pid, 'SIGKILL');
}

/** Ends what is left of a group that was known to be ours at `time`. On Windows, children die with their parent. */
export async function endOrphans(leader: number, time: number): Promise<void> {
  const isOurs = (info: ProcessInfo) => isLedBy(leader, info) && info.startedAt <= time + CLOCK_SLACK_MS;
  if (!isWindows && processTable().some(isOurs)) await endTree(leader);
}
