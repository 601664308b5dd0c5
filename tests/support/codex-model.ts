// A scripted stand-in for the OpenAI Responses API, on which the real Codex runs whole turns.
// Each reply is a list of the steps below.
import { setTimeout as sleep } from 'node:timers/promises';
import { eventStream, listen, scripted, sendJson } from './loopback.ts';

export const say = (text, phase = undefined) => ({ text, phase });
export const shell = (cmd) => ({ tool: 'exec_command', input: { cmd, yield_time_ms: 30_000 } });
export const patch = (file, text) => ({
  tool: 'apply_patch',
  input: `*** Begin Patch\n*** Add File: ${file}\n${text.replace(/^/gm, '+')}\n*** End Patch\n`,
});
export const tokens = (input, output) => ({ usage: { input, output } });
export const pause = (ms) => ({ ms });
export const hang = { hang: true };
export const cut = { cut: true };
export const refuse = (status, error) => ({ status, error });
export const usageLimit = () =>
  refuse(429, { type: 'usage_limit_reached', plan_type: 'plus', resets_at: Math.floor(Date.now() / 1000) + 3600 });
export const unauthorized = refuse(401, { code: 'invalid_api_key', message: 'Incorrect API key provided.' });
export const overflow = { failed: { code: 'context_length_exceeded', message: 'Too long.' } };

/** Newer models get their tools as an item of the input. */
export function toolNames(body) {
  const listed = [...(body.tools ?? []), ...body.input.flatMap((item) => item.tools ?? [])];
  return listed.flatMap((tool) => tool.tools ?? tool).map((tool) => tool.name ?? tool.type);
}

/** Most models have only one tool, `exec`, which takes JavaScript that calls the others. */
function toolCall({ tool, input }, body) {
  if (!toolNames(body).includes(tool)) {
    return { type: 'custom_tool_call', name: 'exec', input: `text(await tools.${tool}(${JSON.stringify(input)}));` };
  }
  if (typeof input === 'string') return { type: 'custom_tool_call', name: tool, input };
  return { type: 'function_call', name: tool, arguments: JSON.stringify(input) };
}

const textOf = (content) => (typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n'));

let serial = 0;

async function play(steps, body, response) {
  if (steps[0]?.status) return sendJson(response, steps[0].status, { error: steps[0].error });
  const send = eventStream(response);
  const id = `response_${++serial}`;
  await send('response.created', { response: { id } });
  for (const step of steps) {
    if (step.hang) return;
    if (step.cut) return response.destroy();
    if (step.ms) await sleep(step.ms);
    if (step.failed) await send('response.failed', { response: { id, error: step.failed } });
    if (step.failed) return response.end();
    const content = [{ type: 'output_text', text: step.text }];
    const message = { type: 'message', role: 'assistant', id: `msg_${++serial}`, phase: step.phase, content };
    const item = step.tool ? { call_id: `call_${serial}`, ...toolCall(step, body) } : message;
    if (step.tool || step.text !== undefined) await send('response.output_item.done', { item });
  }
  const { input, output } = steps.find((step) => step.usage)?.usage ?? { input: 100, output: 10 };
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  await send('response.completed', { response: { id, usage } });
  response.end();
}

export async function startCodexModel() {
  const model = scripted([say('Fine.\nSTATUS: CONTINUE')]);
  const server = await listen(async ({ method, url, headers }, bytes, response) => {
    if (method !== 'POST' || !url.includes('/responses')) return response.writeHead(404).end();
    const raw = bytes.toString();
    const body = JSON.parse(raw);
    const prompt = textOf(body.input.findLast((item) => item.role === 'user').content);
    const outputs = body.input.filter((item) => item.type?.endsWith('_call_output')).map((item) => textOf(item.output));
    const isAfterTool = body.input.at(-1).type?.endsWith('_call_output');
    const request = { url, headers, raw, body, prompt, outputs, isAfterTool, bytes: bytes.length };
    await play(await model.replyTo(request), body, response);
  });
  return Object.assign(model, { url: `${server.url}/v1`, close: server.close, last: () => model.requests.at(-1) });
}
