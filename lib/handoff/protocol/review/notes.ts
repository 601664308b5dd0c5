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
  /^\W{0,4}(files?|details|description|location|where|what|why|fix|impact|evidence|severity|priority|status|文件|位置)\W{0,3}[:：]|^`?[\w./-]{1,200}\.\w{1,5}(:[\d-]+)?`?$/i;
const FAILED = /^verdict (fixes|fail|reject|request changes|changes requested|needs)/;
const BRACKETED = /[[【]P\d/i;
const PAGE_TITLE = /^# review( notes)?(\n+|$)/i;
const COUNT = /^[*\s]*\d{1,4}[*\s]*$/;

/** A line that does a heading's job lies below every real one. */
const LOWEST = 7;

/** What gives a line its level. A tag always begins a finding; a looser mark may also be a part of one. */
type Mark = Remark & { isTag?: boolean };

type Found = Remark & { first: Line };

interface Reader {
  found: Found[];
  fixes: Notes['fixes'];
  rest: Line[];
  /** The sections around the line, outermost first. One without a level is "Resolved". */
  sections: { depth: number; severity: Severity | undefined }[];
  /** What the line may continue. */
  open?: Found | 'answer' | undefined;
  columns: string[];
}

function rowMark(line: Line, columns: string[]): Mark | undefined {
  const cells = cellsOf(line);
  const givesLevel = (cell: string, index: number) =>
    isLabel(cell) && (index === 0 || /P\d|severity|priority|level/i.test(cell + columns[index])) && titleLevel(cell);
  const at = cells.findIndex(givesLevel);
  const severity = titleLevel(cells[at] ?? '');
  if (severity) return { id: taggedRemark(cells[at] ?? '')?.id, severity, desc: cells.toSpliced(at, 1).join(' | ') };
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
function opensSection({ kind, text, depth }: Line, { id, severity, desc }: Mark, next: Line | undefined): boolean {
  const isHeading = kind === 'heading' || (kind === 'bold' && text.endsWith('**'));
  if (id || kind === 'row' || kind === 'code') return false;
  if (isLabel(text)) return isHeading || !((BRACKETED.test(text) && desc) || /[:：]\W{0,4}(none|\d)/i.test(text));
  if (!isHeading || !next || BRACKETED.test(text) || !/P\d/i.test(text)) return false;
  if (isNone(next.text)) return true;

  // Words that we do not know may be a label in another language, or a title. Only a list beneath makes them a label.
  const isList = next.kind === 'item' || (next.kind === 'heading' && kind === 'heading' && next.depth > depth);
  const ownLevel = looseLevel(next.text);
  if (!isList || DETAIL.test(next.text) || DETAIL.test(`${next.text}:`)) return false;
  if (ownLevel && (ownLevel !== severity || next.kind === 'heading')) return ownLevel === severity;
  const isShort = wordsOf(text.replace(/[\u3040-\ud7ff]{2}/g, 'x ')).split(' ').length <= 4;
  return isShort && !(/P\d[:：]/i.test(text) && (kind === 'bold' || depth > 2));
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

function begin(reader: Reader, remark: Remark, first: Line): void {
  // "P0: none" takes no more than a bullet would.
  const isBare = first.kind === 'text' && isNone(remark.desc);
  reader.open = { ...remark, first: isBare ? { ...first, kind: 'item' } : first };
  reader.found.push(reader.open);
}

/** `Severity: P1` makes a finding of the title or item above it. */
function beginAbove(reader: Reader, severity: Severity, line: Line): void {
  const recent = reader.rest.slice(-20).filter(({ number }) => number > (reader.found.at(-1)?.first.number ?? 0));
  const title = recent.findLastIndex(({ kind, text }) => /heading|bold|item/.test(kind) && !DETAIL.test(text));
  const [first = line, ...body] = [...(title < 0 ? [] : reader.rest.splice(title - recent.length)), line];
  begin(reader, { severity, desc: [first.text, ...body.map(({ raw }) => raw)].join('\n') }, first);
}

/** Adds a line to the open finding, if it lies in its body and does not stand out from it by a level of its own. */
function extend(open: Found, line: Line, mark: Mark | undefined, inSection: boolean): boolean {
  if (mark?.isTag || !continues(open.first, line, inSection)) return false;
  const field = fieldLevel(line.text);
  const isSibling = line.kind !== 'code' && open.first.kind !== 'heading' && line.depth <= open.first.depth;
  if (mark && !field && (isSibling || (isBlocking(mark) && !isBlocking(open)))) return false;
  open.severity = worst([open.severity, field]) ?? open.severity;
  open.desc += `\n${line.raw}`;
  return true;
}

function readLine(reader: Reader, line: Line, next: Line | undefined): void {
  const { open, sections, fixes } = reader;
  const { kind, text } = line;
  if (kind === 'header') reader.columns = cellsOf(line);
  const isTitle = kind === 'heading' || kind === 'bold' || (kind === 'text' && /[:：]\**$/.test(text));
  const title = isTitle ? wordsOf(text) : '';
  const mark = markOf(line, reader.columns);
  const field = mark?.isTag ? undefined : fieldLevel(text);
  const isSection = mark && (kind === 'heading' || !field) && opensSection(line, mark, next);
  const isResolved = RESOLVED.test(title);

  const isNewFinding = mark?.isTag && !mark.id && BRACKETED.test(text);
  if (FIX_APPLIED.test(title)) {
    fixes.push({ line: line.number, text });
    reader.open = 'answer';
    return;
  }
  const answer = open === 'answer' && kind !== 'heading' && !isSection && !isNewFinding && fixes.at(-1);
  if (answer) answer.text += `\n${line.raw}`;
  if (answer || (typeof open === 'object' && extend(open, line, mark, Boolean(sections.at(-1)?.severity)))) return;

  reader.open = undefined;
  const depth = kind === 'heading' ? line.depth : LOWEST;
  if (kind === 'heading' || isSection || isResolved) while ((sections.at(-1)?.depth ?? 0) >= depth) sections.pop();
  if (open && CLOSING.test(title)) sections.length = 0;
  const section = sections.at(-1);
  const inResolved = section && !section.severity;
  if (inResolved && !mark && kind !== 'item' && REOPENS.test(text)) sections.pop();

  // Only a tag lowers the level of its section, and an id keeps its name when it is moved to another.
  const stated = mark?.id ? section?.severity : mark?.isTag && mark.severity;
  const severity = stated || worst([mark?.severity, field, section?.severity]);
  const introduces = kind === 'header' || (!mark && kind === 'text' && isTitle && next?.kind === 'item');
  if (isResolved || isSection) {
    sections.push({ depth, severity: isResolved ? undefined : severity });
    if (isResolved || !isLabel(text)) reader.rest.push(line);
  } else if (!severity || introduces || (inResolved && !REOPENS.test(text))) reader.rest.push(line);
  else if (field && !section && DETAIL.test(text)) beginAbove(reader, severity, line);
  else begin(reader, { id: mark?.id, severity, desc: mark?.desc ?? text }, line);
}

/** A count or a failing verdict stands for findings only where none is written out. */
const isTally = ({ desc, first }: Found) => COUNT.test(desc) || FAILED.test(wordsOf(first.text));

export function readNotes(text: string): Notes {
  const reader: Reader = { found: [], fixes: [], rest: [], sections: [], columns: [] };
  const lines = outline(text);
  for (const [index, line] of lines.entries()) readLine(reader, line, lines[index + 1]);
  const found = reader.found.filter(({ id, desc }) => id || !isNone(desc));
  const hasBlocking = found.some((each) => isBlocking(each) && !isTally(each));
  const remarks: Notes['remarks'] = [];
  for (const each of found) {
    const { first, desc, id, severity } = each;
    if (!isTally(each) || (isBlocking(each) && !hasBlocking))
      remarks.push({ id, severity, desc: desc.trim(), line: first.number });
    else reader.rest.push({ ...first, raw: first.raw + desc.replace(/^[^\n]*/, '') });
  }
  const rest = reader.rest.sort((a, b) => a.number - b.number).map((line) => line.raw);
  return { remarks, fixes: reader.fixes, rest: rest.join('\n').trim().replace(PAGE_TITLE, '') };
}
