import { sourceLines, unfenced } from '#base/markdown-blocks';
import { printable } from '#base/text';

/** A line of Markdown that is not blank. */
export interface Line {
  kind: 'heading' | 'bold' | 'item' | 'header' | 'row' | 'text' | 'code';
  number: number;
  /** As written, after a line break if a blank line came before it. */
  raw: string;
  /** Without its quote marks, bullet or hashes. */
  text: string;
  /** A heading's depth, and otherwise the indentation. */
  depth: number;
}

const HEADING = /^(#{1,6})(?:\s+|(?=P\d|[^\0-\x7f]))(.*)/is;
const ITEM = /^(?:(?:[-*+•]|\d{1,4}[.)])\s+|\d{1,4}、)(?:\[[ x]\] )?(.*)/is;
/** `**Fix:** ...` is a label inside a finding, not the title of another. */
const BOLD = /^\*\*[^*]{1,300}(?<![:：])\*\*(?![:：])|^\*\*\d/;
const RULE = /^[\s|:=*_-]*$/;

const unquoted = (line: string) => line.replace(/^(?: {0,3}> ?){1,20}/, '');

function shapeOf(line: string, following: string): Pick<Line, 'kind' | 'text' | 'depth'> {
  const text = line.trim();
  const depth = line.length - line.trimStart().length;
  const [, hashes, title = ''] = text.match(HEADING) ?? [];
  const item = text.match(ITEM)?.[1];
  const rule = RULE.test(following) ? following.trim() : '';
  if (hashes) return { kind: 'heading', text: title, depth: hashes.length };
  if (item !== undefined) return { kind: 'item', text: item, depth };
  if (text.startsWith('|')) return { kind: rule.includes('|') ? 'header' : 'row', text, depth };
  if (/^(={3,}|-{3,})$/.test(rule) && /\bP[0-3]\b/.test(text)) return { kind: 'heading', text, depth: 2 };
  return { kind: BOLD.test(text) ? 'bold' : 'text', text, depth };
}

export function outline(markdown: string): Line[] {
  return sourceLines(unfenced(printable(markdown))).flatMap(({ raw, number, inCode }, index, all) => {
    const line = unquoted(raw);
    if (inCode ? !raw.trim() : RULE.test(line)) return [];
    const shape = shapeOf(line, unquoted(all[index + 1]?.raw ?? ''));
    const gap = all[index - 1]?.raw.trim() === '' ? '\n' : '';
    return { ...shape, ...(inCode && { kind: 'code' as const }), number, raw: gap + raw.trimEnd() };
  });
}

export const cellsOf = ({ text }: Line) =>
  text
    .replace(/^\||\|$/g, '')
    .split('|')
    .map((cell) => cell.trim());
