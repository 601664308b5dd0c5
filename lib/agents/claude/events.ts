import * as v from 'valibot';
import type { Transcript } from '#agents/agent';
import { NO_USAGE } from '#agents/usage';
import { attempt } from '#base/errors';

const tokens = v.nullish(v.number(), 0);

const ResultSchema = v.object({
  type: v.literal('result'),
  subtype: v.nullish(v.string(), ''),
  is_error: v.nullish(v.boolean(), false),
  result: v.nullish(v.string(), ''),
  errors: v.nullish(v.array(v.string()), []),
  api_error_status: v.nullish(v.number()),
  total_cost_usd: v.nullish(v.number()),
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

const BlockSchema = v.object({
  type: v.string(),
  name: v.optional(v.string()),
  input: v.optional(v.record(v.string(), v.unknown())),
  is_error: v.nullish(v.boolean()),
});

const EventSchema = v.variant('type', [
  ResultSchema,
  v.object({ type: v.literal('rate_limit_event'), rate_limit_info: v.object({ resetsAt: v.optional(v.number()) }) }),
  v.object({
    type: v.literal('system'),
    subtype: v.string(),
    session_id: v.optional(v.string()),
    error_status: v.nullish(v.number()),
  }),
  v.object({ type: v.picklist(['assistant', 'user']), message: v.object({ content: v.array(BlockSchema) }) }),
]);

/** Claude Code retries these for three minutes. One 401 may only mean a token that is about to be refreshed. */
const GIVE_UP_AFTER: Record<number, number> = { 401: 2, 403: 2 };

function foldResult(transcript: Transcript, result: v.InferOutput<typeof ResultSchema>): void {
  const {
    input_tokens = 0,
    output_tokens = 0,
    cache_read_input_tokens: cached = 0,
    cache_creation_input_tokens: stored = 0,
  } = result.usage ?? {};
  transcript.usage = {
    ...NO_USAGE,
    input_tokens: input_tokens + cached + stored,
    cached_input_tokens: cached,
    output_tokens,
  };
  // An API error has the subtype "success", and a model that keeps breaking the schema is an error but no fault of the API.
  const isFailed = result.is_error && !result.subtype.includes('structured_output');
  const status = result.api_error_status && `status ${result.api_error_status}`;
  transcript.end = isFailed ? 'failed' : 'completed';
  transcript.isHopeless = false;
  transcript.cost = result.total_cost_usd ?? undefined;
  transcript.error = [status, result.result, ...result.errors].filter(Boolean).join(': ') || result.subtype;
  transcript.reply = result.is_error ? undefined : result.result;
  transcript.structured = JSON.stringify(result.structured_output) ?? '';
}

export function foldClaudeLine(transcript: Transcript, line: string): void {
  const event = attempt(() => v.parse(EventSchema, JSON.parse(line)));
  if (event?.type === 'result') foldResult(transcript, event);
  else if (event?.type === 'rate_limit_event')
    transcript.resetsAt = (event.rate_limit_info.resetsAt ?? 0) * 1000 || undefined;
  else if (event?.type === 'system') {
    if (event.subtype === 'init') transcript.thread = event.session_id;
    if (event.subtype !== 'api_retry') return;
    const count = transcript.retries.push(event.error_status ?? 0);
    const status = transcript.retries.find((each) => count >= (GIVE_UP_AFTER[each] ?? Infinity));
    if (status) Object.assign(transcript, { isHopeless: true, error: `the API keeps answering with status ${status}` });
  } else if (event?.type === 'user') {
    transcript.reads += event.message.content.filter((block) => block.type === 'tool_result' && !block.is_error).length;
  } else if (event) {
    const { name = 'thinking', input } = event.message.content.at(-1) ?? {};
    Object.assign(transcript, {
      activity: `${name} ${input?.file_path ?? input?.pattern ?? ''}`,
      retries: [],
      isHopeless: false,
    });
  }
}
