import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import * as v from 'valibot';
import { attempt } from '#base/errors';
import { decode, statOf } from '#base/files';
import { endOrphans, existedAt, isAlive } from './processes.ts';

/** An owner touches its lock this often. */
export const HEARTBEAT_MS = 250;

/** After this much silence, an owner whose process we cannot inspect counts as dead. */
export const SILENCE_MS = 15_000;

/** A lock is empty for a moment between its creation and its first write. */
const EMPTY_MS = 1000;

const pid = v.pipe(v.number(), v.integer(), v.minValue(1));

const group = v.pipe(pid, v.minValue(2));

export const OwnerSchema = v.object({
  pid,
  token: v.optional(v.string()),
  space: v.optional(v.string()),
  /** The process group that the owner is running now. */
  agent: v.optional(group),
  /** Those that were still running when it began. */
  others: v.optional(v.array(group)),
});

export type Owner = v.InferOutput<typeof OwnerSchema>;

export interface Holder {
  owner: Owner | undefined;
  touched: number;
  alive: boolean;
}

/** Pids mean something only within one machine and namespace. Codex's sandbox has a namespace of its own. */
export const pidSpace = () => `${hostname()} ${attempt(() => readlinkSync('/proc/self/ns/pid')) ?? ''}`;

export const isVisible = (owner: Owner) => (owner.space ?? pidSpace()) === pidSpace();

function isStillHeld(owner: Owner | undefined, touched: number): boolean {
  const silence = Math.abs(Date.now() - touched);
  if (!owner) return silence < EMPTY_MS;
  if (!isVisible(owner)) return silence < SILENCE_MS;
  if (owner.pid === process.pid || !isAlive(owner.pid)) return false;
  // Outside Linux a start time costs a process, so a fresh heartbeat is taken on trust.
  if (process.platform !== 'linux' && silence < 8 * HEARTBEAT_MS) return true;
  return existedAt(owner.pid, touched) ?? silence < SILENCE_MS;
}

function look(file: string) {
  // The content is read before the time, so that the time is never older than the owner that it is held against.
  const bytes = attempt(() => readFileSync(file));
  const touched = statOf(file)?.mtimeMs;
  return touched === undefined ? undefined : { text: bytes ? decode(bytes) : '', touched };
}

export function readHolder(file: string): Holder | undefined {
  const seen = look(file);
  if (!seen) return undefined;
  const owner = attempt(() => v.parse(OwnerSchema, JSON.parse(seen.text)));
  const alive = isStillHeld(owner, seen.touched);
  // An owner that released the lock and exited while we looked is dead, but the file may be its successor's by now.
  if (!alive && look(file)?.text !== seen.text) return readHolder(file);
  return { owner, touched: seen.touched, alive };
}

export const isLocked = (file: string) => readHolder(file)?.alive ?? false;

/** Ends the agent that a killed owner left running. */
export async function endLeftovers(file: string): Promise<void> {
  const holder = readHolder(file);
  if (holder?.owner?.agent && !holder.alive && isVisible(holder.owner)) {
    for (const agent of [holder.owner.agent, ...(holder.owner.others ?? [])]) await endOrphans(agent, holder.touched);
  }
}

/** Whether a live command holds the lock. What a dead one left running is ended on the way. */
export async function isWorking(file: string): Promise<boolean> {
  await endLeftovers(file);
  return isLocked(file);
}
