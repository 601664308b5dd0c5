import { splitBlocks } from '../shared/markdown-blocks.ts';
import { printable } from '../shared/text.ts';

export const SEVERITIES = ['P0', 'P1', 'P2'] as const;

export type Severity = (typeof SEVERITIES)[number];

/** A finding as a reviewer wrote it. It has an id if it repeats an earlier one. */
export interface Remark {
  id?: string | undefined;
  severity: Severity;
  desc: string;
}

export interface Notes {
  remarks: Remark[];
  /** The text of each "Fix Applied" section, with its heading. */
  fixes: string[];
}

const BULLET = /^(\s*)(?:(?:[-*+•]|\d{1,4}[.)])\s+|\d{1,4}、)(?:\[[ xX]\] )?(.*)$/s;
/** `**Fix:** ...` is a label inside a finding, not another one. */
const BOLD_ITEM = /^\*\*[^*]{1,300}(?<![:：])\*\*(?![:：])|^\*\*\d/;
const CLOSING_WORDS = /^\**(summary|overall|verdict|conclusion|总结|结论)\**[:：, ]/i;
const HEADING = /^ {0,3}(#{1,6})\s?(\S.*)$/s;
const LEVEL = /(?<![a-z\d])P([0-3])(?![a-z\d])/gi;

/** `[P1]`, `**P1**`, `P1:` or an id such as `P1-2` in front of a text. "P1 issues are fixed" has none. */
const TAG =
  /^[*_`|\s]{0,6}(?:[[(【（]P([0-3])(-\d{1,6})?[\])】）]|P([0-3])(?:(-\d{1,6})\b|(?=\*\*|\s?[:：|—–]| - )))[*_`]{0,3}\s?[:：|—–-]?(?:\*\*)?\s*/i;
const TRAILING_TAG = /[[(【（]P([0-3])[\])】）][*.。]{0,3}$/i;

const LABEL =
  /^(blocking|blockers?|critical|(must|should)[ -]fix|important|major|minor|style|nits?|optional|suggestions?|阻塞|阻断|严重|(必须|应该|应|建议)修复|建议|风格|样式)?(问题| issues)?$/i;
const NOTHING =
  /^(none|n\/?a|nil|nothing|0|empty)( found| identified| noted| to report| left| remaining| here)?($| ?[.,;:(—–-])|^no (\S+ ){0,3}(issue|finding|problem|blocker|concern|item)s?( found| identified| remain| here|\.|$| were| in this)|^(无|暂无|没有|未发现)(\S{0,6}问题)?($|[。，,.（(])|^(なし|없음|aucun|keine|ninguno)\.?$|^[—–-]*$/i;
const FIX_APPLIED = /fix(es)? applied|applied fix|已应用修复|修复记录/i;
const CLOSED = /^(?!.*\b(not|be)\b).*(\b(resolved|closed|fixed)\b|已修复|已解决)/i;

const severityOf = (digit: string): Severity => SEVERITIES[Number(digit)] ?? 'P2';

const undecorated = (text: string) =>
  text
    .slice(0, 300)
    .replace(/[*_`]/g, '')
    .trim()
    .replace(/^[(（]|[)）:：]$/g, '');

const saysNothing = (text: string) =>
  NOTHING.test(undecorated(text)) && !/\b(but|except)\b|但/i.test(text.slice(0, 300));

/** The finding that a line holds by its own tag, whatever section it is in. */
export function taggedRemark(text: string): Remark | undefined {
  const [tag, bracketed, bracketedNumber, plain, number = bracketedNumber] = text.match(TAG) ?? [];
  const digit = bracketed ?? plain;
  if (tag && digit)
    return { id: number && `P${digit}${number}`, severity: severityOf(digit), desc: text.slice(tag.length) };
  const trailing = text.slice(-12).match(TRAILING_TAG)?.[1];
  return trailing ? { severity: severityOf(trailing), desc: text } : undefined;
}

const levelsIn = (text: string) => [...new Set([...text.slice(0, 300).matchAll(LEVEL)].map((match) => match[1] ?? ''))];

/** A heading, or a line that does a heading's job: `**P0 - Blocking**`, `P1:`, or one with a rule beneath it. */
function asHeading(line: string, following: string): { depth: number; title: string } | undefined {
  const [, hashes, title] = line.match(HEADING) ?? [];
  if (hashes && title) return { depth: hashes.length, title };
  if (/^\s/.test(line) || line.length > 100 || levelsIn(line).length !== 1) return undefined;
  const text = line.match(BULLET)?.[2] ?? line;
  const label = undecorated(text).replace(/^\W*P\d\W*/i, '');
  const isSetOff =
    !BULLET.test(line) && (/^\*\*[^*]+\*\*:?$/.test(line.trim()) || /^(={3,}|-{3,})\s*$/.test(following));
  return LABEL.test(label) || isSetOff ? { depth: 6, title: text } : undefined;
}

interface Section {
  severity: Severity;
  depth: number;
  /** In `## P0: SQL injection`, the heading is the start of the finding. */
  lead: string;
  isEmpty: boolean;
}

interface Reader extends Notes {
  section?: Section | undefined;
  /** Inside a part that holds no findings, whatever its lines look like. */
  aside?: 'fix' | 'closed' | undefined;
  /** The finding that further lines may belong to. A bullet begins it at an indentation; a title or bold line at none. */
  open?: { remark: Remark; start: number | 'title' | 'bold' } | undefined;
}

function begin(reader: Reader, found: Remark, start: number | 'title' | 'bold'): void {
  const { section } = reader;
  if (section) section.isEmpty = false;
  // An id keeps its name when the reviewer moves it under another heading.
  const remark = { ...found, severity: found.id && section ? section.severity : found.severity };
  reader.open = { remark, start };
  if (remark.id || !saysNothing(remark.desc)) reader.remarks.push(remark);
}

function extend({ aside, fixes, open }: Reader, line: string): void {
  if (aside === 'fix') fixes.push(`${fixes.pop()}\n${line}`);
  else if (open) open.remark.desc += `\n${line}`;
}

function readHeading(reader: Reader, depth: number, title: string): void {
  const { section } = reader;
  const tagged = taggedRemark(title.replace(/^\d{1,4}[.)] /, ''));
  const subject = tagged && !LABEL.test(undecorated(tagged.desc)) ? tagged.desc : '';
  const isFinding = tagged && subject && (tagged.id || /[[【]P\d|`|\w\.\w{1,4}\b/.test(title));
  const [level, secondLevel] = levelsIn(title);
  const isInside = section && depth > section.depth;
  reader.open = undefined;
  reader.aside = undefined;
  if (FIX_APPLIED.test(title)) {
    reader.aside = 'fix';
    reader.fixes.push(title);
  } else if (isFinding) {
    begin(reader, tagged, 'title');
  } else if (isInside && !level) {
    begin(reader, { severity: section.severity, desc: title }, 'title');
  } else if (CLOSED.test(title.slice(0, 100))) {
    reader.aside = 'closed';
  } else if (!level || secondLevel || /\bno P\d/i.test(title)) {
    reader.section = undefined;
  } else {
    const lead = subject && /P\d[:：]/i.test(title) ? `${subject}: ` : '';
    reader.section = { severity: severityOf(level), depth, lead, isEmpty: true };
  }
}

function readLine(reader: Reader, line: string, isAfterBlank: boolean): void {
  const { section, open } = reader;
  const item = line.match(BULLET)?.[2];
  const indent = line.length - line.trimStart().length;
  const tagged = taggedRemark(item ?? line.replace(/^\|\s*\d{1,4}\s*(?=\|)/, ''));
  const isBold = BOLD_ITEM.test(line);
  const isProse = item === undefined && !tagged && !isBold;
  const isDetail =
    typeof open?.start === 'number'
      ? indent > open.start || (isProse && !isAfterBlank)
      : open && !tagged && !(isBold && open.start === 'bold');

  if (CLOSING_WORDS.test(line)) reader.open = undefined;
  else if (isDetail) extend(reader, line);
  else if (tagged) begin(reader, tagged, item === undefined && line.startsWith('**') ? 'bold' : indent);
  else if (section && item !== undefined) begin(reader, { severity: section.severity, desc: item }, indent);
  else if (section && isBold) begin(reader, { severity: section.severity, desc: line }, saysNothing(line) ? 0 : 'bold');
  else if (section?.isEmpty && !/[:：]$/.test(line) && !/\bno (\w+ )?P\d|没有\s?P\d/i.test(line)) {
    begin(reader, { severity: section.severity, desc: saysNothing(line) ? line : section.lead + line }, 0);
  } else reader.open = undefined;
}

/** Reads review notes as reviewers write them. In doubt, text under a level is a finding: a lost one is a false pass. */
export function readNotes(text: string): Notes {
  const reader: Reader = { remarks: [], fixes: [] };
  const blocks = splitBlocks(printable(text).trim());
  // Notes that were copied from a chat may be one code block as a whole.
  const [only] = blocks.length === 1 ? blocks : [];
  for (const { kind, lines } of only?.kind === 'code' ? splitBlocks(only.lines.join('\n')) : blocks) {
    if (kind === 'code') extend(reader, ['```', ...lines, '```'].join('\n'));
    for (const [index, line] of kind === 'prose' ? lines.entries() : []) {
      if (/^([-=*_]{3,})?$/.test(line.trim())) continue;
      const heading = asHeading(line, lines[index + 1] ?? '');
      if (heading) readHeading(reader, heading.depth, heading.title);
      else if (reader.aside) extend(reader, line);
      else readLine(reader, line.trimEnd(), !lines[index - 1]?.trim());
    }
  }
  return { remarks: reader.remarks.map((remark) => ({ ...remark, desc: remark.desc.trim() })), fixes: reader.fixes };
}
