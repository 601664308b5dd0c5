import { describeUsage, totalUsage } from '#agents/usage';
import { counted, duration } from '#base/text';
import type { Feature } from './feature.ts';

export function tokensOf({ spent }: Feature): number {
  const total = totalUsage(Object.values(spent).map(({ usage }) => usage));
  return total.input_tokens + total.output_tokens;
}

/** In US dollars, of the turns whose CLI reported one. */
export function costOf({ spent }: Feature): number | undefined {
  const costs = Object.values(spent).flatMap(({ cost }) => cost ?? []);
  return costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : undefined;
}

export const dollars = (cost: number) => `$${cost.toFixed(2)}`;

export const describeSpending = ({ spent }: Feature) =>
  Object.entries(spent).map(([activity, { turns, seconds, usage, cost }]) =>
    activity === 'Check'
      ? `Check: ${counted(turns, 'run')} · ${duration(seconds)}`
      : `${activity}: ${counted(turns, 'turn')} · ${duration(seconds)} · ${describeUsage(usage)}${cost ? ` · ${dollars(cost)}` : ''}`,
  );
