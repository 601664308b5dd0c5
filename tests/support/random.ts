/** A small seeded generator, so that a failing case can be run again. */
export function seeded(seed) {
  let state = (seed * 2654435761 + 1) >>> 0;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  const pick = (items) => items[below(items.length)];
  const text = (pieces, count) => Array.from({ length: count }, () => pick(pieces)).join('');
  return { next, below, pick, text };
}
