import type * as v from 'valibot';
import type { Report } from '#cli/output';
import type { Invocation, Program } from '#process/programs';
import type { Job } from '#process/supervise';
import type { Access } from '#safety/access';
import type { AgentName, Failure } from './failures.ts';
import type { Usage } from './usage.ts';

/** A conversation that a later turn can resume. */
export interface Thread {
  id: string;
  /** Its running total, where the CLI reports only that. */
  usage?: Usage | undefined;
}

/** One question to a model. A seat, such as the reviewer's, is a prompt, an access and a schema. */
export interface Turn<T = string> {
  access: Access;
  /** A fresh thread knows nothing, so it may need a longer prompt. */
  prompt(isFresh: boolean): string;
  /** The shape of the reply, for us and for the CLI. Without one, the reply is text. */
  output?: { schema: v.GenericSchema<unknown, T>; jsonSchema: object };
  /** The thread to resume; `new` begins one. Without either, no thread need be kept. */
  thread?: Thread | 'new' | undefined;
  model?: string | null | undefined;
  effort?: string | null | undefined;
  /** Give the agent the user's own tools, which no sandbox covers. */
  userTools?: boolean;
}

/** Exactly one of `value` and `failure` is set. */
export interface Reply<T = string> {
  value?: T | undefined;
  failure?: Failure | undefined;
  /** For the next turn to resume. */
  thread: Thread | undefined;
  /** This turn's own. */
  usage?: Usage | undefined;
  /** How many of its commands or reads succeeded. */
  reads: number;
  /** Why its sandbox did not start, in the sandbox's own words. */
  sandboxError?: string | undefined;
  /** The commands that it ran. */
  commands?: Transcript['commands'];
  /** What the sandbox seems to have kept from them, each with the consent that opens it. */
  blocks?: string[];
  /** In US dollars, where the CLI reports one. */
  cost?: number | undefined;
}

export interface Diagnosis {
  name: string;
  result: 'ok' | 'warn' | 'fail';
  detail: string;
}

export const diagnosis = (
  name: string,
  isOk: boolean,
  good: string,
  bad: string,
  result: 'warn' | 'fail' = 'fail',
): Diagnosis => (isOk ? { name, result: 'ok', detail: good } : { name, result, detail: bad });

export interface Agent {
  name: AgentName;
  /** Starts nothing. Refuses an access that it cannot enforce. */
  invocation(turn: Turn<unknown>): Invocation;
  /** What `--dry-run` prints. */
  preview(turn: Turn<unknown>): Report;
  run<T>(turn: Turn<T>, job: Job): Promise<Reply<T>>;
  /** What became of a turn whose command was killed, from the output that the CLI had written. */
  salvage<T>(turn: Pick<Turn<T>, 'output' | 'thread'>, outputFile: string): Reply<T>;
  /** Launches the CLI as a turn would, and stops short of any request. */
  diagnose(access: Access): Diagnosis[];
}

/** What a CLI's events add up to. */
export interface Transcript {
  thread?: string | undefined;
  /** The latest message, if nothing has happened since that makes it less than final. */
  reply?: string | undefined;
  /** The reply as JSON, from a CLI that gives that apart from the text. */
  structured?: string;
  end?: 'completed' | 'failed';
  error?: string | undefined;
  /** The CLI is retrying what will not succeed, for the reason in `error`. */
  isHopeless?: boolean;
  /** The statuses of the failed requests since the last answer. */
  retries: number[];
  usage?: Usage | undefined;
  cost?: number | undefined;
  /** When a usage limit ends, in milliseconds since 1970. */
  resetsAt?: number | undefined;
  /** The CLI has put another sandbox in the place of ours. */
  isUnconfined?: boolean;
  commands: { command: string; exitCode: number | null }[];
  /** The end of what its failed commands printed. */
  failedOutput: string;
  activity: string;
  reads: number;
  sandboxError?: string | undefined;
}

/** All that differs between two vendors' CLIs. */
export interface Cli extends Pick<Agent, 'name' | 'diagnose'> {
  program(): Program;
  /** `dropped` are settings that the CLI has rejected. */
  invocation(turn: Turn<unknown>, thread: string | undefined, dropped: string[]): Invocation;
  /** Adds one line of output to the transcript. Lines that are no known event are passed over. */
  fold(transcript: Transcript, line: string): void;
  /** How it says that it no longer has a thread. */
  lostThread: RegExp;
  /** A setting that stderr rejects, if a turn can do without it. */
  droppable?(stderr: string): string | undefined;
  isUsageCumulative: boolean;
  /** Seconds to wait before each new try after a rate limit, for a CLI that does not retry one itself. */
  rateLimitWaits: number[];
}
