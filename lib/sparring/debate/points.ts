import { type Move, malformedLines, readMoves } from './moves.ts';
import type { Point, State } from './state.ts';

export const isSettled = (point: Point) => point.state === 'accepted' || point.state === 'withdrawn';

export const unsettled = (points: Point[]) => points.filter((point) => !isSettled(point));

export const unreadLines = (state: State) => [...state.unread_codex, ...state.unread_claude];

/** The points after one side's turn, and the lines to put back to it. */
export interface Tally {
  points: Point[];
  unread: string[];
}

/** `play` says whether it understood the move. A line in a code block may be a quotation, and need not count. */
function tally(
  points: Point[],
  text: string,
  play: (move: Move, byId: Map<string, Point>, moves: Move[]) => boolean,
): Tally {
  const byId = new Map(points.map((point) => [point.id, { ...point }]));
  const moves = readMoves(text);
  const refused = moves.filter((move) => !play(move, byId, moves) && !move.inCode).map((move) => move.line);
  return { points: [...byId.values()], unread: [...malformedLines(text, new Set(byId.keys())), ...refused] };
}

/** Only Claude accepts or disputes a point. It may repeat the line that it answers. */
export const afterClaude = (points: Point[], message: string) =>
  tally(points, message, ({ id, state, text, inCode }, byId) => {
    const point = byId.get(id);
    if (!point || inCode) return false;
    if (state !== 'accepted' && state !== 'disputed') return state === 'open' || state === point.state;
    if (point.state !== 'withdrawn') Object.assign(point, { state, claude: text });
    return true;
  });

/** Only Codex opens, holds or withdraws a point. A line in a code block can only open one. */
export function afterCodex(points: Point[], reply: string): Tally {
  const earlier = new Set(points.map((point) => point.id));
  let written: Set<string> | undefined;
  let spare = 0;
  return tally(points, reply, ({ id, state, text, inCode }, byId, moves) => {
    const point = byId.get(id);
    if (state === 'accepted' || state === 'disputed' || (point && inCode)) return state === point?.state;
    if (!point) {
      if (state !== 'withdrawn') byId.set(id, { id, state: 'open', text });
    } else if (state === 'open' && text && text !== point.text && (isSettled(point) || !earlier.has(id))) {
      // One id for two objections: both are kept.
      written ??= new Set(moves.map((move) => move.id));
      do spare++;
      while (byId.has(`C${spare}`) || written.has(`C${spare}`));
      byId.set(`C${spare}`, { id: `C${spare}`, state: 'open', text });
    } else if (isSettled(point)) {
      return state !== 'held';
    } else {
      Object.assign(point, { state: state === 'open' && point.state !== 'open' ? 'held' : state, codex: text });
    }
    return true;
  });
}
