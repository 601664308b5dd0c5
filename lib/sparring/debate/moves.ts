import { sourceLines } from '#base/markdown-blocks';
import { isHedged } from '#base/status-line';
import { lines, oneLine, printable } from '#base/text';
import type { Point } from './state.ts';

const ID = String.raw`[a-z]{1,3}-?\d{1,6}`;
const STATE = 'open|held|withdrawn|accepted|disputed';
const ASIDE = String.raw`[(（[【][^()（）[\]【】]{1,80}[)）\]】]`;
const GAP = String.raw`[\s*_\x60]{0,6}`;
/** Bullets, numbers, emphasis and symbols, but no quote mark. */
const MARGIN = String.raw`^[^a-z\d>"'“「~[(（【\u3040-\ud7ff]{0,12}(?:\d{1,3}[.)、]${GAP})?`;

/** `POINT <id> <state> <severity>: <text>`, where the severity is optional, with an aside in brackets at any joint, or after a comma before the colon. */
const POINT_LINE = new RegExp(
  String.raw`${MARGIN}(?:(?<first>${ASIDE})${GAP})?POINT${GAP}(?<id>${ID})${GAP}(?<second>${ASIDE})?[\s*_\x60:：([（—–-]{0,8}(?<state>${STATE})` +
    String.raw`[*_\x60)）\]]{0,4}(?: ${GAP}(?<severity>P[0-3])[*_\x60]{0,3})? ?(?<third>${ASIDE}|[,，][^:：]{1,80}(?=[:：]))?[*_\x60]{0,3} ?(?:[:：.—–]|- |$)(?:[*_\x60]{1,3} )?(?<text>.*)`,
  'is',
);

const BEGINS_AS_POINT = new RegExp(
  `${MARGIN}(?:${ASIDE}${GAP})?(?:point${GAP}#?(?:${ID}|\\d{1,6})\\b.{0,40}\\b(?:${STATE})|[AC]\\d{1,6}${GAP} (?:open|held)\\b)`,
  'i',
);
const KEYWORD = new RegExp(`${MARGIN.replace('a-z', 'a-zA-Z')}(?:${ASIDE}${GAP})?POINT(?![A-Za-z])`);
const OPENING = new RegExp(`\\bPOINT${GAP}(${ID})\\b.{0,20}\\bopen\\b`, 'gi');

const SEVERITY_ASIDE = /^[(（[【]?(P[0-3])[)）\]】:](?!.*P\d)/i;
const ENDS_A_POINT = /^(#{1,6} |-{3,}\s*$|\W{0,12}(POINT\b|[Ss](tatus|TATUS)\W{0,4}[:：]))/;
const INDENTED_OR_LISTED = /^(\s|[-*+] |\d{1,3}[.)] )/;

export interface Move {
  id: string;
  state: Point['state'];
  text: string;
  severity: string | undefined;
  inCode: boolean;
  /** As written. */
  line: string;
}

const normalId = (id: string) => id.toUpperCase().replace('-', '');

function parse(line: string): Pick<Move, 'id' | 'state' | 'text' | 'severity'> | undefined {
  const { id, state, first, second, third, severity, text } = line.match(POINT_LINE)?.groups ?? {};
  if (!id || !state) return undefined;
  const asides = [first, second, third?.replace(/^[,，](.*)/s, '$1:')].filter(Boolean).join(' ');
  // A caveat is said beside an acceptance; a condition or a negation takes it back.
  if (/accepted|withdrawn/i.test(state) && isHedged(asides.replace(/caveats?/gi, ''))) return undefined;
  return {
    id: normalId(id),
    state: state.toLowerCase() as Point['state'],
    text: oneLine(`${asides} ${text}`),
    severity: (severity ?? asides.match(SEVERITY_ASIDE)?.[1])?.toUpperCase(),
  };
}

type Line = ReturnType<typeof sourceLines>[number];

/** The rest of a point's paragraph, and the code, lists and indented text below it. A bare point takes the next paragraph. */
function linesBelow(source: Line[], start: number, isBare: boolean): string {
  let end = start;
  for (let index = start, line = source[index]; line; line = source[++index]) {
    const { raw, inCode } = line;
    if (!raw.trim()) continue;
    if (parse(raw) || (!inCode && (ENDS_A_POINT.test(raw) || BEGINS_AS_POINT.test(raw)))) break;
    const isAttached = index === end || inCode || INDENTED_OR_LISTED.test(raw) || (isBare && end === start);
    if (!isAttached) break;
    end = index + 1;
  }
  return printable(
    source
      .slice(start, end)
      .map(({ raw }) => raw)
      .join('\n'),
  ).trimEnd();
}

export function readMoves(text: string): Move[] {
  const source = sourceLines(text);
  return source.flatMap(({ raw, inCode }, index) => {
    const move = raw && parse(raw);
    if (!move) return [];
    const below = inCode && move.text ? '' : linesBelow(source, index + 1, !move.text);
    return { ...move, text: lines(move.text, below).trim(), inCode, line: raw.trim() };
  });
}

/** The lines that look like a point and do not parse. Inside a sentence, a quote or code, only a new point does. */
export function malformedLines(text: string, known: Set<string>): string[] {
  const opensNew = (line: string) => [...line.matchAll(OPENING)].some(([, id = '']) => !known.has(normalId(id)));
  return sourceLines(text)
    .filter(({ raw }) => raw)
    .filter(
      ({ raw, inCode }) =>
        !parse(raw) && (opensNew(raw) || (!inCode && (KEYWORD.test(raw) || BEGINS_AS_POINT.test(raw)))),
    )
    .map(({ raw }) => raw.trim());
}
