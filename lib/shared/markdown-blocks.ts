export type Block = { kind: 'prose'; lines: string[] } | { kind: 'code'; language: string; lines: string[] };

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
    const line = source[index] ?? '';
    const [, prefix = '', fence, info = ''] = line.match(FENCE) ?? [];
    const startsIndentedCode = !inList && INDENTED.test(line) && line.trim() && !source[index - 1]?.trim();
    if (startsIndentedCode) {
      const start = index;
      while (index < source.length && (INDENTED.test(source[index] ?? '') || !source[index]?.trim())) index++;
      while (!source[index - 1]?.trim()) index--;
      blocks.push({
        kind: 'code',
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
      blocks.push({ kind: 'code', language: info.trim(), lines: code });
    } else {
      if (LIST_ITEM.test(line)) inList = true;
      else if (/^\S/.test(line) && !source[index - 1]?.trim()) inList = false;
      const last = blocks.at(-1);
      if (last?.kind === 'prose') last.lines.push(line);
      else blocks.push({ kind: 'prose', lines: [line] });
      index++;
    }
  }
  return blocks;
}
