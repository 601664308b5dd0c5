import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { attempt } from '../../base/errors.ts';
import { followLines, readEnd } from '../../base/line-reader.ts';
import type { Invocation } from '../../process/programs.ts';
import { type Supervision, supervise } from '../../process/supervise.ts';
import { type Failure, failure, kindOfError, stoppedByUs } from '../failures.ts';
import { NO_USAGE, type Usage } from '../usage.ts';

const tokens = v.nullish(v.number(), 0);

const ResultSchema = v.object({
  type: v.literal('result'),
  subtype: v.nullish(v.string(), ''),
  is_error: v.nullish(v.boolean(), false),
  result: v.nullish(v.string(), ''),
  errors: v.nullish(v.array(v.string()), []),
  api_error_status: v.nullish(v.number()),
  structured_output: v.optional(v.unknown()),
  usage: v.nullish(
    v.object({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: tokens,
    }),
  ),
});

const EventSchema = v.variant('type', [
  ResultSchema,
  v.object({ type: v.literal('system'), subtype: v.literal('api_retry'), error_status: v.nullish(v.number()) }),
  v.object({
    type: v.literal('assistant'),
    message: v.object({
      content: v.array(
        v.object({ name: v.optional(v.string()), input: v.optional(v.record(v.string(), v.unknown())) }),
      ),
    }),
  }),
]);

/** Claude Code retries these for three minutes. One 401 may only mean a token that is about to be refreshed. */
const GIVE_UP_AFTER: Record<number, number> = { 401: 2, 403: 2, 429: 3 };

interface Stream {
  result?: v.InferOutput<typeof ResultSchema>;
  activity: string;
  /** The HTTP status of each failed request since the last answer. */
  retries: number[];
}

function foldLine(stream: Stream, line: string): void {
  const event = attempt(() => v.parse(EventSchema, JSON.parse(line)));
  if (event?.type === 'result') stream.result = event;
  if (event?.type === 'system') stream.retries.push(event.error_status ?? 0);
  if (event?.type !== 'assistant') return;
  const { name = 'thinking', input } = event.message.content.at(-1) ?? {};
  stream.activity = `${name} ${input?.file_path ?? input?.pattern ?? ''}`;
  stream.retries = [];
}

const hopelessStatus = ({ retries }: Stream) =>
  retries.find((status) => retries.length >= (GIVE_UP_AFTER[status] ?? Infinity));

export interface ClaudeResult {
  /** Not validated yet. */
  output?: unknown;
  failure?: Failure | undefined;
  usage: Usage;
}

function resultOf({ result }: Stream): ClaudeResult | undefined {
  if (!result) return undefined;
  const {
    input_tokens = 0,
    output_tokens = 0,
    cache_read_input_tokens: cached = 0,
    cache_creation_input_tokens: stored = 0,
  } = result.usage ?? {};
  const usage = {
    ...NO_USAGE,
    input_tokens: input_tokens + cached + stored,
    cached_input_tokens: cached,
    output_tokens,
  };
  // An API error has the subtype "success", and a model that ignores the schema exits 0.
  if (result.is_error) {
    const cause = [result.api_error_status && `status ${result.api_error_status}`, result.result, ...result.errors]
      .filter(Boolean)
      .join(': ');
    const kind = result.subtype.includes('structured_output') ? 'no-answer' : kindOfError(cause);
    return { usage, failure: failure('Claude', kind, cause || result.subtype) };
  }
  if (result.structured_output === undefined)
    return { usage, failure: failure('Claude', 'no-answer', 'it gave no structured output') };
  return { usage, output: result.structured_output };
}

/** The result of a turn that is over. */
export function readClaudeResult(file: string): ClaudeResult | undefined {
  const stream: Stream = { activity: '', retries: [] };
  if (existsSync(file)) followLines(file, (line) => foldLine(stream, line)).finish();
  return resultOf(stream);
}

export async function runClaudeTurn(
  invocation: Invocation,
  turn: Supervision & { errorFile: string; onProgress(activity: string, seconds: number): void },
): Promise<ClaudeResult> {
  const stream: Stream = { activity: 'thinking', retries: [] };
  const exit = await supervise(invocation, {
    ...turn,
    onLine: (line) => foldLine(stream, line),
    onTick(seconds) {
      turn.onProgress(stream.activity, seconds);
      return stream.result ? 'finished' : hopelessStatus(stream) ? 'hopeless' : undefined;
    },
  });
  const result = resultOf(stream);
  const stopped = stoppedByUs('Claude', exit.stopped, turn.limits);
  if (result && !(result.failure && stopped)) return result;
  const status = hopelessStatus(stream);
  const stderr = attempt(() => readEnd(turn.errorFile, 'tail', 500).trim());
  const cause = status
    ? `the API keeps answering with status ${status}`
    : stderr || `it exited (code ${exit.code}) without a result`;
  return { usage: NO_USAGE, failure: stopped ?? failure('Claude', kindOfError(cause), cause) };
}
