import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { attempt, UserError } from '#base/errors';
import { describeIssue } from '#base/files';
import { followLines, readEnd } from '#base/line-reader';
import { isWindows } from '#base/paths';
import { grouped } from '#base/text';
import { dryRunReport } from '#cli/shell';
import { waitUntil } from '#process/processes';
import { versionOf } from '#process/programs';
import { type Job, supervise } from '#process/supervise';
import { explainBlocks } from '#safety/blocks';
import { clearTemp } from '#safety/confined';
import { PROFILE_REPLACED } from '#safety/probe';
import { sandboxDidNotStart, sandboxErrorIn } from '#safety/sandbox';
import type { Agent, Cli, Reply, Transcript, Turn } from './agent.ts';
import { type Failure, failure, kindOfError, resetTimeIn, stoppedByUs } from './failures.ts';
import { usageSince } from './usage.ts';

/** Codex refuses a prompt of more than 1,048,576 characters, but only once the thread has begun. */
export const MAX_PROMPT = 1_000_000;

export function requirePromptFits(prompt: string): string {
  if (prompt.length <= MAX_PROMPT) return prompt;
  throw new UserError(
    `The prompt has ${grouped(prompt.length)} characters, over the limit of ${grouped(MAX_PROMPT)}. ` +
      'Shorten it, or leave the bulk in a file for the agent to read.',
  );
}

/** A line for the rules of any turn that runs commands. */
export const PLATFORM_HINT =
  isWindows && '- PowerShell garbles UTF-8 in this sandbox; "cmd /c type FILE" reads it intact.';

type Asked<T> = Pick<Turn<T>, 'output' | 'thread'>;

/** Given an id that is not a UUID, Codex silently starts a new thread. */
export const resumed = ({ thread }: Pick<Turn, 'thread'>) =>
  typeof thread === 'object' && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(thread.id) ? thread : undefined;

const emptyTranscript = (): Transcript => ({
  activity: 'starting',
  reads: 0,
  retries: [],
  commands: [],
  failedOutput: '',
});

/** Codex must give every key of a schema, so it gives null for one that it would leave out. */
const withoutNulls = (_: string, value: unknown) => value ?? undefined;

function outcomeOf<T>(
  { name }: Cli,
  { output }: Asked<T>,
  transcript: Transcript,
): Pick<Reply<T>, 'value' | 'failure'> {
  const reply = output ? (transcript.structured ?? transcript.reply) : transcript.reply;
  const none = (why: string) => ({ failure: failure(name, 'no-answer', why) });
  if (!reply?.trim()) return none(output ? 'it gave no structured output' : 'the turn ended without a reply');
  if (!output) return { value: reply as T };
  const parsed = v.safeParse(
    output.schema,
    attempt(() => JSON.parse(reply, withoutNulls)),
  );
  return parsed.success
    ? { value: parsed.output }
    : none(`its structured output is not valid: ${describeIssue(parsed.issues)}`);
}

/** `unfinished` is the failure for a turn whose events tell of no end. */
function replyOf<T>(cli: Cli, turn: Asked<T>, transcript: Transcript, unfinished: () => Failure): Reply<T> {
  const { end, error, usage, reads, sandboxError, commands, cost, isUnconfined } = transcript;
  const failed = () =>
    end && error
      ? { ...failure(cli.name, kindOfError(error), error), resetsAt: transcript.resetsAt ?? resetTimeIn(error) }
      : unfinished();
  const outcome =
    end === 'completed' && !isUnconfined
      ? outcomeOf(cli, turn, transcript)
      : { failure: isUnconfined ? failure(cli.name, 'sandbox', PROFILE_REPLACED) : failed() };
  const id = outcome.failure?.kind === 'context' ? undefined : (transcript.thread ?? resumed(turn)?.id);
  const before = [resumed(turn)].find((thread) => thread?.id === id)?.usage;
  return {
    ...outcome,
    thread: id && turn.thread ? { id, usage: cli.isUsageCumulative ? (usage ?? before) : undefined } : undefined,
    usage: usage && usageSince(before, usage),
    reads,
    sandboxError,
    commands,
    cost,
    blocks: [],
  };
}

/** After a change of account, the provider can no longer read the reasoning that a thread carries. */
const UNREADABLE_THREAD = /encrypted.content/i;

/** Starts again only for a lost thread, a rate limit or a setting that can be dropped, never with a weaker sandbox. */
async function runTurn<T>(
  cli: Cli,
  turn: Turn<T>,
  job: Job,
  dropped: string[] = [],
  waits = cli.rateLimitWaits,
): Promise<Reply<T>> {
  const thread = resumed(turn)?.id;
  const transcript = emptyTranscript();
  const isOtherThread = () => Boolean(thread && transcript.thread && transcript.thread !== thread);
  const exit = await supervise(cli.invocation(turn, thread, dropped), {
    ...job,
    input: turn.prompt(!thread),
    onLine: (line) => cli.fold(transcript, line),
    onTick(seconds) {
      job.onProgress?.(transcript.activity, seconds);
      return isOtherThread() || transcript.isHopeless || transcript.isUnconfined
        ? 'hopeless'
        : transcript.end && 'finished';
    },
  });
  const stderr = attempt(() => readEnd(job.errorFile ?? job.outputFile, 'tail', 4000).trim()) ?? '';
  transcript.sandboxError ??= sandboxErrorIn(stderr);
  const hasBegun = transcript.thread !== undefined;
  const error = (transcript.end === 'failed' && transcript.error) || '';
  const isLost =
    thread && (isOtherThread() || UNREADABLE_THREAD.test(error) || (!hasBegun && cli.lostThread.test(stderr)));
  if (isLost) return runTurn(cli, { ...turn, thread: 'new' }, job, dropped, waits);
  const [wait, ...later] = waits;
  if (wait && transcript.thread && kindOfError(error) === 'rate-limit') {
    job.onProgress?.(`rate-limited; waiting ${wait} s`, 0);
    await waitUntil(() => job.lock.cancelled, wait * 1000);
    // The thread has kept the question, and whatever was done before the limit.
    const prompt = (isFresh: boolean) => (isFresh ? turn.prompt(true) : 'A rate limit interrupted you. Go on.\n');
    return runTurn(cli, { ...turn, prompt, thread: { ...resumed(turn), id: transcript.thread } }, job, dropped, later);
  }
  const rejected = !hasBegun && cli.droppable?.(stderr);
  if (rejected && !dropped.includes(rejected)) return runTurn(cli, turn, job, [...dropped, rejected], waits);

  // A CLI that we stop may report that as an error of its own.
  const stopped = stoppedByUs(cli.name, exit.stopped, job.limits);
  if (stopped) transcript.error = undefined;
  const reply = replyOf(cli, turn, transcript, () => {
    const cause = (transcript.isHopeless && transcript.error) || stderr.slice(-500) || transcript.error;
    if (stopped) return stopped;
    if (exit.signal && !exit.stopped) return failure(cli.name, 'killed', `it was ended by ${exit.signal}`);
    if (!hasBegun && transcript.sandboxError)
      return failure(cli.name, 'sandbox', sandboxDidNotStart(stderr.match(/bwrap:.*/)?.[0] ?? stderr.slice(-300)));
    if (!cause) return failure(cli.name, 'other', `it exited (code ${exit.code}) before the turn ended`);
    const kind = kindOfError(cause);
    return failure(cli.name, kind, kind === 'setup' ? `${cli.name} ${versionOf(cli.program())} says: ${cause}` : cause);
  });
  return { ...reply, blocks: explainBlocks(transcript.failedOutput, turn.access) };
}

export function agentOn(cli: Cli): Agent {
  const invocation = (turn: Turn<unknown>) => {
    requirePromptFits(turn.prompt(!resumed(turn)));
    return cli.invocation(turn, resumed(turn)?.id, []);
  };
  return {
    name: cli.name,
    diagnose: cli.diagnose,
    invocation,
    preview: (turn) => dryRunReport(invocation(turn), turn.prompt(!resumed(turn))),
    run: (turn, job) => runTurn(cli, turn, job).finally(() => clearTemp(turn.access)),
    salvage(turn, outputFile) {
      const transcript = emptyTranscript();
      if (existsSync(outputFile)) followLines(outputFile, (line) => cli.fold(transcript, line)).finish();
      return replyOf(cli, turn, transcript, () =>
        failure(cli.name, 'interrupted', 'the turn was killed before a reply arrived'),
      );
    },
  };
}
