import { splitBlocks } from './markdown-blocks.ts';
import { oneLine, printable } from './text.ts';

// Someone else's Markdown is rewritten into a subset that every renderer reads alike: fences start in the first
// column, code spans stay on one line, and nothing is a heading, HTML, an image or a link definition.

/** A link target that runs no script, and holds nothing that could be read as other syntax. */
const PLAIN_TARGET = /^(?:https?:\/\/[^\s()<>`"'\\|]*|(?:[a-z]:)?[^\s()<>`"'\\|:&]*(?::\d[\d:-]*)?)$/i;

/** What may stand before a line's content: indentation, quote marks and list markers. */
const MARGIN = /^(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t]){0,60}/;

const TABLE_RULE = /^[ \t>|:]*-[ \t|:-]*$/;

const longestRun = (text: string) =>
  (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);

function escapeText(text: string): string {
  return text
    .replace(/\]\((?:([^()\]]{0,500})\))?/g, (link, target) =>
      target && PLAIN_TARGET.test(target) ? link : `]\\${link.slice(1)}`,
    )
    .replace(/<(?=[a-z/!?]|\S{1,64}@)/gi, '&lt;')
    .replaceAll('![', '!\\[')
    .replaceAll(']:', ']\\:')
    .replace(/~{3,}|\${2,}/g, (run) => run.replace(/./g, (mark) => `&#${mark.charCodeAt(0)};`));
}

/** Escapes all but the code spans of one line. In a table, a bar splits cells even inside a span. */
function escapeLine(line: string, inTable: boolean): string {
  // Text stands at the even indexes, and runs of backticks at the odd ones.
  const pieces = line.split(/(`+)/);
  const closers = new Map<number, number | undefined>();
  const nextOfLength = new Map<number, number>();
  for (let index = pieces.length - 2; index > 0; index -= 2) {
    const length = pieces[index]?.length ?? 0;
    closers.set(index, nextOfLength.get(length));
    nextOfLength.set(length, index);
  }
  let result = '';
  for (let index = 0; index < pieces.length; index += 2) {
    const text = escapeText(pieces[index] ?? '');
    const run = pieces[index + 1];
    if (run === undefined) return result + text;
    // A backslash or a bare URL just before a run would take its first backtick.
    result += text.replace(/\\+/g, (slashes, at) =>
      at + slashes.length === text.length && slashes.length % 2 ? `${slashes}\\` : slashes,
    );
    if (/:\/\/|www\./i.test(text.slice(text.lastIndexOf(' ') + 1))) result += ' ';
    const closer = closers.get(index + 1);
    if (closer === undefined) {
      result += '\\`'.repeat(run.length);
    } else {
      const span = pieces.slice(index + 1, closer + 1).join('');
      result += inTable
        ? span.replace(/\\+\|?|\|/g, (found) => (found.endsWith('|') && found.length % 2 ? `\\${found}` : found))
        : span;
      index = closer - 1;
    }
  }
  return result;
}

function escapeParagraph(paragraph: string): string {
  const source = paragraph.split('\n');
  const inTable = source.some((line, index) => index > 0 && line.includes('|') && TABLE_RULE.test(line));
  const escaped = source.map((line, index) => {
    const margin = line.match(MARGIN)?.[0] ?? '';
    const content = escapeLine(line.slice(margin.length), inTable || TABLE_RULE.test(source[index + 1] ?? ''));
    const title = content.match(/^#{1,6}[ \t]+(\S.*)/s)?.[1];
    if (title) return `${margin}**${title.trimEnd()}**${margin ? '' : '\n'}`;
    // A row of dashes or equals signs would make a heading of the line above.
    if (index > 0 && /^-{3,}\s*$/.test(line)) return `\n${line}`;
    if (index > 0 && /^[ \t>]*-\s*$/.test(line)) return line.replace('-', '\\-');
    const isUnderline = index > 0 && /^(=+|-+)\s*$/.test(content);
    return margin + (isUnderline || /^#{1,6}(\s|$)/.test(content) || margin.length >= 60 ? '&#8203;' : '') + content;
  });
  return escaped.join('\n');
}

export function codeBlock(code: string, language = ''): string {
  const text = printable(code);
  const fence = '`'.repeat(Math.max(3, longestRun(text) + 1));
  // A Mermaid diagram can load images.
  const label = /^[\w+#-]+$/.test(language) && !/mermaid/i.test(language) ? language : '';
  const block = `${fence}${label}\n${text}\n${fence}`;
  // A renderer takes this margin off again; it keeps a search for the page's own headings from matching code.
  return /^#/m.test(text) ? ` ${block.replaceAll('\n', '\n ')}` : block;
}

/** Someone else's Markdown, made unable to disturb the page around it or to load anything. */
export function contained(markdown: string): string {
  const blocks = splitBlocks(printable(markdown)).map((block) => {
    if (block.kind === 'code') return codeBlock(block.lines.join('\n'), block.language);
    const prose = block.lines.map((line) => (line.trim() ? line : '')).join('\n');
    return prose
      .split(/\n{2,}/)
      .map(escapeParagraph)
      .join('\n\n')
      .replace(/^\n+/, '')
      .trimEnd();
  });
  return blocks.filter(Boolean).join('\n\n');
}

/** Someone else's text for a heading, a table cell or the rest of a line of ours. */
export const inline = (text: string, limit = Infinity) =>
  escapeLine(oneLine(text, limit), true).replace(/(?<!\\)\|/g, '\\|');

export function codeSpan(text: string, limit = 200): string {
  const code = oneLine(text, limit);
  const ticks = '`'.repeat(longestRun(code) + 1);
  return ticks.length > 1 ? `${ticks} ${code} ${ticks}` : `\`${code || ' '}\``;
}
