import { attempt, UserError } from '../../base/errors.ts';
import { readEnd } from '../../base/line-reader.ts';
import { isWindows } from '../../base/paths.ts';
import { grouped } from '../../base/text.ts';
import { type Exit, type Supervision, supervise } from '../../process/supervise.ts';
import { versionOf } from '../../safety/sandbox.ts';
import { type Failure, failure, kindOfError, stoppedByUs } from '../failures.ts';
import { emptyTranscript, finalReply, foldLine, sandboxErrorIn, type Transcript } from './events.ts';
import { type CodexSetup, codexInvocation, isDroppable } from './invocation.ts';

/** Codex refuses a prompt of more than 1,048,576 characters, but only once the thread has begun. */
export const MAX_PROMPT = 1_000_000;

export function requirePromptFits(prompt: string): string {
  if (prompt.length <= MAX_PROMPT) return prompt;
  throw new UserError(
    `The prompt has ${grouped(prompt.length)} characters, over the limit of ${grouped(MAX_PROMPT)}. ` +
      'Shorten it, or leave the bulk in a file for the agent to read.',
  );
}

/** A line for the rules of any Codex turn. */
export const PLATFORM_HINT =
  isWindows && '- PowerShell garbles UTF-8 in this sandbox; "cmd /c type FILE" reads it intact.';

/** Given an id that is not a UUID, `resume` silently starts a new thread. */
export const resumable = (thread: string | null | undefined) =>
  thread && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(thread) ? thread : undefined;

export const rejectedKey = (stderr: string) => stderr.match(/unknown configuration field `([^`]+)`/)?.[1];

export interface CodexTurn extends Pick<Supervision, 'lock' | 'limits' | 'outputFile'> {
  setup: CodexSetup;
  errorFile: string;
  thread: string | null | undefined;
  /** A fresh thread knows nothing, so it may need a longer prompt. */
  prompt(isFresh: boolean): string;
  onProgress(activity: string, seconds: number): void;
}

export interface TurnResult {
  transcript: Transcript;
  /** Exactly one of `reply` and `failure` is set. */
  reply?: string | undefined;
  failure?: Failure | undefined;
  /** The thread for the next turn to resume. */
  thread: string | undefined;
}

function failureOf(turn: CodexTurn, transcript: Transcript, exit: Exit, stderr: string): Failure {
  if (transcript.end === 'completed') return failure('Codex', 'no-answer', 'the turn ended without a reply');
  const stopped = transcript.end ? undefined : stoppedByUs('Codex', exit.stopped, turn.limits);
  if (stopped) return stopped;
  const cause = (transcript.end && transcript.error) || stderr.slice(-500) || transcript.error;
  if (!cause) return failure('Codex', 'other', `it exited (code ${exit.code}) before the turn ended`);
  const kind = kindOfError(cause);
  return failure('Codex', kind, kind === 'setup' ? `Codex ${versionOf(turn.setup.codex)} says: ${cause}` : cause);
}

/** Runs one turn. It starts again only for a lost thread or a rejected trimming flag, never with a weaker sandbox. */
export async function runCodexTurn(
  turn: CodexTurn,
  thread = resumable(turn.thread),
  dropped: string[] = [],
): Promise<TurnResult> {
  const transcript = emptyTranscript();
  const isStranger = () => Boolean(thread && transcript.thread && transcript.thread !== thread);
  const exit = await supervise(codexInvocation(turn.setup, thread, dropped), {
    ...turn,
    input: turn.prompt(!thread),
    onLine: (line) => foldLine(transcript, line),
    onTick(seconds) {
      turn.onProgress(transcript.activity, seconds);
      return isStranger() ? 'hopeless' : transcript.end && 'finished';
    },
  });
  const stderr = attempt(() => readEnd(turn.errorFile, 'tail', 4000).trim()) ?? '';
  transcript.sandboxError ??= sandboxErrorIn(stderr);

  if (isStranger() || (thread && !transcript.thread && /no rollout found|is archived/.test(stderr))) {
    return runCodexTurn({ ...turn, thread: undefined }, undefined, dropped);
  }
  const rejected = !transcript.thread && rejectedKey(stderr);
  if (rejected && isDroppable(rejected) && !dropped.includes(rejected)) {
    return runCodexTurn(turn, thread, [...dropped, rejected]);
  }

  const reply = finalReply(transcript);
  if (reply) return { transcript, reply, thread: transcript.thread ?? thread };
  const failed = failureOf(turn, transcript, exit, stderr);
  return { transcript, failure: failed, thread: failed.kind === 'context' ? undefined : (transcript.thread ?? thread) };
}
