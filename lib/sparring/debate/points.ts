import { firstLine } from '#base/text';
import { type Move, malformedLines, readMoves } from './moves.ts';
import type { Point, State } from './state.ts';

export const isSettled = (point: Point) => point.state === 'accepted' || point.state === 'withdrawn';

export const unsettled = (points: Point[]) => points.filter((point) => !isSettled(point));

/** The points that hold up the end of a debate. One without a severity does. */
export const blocking = (points: Point[]) =>
  unsettled(points).filter(({ severity }) => severity !== 'P2' && severity !== 'P3');

export const unreadLines = (state: State) => [...state.unread_codex, ...state.unread_claude];

export const labelOf = ({ id, severity }: Point) => (severity ? `${id} ${severity}` : id);

/** The latest word of the side that did not open the point. */
export const answerTo = (point: Point) => (point.by ? point.codex : point.claude);

/** The points after one side's turn, and the lines to put back to it. */
export interface Tally {
  points: Point[];
  unread: string[];
}

/** What a side's points are marked with, what their ids begin with, and where its latest word is kept. */
const LEAD = { by: 'lead', letter: 'A', word: 'claude' } as const;
const PARTNER = { by: undefined, letter: 'C', word: 'codex' } as const;

/**
 * A side opens, holds or withdraws its own points, and accepts or disputes the other's, whose line it may repeat.
 * A line in a code block may be a quotation: it need not count, and can only open a point of the partner's.
 */
function tally({ by, letter, word }: typeof LEAD | typeof PARTNER, points: Point[], turn: string): Tally {
  const byId = new Map(points.map((point) => [point.id, { ...point }]));
  const earlier = new Set(byId.keys());
  const moves = readMoves(turn);
  const written = new Set(moves.map((move) => move.id));
  let spare = 0;

  function open({ text, severity }: Move, id: string): true {
    byId.set(id, { id, state: 'open', text, ...(severity && { severity }), ...(by && { by }) });
    return true;
  }

  function spareId(): string {
    do spare++;
    while (byId.has(letter + spare) || written.has(letter + spare));
    return letter + spare;
  }

  /** Says whether it understood the move. */
  function play(move: Move): boolean {
    const { id, state, text, severity, inCode } = move;
    const point = byId.get(id);
    const isAnswer = state === 'accepted' || state === 'disputed';
    if (inCode && (point || by)) return false;
    if (!point) return !isAnswer && (!by || id.startsWith(letter)) && (state === 'withdrawn' || open(move, id));
    const isOwn = point.by === by;
    const isOtherObjection = state === 'open' && text !== '' && firstLine(text) !== firstLine(point.text);
    // One id for two objections: both are kept.
    if (isOtherObjection && (isOwn ? isSettled(point) || !earlier.has(id) : id.startsWith(letter)))
      return open(move, spareId());
    if (isOwn === isAnswer) return state === point.state || state === 'open';
    if (!isOwn) {
      if (point.state !== 'withdrawn') Object.assign(point, { state, [word]: text });
      return true;
    }
    if (isSettled(point)) return state !== 'held';
    const isHeld = state === 'open' && point.state !== 'open';
    Object.assign(point, { state: isHeld ? 'held' : state, [word]: text }, severity && { severity });
    return true;
  }

  const refused = moves.filter((move) => !play(move) && !move.inCode).map((move) => move.line);
  return { points: [...byId.values()], unread: [...malformedLines(turn, new Set(byId.keys())), ...refused] };
}

export const afterLead = (points: Point[], message: string) => tally(LEAD, points, message);

export const afterPartner = (points: Point[], reply: string) => tally(PARTNER, points, reply);
