/** `start` is the index of the block's first line in the source, which for fenced code is the fence. */
export type Block = { start: number; lines: string[] } & ({ kind: 'prose' } | { kind: 'code'; language: string });

const FENCE = /^([ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}|~{3,})(.*)$/s;

const LIST_ITEM = /^\s*([-*+]|\d{1,9}[.)])\s/;

const INDENTED = /^( {4}|\t)/;

/** Takes off a line what its fence had in front: indentation, and quote marks if the fence was quoted. */
function outdent(line: string, prefix: string): string {
  const margin = line.match(prefix.includes('>') ? /^[ \t>]*/ : /^[ \t]*/)?.[0] ?? '';
  return line.slice(Math.min(margin.length, prefix.length));
}

/** Splits Markdown into prose and code. A fence that is never closed runs to the end, as in CommonMark. */
export function splitBlocks(text: string): Block[] {
  const source = text.split(/\r\n?|\n/);
  const blocks: Block[] = [];
  let inList = false;
  for (let index = 0; index < source.length; ) {
    const start = index;
    const line = source[index] ?? '';
    const [, prefix = '', fence, info = ''] = line.match(FENCE) ?? [];
    const startsIndentedCode = !inList && INDENTED.test(line) && line.trim() && !source[index - 1]?.trim();
    if (startsIndentedCode) {
      while (index < source.length && (INDENTED.test(source[index] ?? '') || !source[index]?.trim())) index++;
      while (!source[index - 1]?.trim()) index--;
      blocks.push({
        kind: 'code',
        start,
        language: '',
        lines: source.slice(start, index).map((each) => each.replace(INDENTED, '')),
      });
    } else if (fence && !(fence.startsWith('`') && info.includes('`'))) {
      const code: string[] = [];
      for (index++; index < source.length && (!prefix.includes('>') || source[index]?.includes('>')); ) {
        const content = outdent(source[index++] ?? '', prefix);
        if (content.match(/^ {0,3}(`+|~+)\s*$/)?.[1]?.startsWith(fence)) break;
        code.push(content);
      }
      blocks.push({ kind: 'code', start, language: info.trim(), lines: code });
    } else {
      if (LIST_ITEM.test(line)) inList = true;
      else if (/^\S/.test(line) && !source[index - 1]?.trim()) inList = false;
      const last = blocks.at(-1);
      if (last?.kind === 'prose') last.lines.push(line);
      else blocks.push({ kind: 'prose', start, lines: [line] });
      index++;
    }
  }
  return blocks;
}

/** Each line as written, with its number and whether it is code. */
export function sourceLines(text: string): { raw: string; number: number; inCode: boolean }[] {
  const blocks = splitBlocks(text);
  let at = 0;
  return text.split(/\r\n?|\n/).map((raw, index) => {
    if (blocks[at + 1]?.start === index) at++;
    return { raw, number: index + 1, inCode: blocks[at]?.kind === 'code' };
  });
}

/** A text that was copied from a chat may be one code block as a whole. Its lines keep their numbers. */
export function unfenced(text: string): string {
  const source = text.trimEnd().split('\n');
  const first = source.findIndex((line) => line.trim());
  const fence = source[first]?.match(/^(`{3,}|~{3,})(?:markdown|md|json|text)?\s*$/i)?.[1];
  if (!fence || source.at(-1) !== fence) return text;
  return source.with(first, '').slice(0, -1).join('\n');
}
