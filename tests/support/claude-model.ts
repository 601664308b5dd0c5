// A scripted stand-in for the Anthropic Messages API, on which the real Claude Code runs whole turns.
// Each reply is a list of content blocks, or `{ status }` for an HTTP error, or `{ hang: true }`.
import { eventStream, listen, scripted, sendJson } from './loopback.ts';

export const text = (content) => ({ type: 'text', text: content });
export const use = (name, input) => ({ type: 'tool_use', name, input });
export const structured = (value) => use('StructuredOutput', value);

const ERRORS = { 400: 'invalid_request_error', 401: 'authentication_error', 429: 'rate_limit_error' };

const textOf = (content) =>
  typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('\n');

let serial = 0;

function play(blocks, body, response) {
  const send = eventStream(response);
  const message = { id: `msg_${++serial}`, type: 'message', role: 'assistant', model: body.model, content: [] };
  send('message_start', { message: { ...message, usage: { input_tokens: 1000, output_tokens: 1 } } });
  for (const [index, block] of blocks.entries()) {
    const isText = block.type === 'text';
    const opening = isText ? text('') : { ...block, id: `toolu_${process.pid}_${++serial}`, input: {} };
    const delta = isText
      ? { type: 'text_delta', text: block.text }
      : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
    send('content_block_start', { index, content_block: opening });
    send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  }
  const reason = blocks.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn';
  send('message_delta', { delta: { stop_reason: reason }, usage: { output_tokens: 100 } });
  send('message_stop', {});
  response.end();
}

export async function startClaudeModel() {
  const model = scripted([text('Done.')]);
  const server = await listen(async ({ url, headers }, bytes, response) => {
    if (url.split('?')[0] !== '/v1/messages') return sendJson(response, 404, {});
    const raw = bytes.toString();
    const body = JSON.parse(raw);
    const blocks = body.messages.flatMap(({ content }) => (typeof content === 'string' ? [text(content)] : content));
    const results = blocks
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({ isError: block.is_error === true, text: textOf(block.content ?? '') }));
    const reply = await model.replyTo({ headers, raw, body, prompt: textOf(blocks), results, bytes: bytes.length });
    if (reply.hang) return;
    if (!reply.status) return play(reply, body, response);
    const error = { type: ERRORS[reply.status] ?? 'api_error', message: reply.message ?? 'scripted failure' };
    sendJson(response, reply.status, { type: 'error', error }, reply.headers);
  });
  return Object.assign(model, server, { last: () => model.requests.at(-1) });
}
