import { splitBlocks } from '../shared/markdown-blocks.ts';
import { oneLine } from '../shared/text.ts';
import type { Point } from './state.ts';

const MAX_TEXT = 2000;

const POINT_LINE =
  /^[\s*_`#+-]{0,12}(?:\d{1,3}[.)][\s*_`]{1,6})?POINT[\s*_`]{1,6}([a-z]{1,3}-?\d{1,6})[\s*_`:：([—–-]{1,8}(open|held|withdrawn|accepted|disputed)[*_`)\]]{0,4} ?(?:[:：.—–]|- |$)(?:[*_`]{1,3} )?(.*)/is;

export interface Move {
  id: string;
  state: Point['state'];
  text: string;
  inCode: boolean;
}

export function readMoves(text: string): Move[] {
  return splitBlocks(text).flatMap((block) =>
    block.lines.flatMap((line) => {
      const [, id, state, rest = ''] = line.match(POINT_LINE) ?? [];
      if (!id || !state) return [];
      const move = {
        id: id.toUpperCase().replace('-', ''),
        text: oneLine(rest, MAX_TEXT),
        inCode: block.kind === 'code',
      };
      return { ...move, state: state.toLowerCase() as Point['state'] };
    }),
  );
}

export const isSettled = (point: Point) => point.state === 'accepted' || point.state === 'withdrawn';

export const unsettled = (points: Point[]) => points.filter((point) => !isSettled(point));

const indexed = (points: Point[]) => new Map(points.map((point) => [point.id, { ...point }]));

/** Only Claude accepts or disputes a point. */
export function afterClaude(points: Point[], message: string): Point[] {
  const byId = indexed(points);
  for (const { id, state, text, inCode } of readMoves(message)) {
    const point = byId.get(id);
    if (!point || inCode || point.state === 'withdrawn') continue;
    if (state === 'accepted' || state === 'disputed') Object.assign(point, { state, claude: text });
  }
  return [...byId.values()];
}

/** Only Codex opens, holds or withdraws a point. A line in a code block may be a quotation, so it can only open one. */
export function afterCodex(points: Point[], reply: string): Point[] {
  const byId = indexed(points);
  let spare = 0;
  for (const { id, state, text, inCode } of readMoves(reply)) {
    const point = byId.get(id);
    if (state === 'accepted' || state === 'disputed' || (point && inCode)) continue;
    if (!point) {
      if (state !== 'withdrawn') byId.set(id, { id, state: 'open', text });
    } else if (!isSettled(point)) {
      Object.assign(point, { state: state === 'open' && point.state !== 'open' ? 'held' : state, codex: text });
    } else if (state === 'open' && text && text !== point.text) {
      // A settled id, used again for a new objection: both are kept.
      while (byId.has(`C${++spare}`));
      byId.set(`C${spare}`, { id: `C${spare}`, state: 'open', text });
    }
  }
  return [...byId.values()];
}
