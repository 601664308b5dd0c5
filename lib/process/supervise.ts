import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import path from 'node:path';
import { messageOf, UserError } from '#base/errors';
import { followLines } from '#base/line-reader';
import { isWindows } from '#base/paths';
import { PRIVATE, remove, writeWhole } from '#base/write';
import type { Lock } from './lock.ts';
import { endSession, endTree } from './processes.ts';
import type { Invocation } from './programs.ts';

const TICK_MS = 100;

/** A CLI says as it starts if it has replaced our sandbox, and must be stopped before its first command. */
const [EARLY_TICK_MS, EARLY_MS] = [20, 3000];

/** How long a program may linger after it has given its result. */
const LINGER_MS = 2000;

export interface Limits {
  /** Seconds; 0 for none. */
  timeout: number;
  idleTimeout: number;
}

/** A long piece of work: under which lock and limits it runs, and where its output goes. */
export interface Job {
  lock: Lock;
  limits: Limits;
  outputFile: string;
  /** Where stderr goes, if not to `outputFile`. */
  errorFile?: string;
  onProgress?(activity: string, seconds: number): void;
}

interface Supervision extends Job {
  input?: string;
  onLine?(line: string): void;
  /** Called a few times a second, to say if the output so far settles the matter. */
  onTick?(seconds: number): 'finished' | 'hopeless' | undefined;
}

export type StopReason = 'timeout' | 'idle' | 'cancelled' | 'finished' | 'hopeless';

export interface Exit {
  code: number | null;
  signal?: string | null | undefined;
  stopped?: StopReason | undefined;
}

/**
 * Runs a program to its end, and leaves none of its processes behind. It writes straight to files, so what it has
 * said outlives us if we are killed, and no pipe is needed inside Codex's sandbox, where some pipes fail.
 */
export async function supervise(invocation: Invocation, supervision: Supervision): Promise<Exit> {
  const { lock, limits, input, outputFile, errorFile, onLine, onTick } = supervision;
  if (lock.cancelled) return { code: null, stopped: 'cancelled' };
  mkdirSync(path.dirname(outputFile), { recursive: true });
  const files = Object.entries(invocation.files ?? {});
  for (const [file, text] of files) writeWhole(file, text, { durable: false, mode: PRIVATE });
  const output = openSync(outputFile, 'w');
  const errors = errorFile ? openSync(errorFile, 'w') : output;
  const child = spawn(invocation.file, invocation.args, {
    cwd: invocation.cwd,
    env: invocation.env,
    stdio: [input === undefined ? 'ignore' : 'pipe', output, errors],
    // A group of its own can be ended as one. On Windows, a child that is not detached dies with us.
    detached: !isWindows,
    windowsHide: true,
    windowsVerbatimArguments: invocation.verbatim ?? false,
  });
  for (const descriptor of new Set([output, errors])) closeSync(descriptor);
  const { pid } = child;
  if (pid === undefined) {
    const error = await new Promise((resolve) => child.on('error', resolve));
    throw new UserError(`${invocation.file} would not start (${messageOf(error)}). Reinstall it.`, 2);
  }

  let exit: Exit | undefined;
  let wake = () => {};
  child.on('exit', (code, endedBy) => {
    exit = { code, signal: endedBy };
    wake();
  });
  const reader = onLine && followLines(outputFile, onLine);
  const began = performance.now();
  let lastHeard = began;

  function reasonToStop(): StopReason | undefined {
    const now = performance.now();
    if (reader?.read()) lastHeard = now;
    const verdict = onTick?.((now - began) / 1000);
    if (verdict === 'finished') return now - lastHeard > LINGER_MS ? verdict : undefined;
    if (lock.cancelled) return 'cancelled';
    if (limits.timeout && now - began > limits.timeout * 1000) return 'timeout';
    if (limits.idleTimeout && now - lastHeard > limits.idleTimeout * 1000) return 'idle';
    return verdict;
  }

  let stopped: StopReason | undefined;
  let untrack: (() => void) | undefined;
  let ticker: NodeJS.Timeout | undefined;
  try {
    // An agent does nothing until it has its prompt, so it is on record before it can be orphaned at work.
    untrack = lock.track(pid);
    // A program that exits without reading its input is judged by its exit code.
    child.stdin?.on('error', () => {}).end(input);
    while (!exit && !stopped) {
      await new Promise<void>((resolve) => {
        wake = resolve;
        ticker = setTimeout(resolve, performance.now() - began < EARLY_MS ? EARLY_TICK_MS : TICK_MS);
      });
      if (!exit) stopped = reasonToStop();
    }
  } finally {
    clearTimeout(ticker);
    if (!exit) await endTree(pid);
    if (!isWindows) endSession(pid);
    untrack?.();
    reader?.finish();
    for (const [file] of files) remove(file);
  }
  // A host that stops us signals the whole tree, so the child may die of it first.
  return {
    code: exit?.code ?? null,
    signal: exit?.signal,
    stopped: stopped ?? (lock.cancelled && exit?.code !== 0 ? 'cancelled' : undefined),
  };
}
