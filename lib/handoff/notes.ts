// The grammar of review notes, as references/protocol.md gives it. Each line ends up in a finding, an answer or the rest.
import {
  fieldLevel,
  isBlocking,
  isLabel,
  isNone,
  looseLevel,
  type Remark,
  type Severity,
  taggedRemark,
  titleLevel,
  wordsOf,
  worst,
} from './levels.ts';
import { cellsOf, type Line, outline } from './outline.ts';

export interface Notes {
  remarks: (Remark & { line: number })[];
  /** Each "Fix Applied" section, with its heading. */
  fixes: { line: number; text: string }[];
  /** What is neither. */
  rest: string;
}

export const FORM_OF_NONE =
  'Under a level with no finding write only "None", and put what is closed under "## Resolved".';

const FIX_APPLIED = /^(p\d \d+ )?(fix(es)? applied|applied fix(es)?|已应用修复|修复记录)($| (for |to )?p\d)/;
const RESOLVED =
  /^((p\d|all|earlier|previous(ly)?|prior|findings|issues) )*(resolved|closed|fixed|已修复|已解决)( (p\d|findings|issues|items|since .*))*$/;
const REOPENS =
  /^\W{0,6}(new|open|remaining)\b|\b(still (open|fails)|unresolved|(not|partly|partially) (yet )?(fixed|resolved))\b/i;
const CLOSING = /^(summary|overall|verdict|conclusion|总结|结论)$/;
const DETAIL =
  /^\W{0,4}(files?|location|where|what|why|fix|impact|evidence|severity|priority|status|文件|位置)\W{0,3}[:：]|^`?[\w./-]{1,200}\.\w{1,5}(:[\d-]+)?`?$/i;
const FAILED = /^verdict (fixes|fail|reject|request changes|changes requested|needs)/;
const BRACKETED = /[[【]P\d/i;
const COUNT = /^[*\s]*\d{1,4}[*\s]*$/;

/** A line that does a heading's job lies below every real one. */
const LOWEST = 7;

/** What gives a line its level. A tag always begins a finding; a looser mark may also be a part of one. */
type Mark = Remark & { isTag?: boolean };

interface Reader {
  found: (Remark & { first: Line })[];
  fixes: Notes['fixes'];
  rest: Line[];
  /** The sections around the line, outermost first. One without a level is "Resolved". */
  sections: { depth: number; severity: Severity | undefined }[];
  /** What the line may continue. */
  open?: Reader['found'][number] | 'answer' | undefined;
  columns: string[];
}

function rowMark(line: Line, columns: string[]): Mark | undefined {
  const cells = cellsOf(line);
  const givesLevel = (cell: string, index: number) =>
    isLabel(cell) && (index === 0 || /P\d|severity|priority|level/i.test(cell + columns[index])) && titleLevel(cell);
  const at = cells.findIndex(givesLevel);
  const severity = titleLevel(cells[at] ?? '');
  if (severity) return { severity, desc: cells.toSpliced(at, 1).join(' | ') };
  const levels = cells.map((cell, index) => (isNone(cell) ? undefined : titleLevel(columns[index] ?? '')));
  const inColumn = worst(levels);
  const count = cells[levels.indexOf(inColumn)] ?? '';
  const other = inColumn ?? worst(cells.map(looseLevel));
  return other && { severity: other, desc: inColumn && COUNT.test(count) ? count : cells.join(' | ') };
}

function markOf(line: Line, columns: string[]): Mark | undefined {
  const { kind, text } = line;
  if (kind === 'row') return rowMark(line, columns);
  if (kind === 'header' || isNone(text)) return undefined;
  if (kind === 'code') {
    const severity = /^\W{0,4}P\d(?! ?=)/.test(text) && titleLevel(text.slice(0, 7));
    return severity ? { severity, desc: text } : undefined;
  }
  const tagged = taggedRemark(text.replace(/^\d{1,4}[.)] /, ''));
  if (tagged) return { ...tagged, isTag: true };
  const severity = ((kind === 'heading' || isLabel(text)) && titleLevel(text)) || looseLevel(text);
  if (!severity) return FAILED.test(wordsOf(text)) ? { severity: 'P1', desc: text } : undefined;
  const afterLabel = text.match(/^([^:：]{1,40})[:：](.*)/s);
  const isTally = afterLabel && isLabel(afterLabel[1] ?? '') && isNone(afterLabel[2] ?? '');
  return { severity, desc: isTally ? '' : text, isTag: kind === 'heading' && BRACKETED.test(text) };
}

/** Whether a line with a level heads a list of findings, and is not one itself. */
function opensSection({ kind, text, depth }: Line, { id, desc }: Mark, next: Line | undefined): boolean {
  const isBracketed = BRACKETED.test(text);
  const isHeading = kind === 'heading' || (kind === 'bold' && /\*\*$/.test(text));
  if (id || kind === 'row' || kind === 'code') return false;
  if (!isHeading) return isLabel(text) && !(isBracketed && desc) && !/[:：]\W{0,4}(none|\d)/i.test(text);
  if (isLabel(text)) return true;
  if (next?.kind === 'heading' && next.depth > depth && !isBracketed && BRACKETED.test(next.text)) return true;
  if (isBracketed || !next || !/P\d/i.test(text)) return false;
  const isShort = wordsOf(text.replace(/[\u3040-\ud7ff]{2}/g, 'x ')).split(' ').length <= 4;
  const isTitle = /P\d[:：]/i.test(text) && (kind === 'bold' || depth > 2);
  const isList =
    next.kind === 'item'
      ? !DETAIL.test(next.text)
      : next.kind === 'heading' && kind === 'heading' && next.depth > depth;
  return isNone(next.text) || (isShort && isList && !isTitle);
}

/** Whether a line lies in the body of the finding that `first` began. */
function continues(first: Line, line: Line, inSection: boolean): boolean {
  if (line.kind === 'heading') return first.kind === 'heading' && line.depth > first.depth;
  if (first.kind === 'heading') return true;
  if (first.kind === 'row' || first.kind === 'code') return first.kind === 'code' && line.kind === 'code';
  if (line.kind === 'code' || line.depth > first.depth) return true;
  if (line.kind === 'bold') return inSection && CLOSING.test(wordsOf(line.text.split('**')[1] ?? ''));
  if (first.kind === 'bold') return true;
  if (first.kind === 'text') return line.kind === 'text' || !inSection || DETAIL.test(line.text);
  return line.kind === 'text' ? inSection || !line.raw.startsWith('\n') : !inSection && DETAIL.test(line.text);
}

function begin(reader: Reader, { id, severity, desc }: Remark, first: Line): void {
  // "P0: none" takes no more than a bullet would.
  reader.open = {
    id,
    severity,
    desc,
    first: first.kind === 'text' && isNone(desc) ? { ...first, kind: 'item' } : first,
  };
  reader.found.push(reader.open);
}

/** `Severity: P1` makes a finding of the title or item above it. */
function beginAbove(reader: Reader, severity: Severity, line: Line): void {
  const recent = reader.rest.slice(-20).filter(({ number }) => number > (reader.found.at(-1)?.first.number ?? 0));
  const title = recent.findLastIndex(({ kind, text }) => /heading|bold|item/.test(kind) && !DETAIL.test(text));
  const [first = line, ...body] = [...(title < 0 ? [] : reader.rest.splice(title - recent.length)), line];
  begin(reader, { severity, desc: [first.text, ...body.map(({ raw }) => raw)].join('\n') }, first);
}

function readLine(reader: Reader, line: Line, next: Line | undefined): void {
  const { open, sections } = reader;
  const { kind, text } = line;
  const depth = kind === 'heading' ? line.depth : LOWEST;
  const title =
    kind === 'heading' || kind === 'bold' || (kind === 'text' && /[:：]\**$/.test(text)) ? wordsOf(text) : '';
  const leave = () => {
    while ((sections.at(-1)?.depth ?? 0) >= depth) sections.pop();
  };
  if (kind === 'header') reader.columns = cellsOf(line);
  const mark = markOf(line, reader.columns);
  const field = mark?.isTag ? undefined : fieldLevel(text);
  const isSection = mark && (kind === 'heading' || !field) && opensSection(line, mark, next);

  if (FIX_APPLIED.test(title)) {
    reader.open = 'answer';
    return void reader.fixes.push({ line: line.number, text });
  }
  const answer = open === 'answer' && kind !== 'heading' && !isSection ? reader.fixes.at(-1) : undefined;
  if (answer) {
    answer.text += `\n${line.raw}`;
    return;
  }
  if (typeof open === 'object' && !mark?.isTag && continues(open.first, line, Boolean(sections.at(-1)?.severity))) {
    const isSibling =
      kind !== 'heading' && kind !== 'code' && open.first.kind !== 'heading' && line.depth <= open.first.depth;
    const standsOut = mark && !field && (isSibling || (isBlocking(mark) && !isBlocking(open)));
    if (!standsOut) {
      open.severity = worst([open.severity, field]) ?? open.severity;
      open.desc += `\n${line.raw}`;
      return;
    }
  }

  reader.open = undefined;
  const isResolved = RESOLVED.test(title);
  if (kind === 'heading' || isSection || isResolved) leave();
  if (CLOSING.test(title)) sections.length = 0;
  const section = sections.at(-1);
  const isClosed = section && !section.severity;
  if (isClosed && !mark && kind !== 'item' && REOPENS.test(text)) sections.pop();
  // Only a tag lowers the level of its section, and an id keeps its name when it is moved to another.
  const severity =
    mark?.isTag && !mark.id
      ? mark.severity
      : (mark?.id && section?.severity) || worst([mark?.severity, field, section?.severity]);
  const introduces = kind === 'header' || (!mark && kind === 'text' && title && next?.kind === 'item');

  if (isResolved || isSection) sections.push({ depth, severity: isResolved ? undefined : severity });
  if (isSection && !isResolved && isLabel(text)) return;
  if (isResolved || isSection || introduces || !severity || (isClosed && !REOPENS.test(text))) reader.rest.push(line);
  else if (field && !section && DETAIL.test(text)) beginAbove(reader, severity, line);
  else begin(reader, { id: mark?.id, severity, desc: mark?.desc ?? text }, line);
}

export function readNotes(text: string): Notes {
  const reader: Reader = { found: [], fixes: [], rest: [], sections: [], columns: [] };
  const lines = outline(text);
  for (const [index, line] of lines.entries()) readLine(reader, line, lines[index + 1]);
  const found = reader.found.filter(({ id, desc }) => id || !isNone(desc));
  // A count or a failing verdict stands for findings only where none is written out.
  const isTally = ({ desc, first }: (typeof found)[number]) => COUNT.test(desc) || FAILED.test(wordsOf(first.text));
  const hasBlocking = found.some((each) => isBlocking(each) && !isTally(each));
  const isRemark = (each: (typeof found)[number]) => !isTally(each) || (isBlocking(each) && !hasBlocking);
  const tallies = found
    .filter((each) => !isRemark(each))
    .map(({ first, desc }) => ({ ...first, raw: first.raw + desc.replace(/^[^\n]*/, '') }));
  const rest = [...reader.rest, ...tallies].sort((a, b) => a.number - b.number);
  const saysMore = rest.some((line) => line.kind !== 'heading' || !/^review( notes)?$/.test(wordsOf(line.text)));
  return {
    remarks: found
      .filter(isRemark)
      .map(({ first, desc, ...remark }) => ({ ...remark, desc: desc.trim(), line: first.number })),
    fixes: reader.fixes,
    rest: saysMore
      ? rest
          .map((line) => line.raw)
          .join('\n')
          .trim()
      : '',
  };
}
