import assert from 'node:assert/strict';
import { seeded } from '../support/random.ts';

const cleanups = [];

/** Stands in for a test's context. */
export const owner = { after: (cleanup) => cleanups.push(cleanup) };

export const cleanUp = () => cleanups.map((cleanup) => cleanup());

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Milliseconds from starting a command to its end. It must succeed. */
export async function timed(start) {
  const began = performance.now();
  const result = await start();
  const elapsed = performance.now() - began;
  assert.equal(result?.code ?? 0, 0, result?.all);
  return elapsed;
}

/** The median time of each contender, run in turn in a shuffled order, after one round to warm up. */
export async function race(contenders, rounds, prepare = () => {}) {
  const random = seeded(7);
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    prepare();
    const order = Object.keys(contenders)
      .map((name) => [random.next(), name])
      .sort((a, b) => a[0] - b[0]);
    for (const [, name] of order) times[name].push(await timed(contenders[name]));
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values.slice(1))]));
}

export function table(title, header, rows) {
  const cell = (value) => (typeof value === 'number' ? Math.round(value) : value);
  console.log(
    `\n### ${title}\n\n${[header, header.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n')}`,
  );
}

export const ratio = (a, b) => `${(a / b).toFixed(2)}×`;
