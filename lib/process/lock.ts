import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { attempt, errorCode, UserError } from '#base/errors';
import { readRecord } from '#base/files';
import { isWindows } from '#base/paths';
import { randomId } from '#base/random-id';
import { remove, writeWhole } from '#base/write';
import {
  endLeftovers,
  HEARTBEAT_MS,
  isLocked,
  isVisible,
  type Owner,
  OwnerSchema,
  pidSpace,
  readHolder,
  SILENCE_MS,
} from './lock-holder.ts';
import { signal, sleep, waitUntil } from './processes.ts';

/** How long to keep trying while the lock is empty, vanishing, going silent, or being taken over. */
const UNSETTLED_MS = SILENCE_MS + 5000;

/** How long a cancelled owner has to stop its agent and record that. */
const CANCEL_MS = 8000;

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export interface Lock {
  /** Whether `cancel`, Ctrl+C or SIGTERM has asked the work to stop. */
  readonly cancelled: boolean;
  /** Records the process group that is running, for the next command to end if we are killed. */
  track(agent: number): () => void;
}

/** Windows has no signal that a process can catch, and a sandbox sees no outer pid, so a cancel travels as a file. */
const cancelFile = (file: string) => `${file}.cancel`;

function create(file: string, owner: Owner): boolean {
  try {
    writeFileSync(file, JSON.stringify(owner), { flag: 'wx' });
  } catch (error) {
    // Windows answers EPERM while a deleted file is still open elsewhere.
    if (errorCode(error) === 'EEXIST' || (isWindows && errorCode(error) === 'EPERM')) return false;
    throw error;
  }
  return readRecord(file, OwnerSchema)?.token === owner.token;
}

/** Removes a dead owner's lock under a second lock, whose own dead owner is removed the same way. */
async function clearIfStale(file: string, owner: Owner): Promise<void> {
  if (readHolder(file)?.alive !== false) return;
  const takeover = `${file}.takeover`;
  if (!create(takeover, owner)) return clearIfStale(takeover, owner);
  try {
    await endLeftovers(file);
    if (readHolder(file)?.alive === false) remove(file);
  } finally {
    remove(takeover);
  }
}

async function acquire(file: string, owner: Owner, { advice, patienceMs = 0 }: Contention): Promise<void> {
  mkdirSync(path.dirname(file), { recursive: true });
  const began = performance.now();
  while (!create(file, owner)) {
    const holder = readHolder(file);
    const isFading = holder?.owner && !isVisible(holder.owner) && Date.now() - holder.touched > 4 * HEARTBEAT_MS;
    const rival = holder?.alive && !isFading ? holder.owner : undefined;
    if (performance.now() - began >= (rival ? patienceMs : UNSETTLED_MS)) {
      throw new UserError(`Another command${rival ? ` (pid ${rival.pid})` : ''} holds the lock ${file}. ${advice}`);
    }
    await clearIfStale(file, owner);
    if (existsSync(file)) await sleep(20);
  }
}

interface Contention {
  /** The way out, for when someone else holds the lock. */
  advice: string;
  patienceMs?: number;
}

export async function withLock<T>(file: string, contention: Contention, work: (lock: Lock) => T | Promise<T>) {
  const token = `${process.pid}-${randomId()}`;
  const owner = { pid: process.pid, started: new Date().toISOString(), token, space: pidSpace() };
  await acquire(file, owner, contention);
  const running = new Set<number>();
  const lock = {
    cancelled: false,
    track(agent: number) {
      writeWhole(file, JSON.stringify({ ...owner, agent, others: [...running] }), { durable: false });
      running.add(agent);
      return () => void running.delete(agent);
    },
  };
  const cancel = () => {
    lock.cancelled = true;
  };
  for (const name of SIGNALS) process.on(name, cancel);
  const heartbeat = setInterval(() => {
    attempt(() => utimesSync(file, new Date(), new Date()));
    if (readRecord(cancelFile(file), v.string()) === token) cancel();
  }, HEARTBEAT_MS);
  try {
    return await work(lock);
  } finally {
    clearInterval(heartbeat);
    if (readRecord(file, OwnerSchema)?.token === token) remove(file);
    for (const name of SIGNALS) process.off(name, cancel);
  }
}

/** Stops whoever holds the lock, by force if asking fails. Says whether anyone did. */
export async function cancelHolder(file: string): Promise<boolean> {
  const { owner, alive } = readHolder(file) ?? {};
  if (!owner || !alive) return false;
  writeWhole(cancelFile(file), JSON.stringify(owner.token ?? ''), { durable: false });
  const isGone = () => !isLocked(file) || readHolder(file)?.owner?.token !== owner.token;
  if (!(await waitUntil(isGone, CANCEL_MS)) && owner.token && isVisible(owner)) {
    signal(owner.pid, 'SIGKILL');
    await waitUntil(isGone, CANCEL_MS);
  }
  remove(cancelFile(file));
  return true;
}
