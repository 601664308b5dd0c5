import * as v from 'valibot';
import { grouped } from '#base/text';

const tokens = v.optional(v.number(), 0);

export const UsageSchema = v.object({
  input_tokens: tokens,
  cached_input_tokens: tokens,
  output_tokens: tokens,
  reasoning_output_tokens: tokens,
});

export type Usage = v.InferOutput<typeof UsageSchema>;

export const NO_USAGE: Usage = {
  input_tokens: 0,
  cached_input_tokens: 0,
  output_tokens: 0,
  reasoning_output_tokens: 0,
};

const KINDS = Object.keys(NO_USAGE) as (keyof Usage)[];

const each = (amount: (kind: keyof Usage) => number) =>
  Object.fromEntries(KINDS.map((kind) => [kind, amount(kind)])) as Usage;

export const totalUsage = (parts: (Usage | null | undefined)[]) =>
  each((kind) => parts.reduce((sum, part) => sum + (part?.[kind] ?? 0), 0));

/** Codex reports a running total for the whole thread. A total that has shrunk was started afresh. */
export const usageSince = (before: Usage | null | undefined, total: Usage) =>
  before && before.input_tokens <= total.input_tokens ? each((kind) => Math.max(0, total[kind] - before[kind])) : total;

export function describeUsage(usage: Usage): string {
  const cached = usage.cached_input_tokens ? ` (${grouped(usage.cached_input_tokens)} cached)` : '';
  return `${grouped(usage.input_tokens)} tokens in${cached}, ${grouped(usage.output_tokens)} out`;
}
