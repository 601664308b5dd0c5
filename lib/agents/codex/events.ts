import * as v from 'valibot';
import type { Transcript } from '#agents/agent';
import { UsageSchema } from '#agents/usage';
import { attempt } from '#base/errors';
import { sandboxErrorIn } from '#safety/sandbox';

const ItemSchema = v.variant('type', [
  v.object({ type: v.literal('agent_message'), text: v.string(), phase: v.nullish(v.string()) }),
  v.object({ type: v.literal('error'), message: v.string() }),
  v.object({ type: v.literal('reasoning'), text: v.string() }),
  v.object({
    type: v.literal('command_execution'),
    command: v.optional(v.string(), ''),
    aggregated_output: v.nullish(v.string(), ''),
    exit_code: v.nullish(v.number()),
  }),
  v.object({ type: v.literal('file_change'), changes: v.optional(v.array(v.object({ path: v.string() })), []) }),
]);

const EventSchema = v.variant('type', [
  v.object({ type: v.literal('thread.started'), thread_id: v.string() }),
  v.object({ type: v.literal('item.started'), item: ItemSchema }),
  v.object({ type: v.literal('item.completed'), item: ItemSchema }),
  v.object({ type: v.literal('turn.completed'), usage: v.fallback(v.optional(UsageSchema), undefined) }),
  v.object({ type: v.literal('turn.failed'), error: v.optional(v.object({ message: v.string() })) }),
  v.object({ type: v.literal('error'), message: v.string() }),
]);

const MAX_COMMANDS = 500;

function withoutShell(command: string): string {
  const [, quote, inner = command] = command.match(/^\S*sh -l?c (['"]?)(.*)\1$/s) ?? [];
  return quote === '"' ? inner.replace(/\\(["\\$`])/g, '$1') : inner;
}

function foldItem(transcript: Transcript, item: v.InferOutput<typeof ItemSchema>, isComplete: boolean): void {
  if (item.type === 'agent_message') {
    if (isComplete) transcript.reply = item.phase === 'commentary' ? undefined : item.text;
  } else if (item.type === 'error') {
    if (/`permission_profile` is disallowed/.test(item.message)) transcript.isUnconfined = true;
  } else if (item.type === 'reasoning') {
    transcript.activity = 'thinking';
  } else if (item.type === 'file_change') {
    transcript.reply = undefined;
    transcript.activity = `editing ${item.changes[0]?.path ?? ''}`;
  } else if (!isComplete) {
    transcript.reply = undefined;
    transcript.activity = withoutShell(item.command.slice(0, 2000));
  } else {
    transcript.activity = withoutShell(item.command.slice(0, 2000));
    if (transcript.commands.length < MAX_COMMANDS)
      transcript.commands.push({ command: transcript.activity, exitCode: item.exit_code ?? null });
    if (item.exit_code === 0) return void transcript.reads++;
    transcript.sandboxError ??= sandboxErrorIn(item.aggregated_output);
    transcript.failedOutput = `${transcript.failedOutput}\n${item.aggregated_output.slice(-8000)}`.slice(-64_000);
  }
}

export function foldCodexLine(transcript: Transcript, line: string): void {
  const parsed = v.safeParse(
    EventSchema,
    attempt(() => JSON.parse(line)),
  );
  if (!parsed.success) {
    // A message that arrived damaged must not leave an earlier one standing as the answer.
    if (line.slice(0, 200).includes('"agent_message"')) transcript.reply = undefined;
    return;
  }
  const event = parsed.output;
  if (event.type === 'thread.started') {
    transcript.thread = event.thread_id;
    transcript.activity = 'thinking';
  } else if (event.type === 'turn.completed') {
    transcript.end = 'completed';
    transcript.usage = event.usage;
  } else if (event.type === 'turn.failed') {
    transcript.end = 'failed';
    transcript.error = event.error?.message ?? transcript.error;
  } else if (event.type === 'error') {
    // Not fatal: Codex retries, and what the broken attempt said no longer counts.
    transcript.reply = undefined;
    transcript.error = event.message;
    transcript.activity = event.message;
  } else {
    foldItem(transcript, event.item, event.type === 'item.completed');
  }
}
