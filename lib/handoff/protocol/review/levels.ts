// The words of review notes: what gives a level, and what says that there is nothing. A word that is missing from
// LABEL or NONE makes a finding of its line, which the reviewer then sees.

export const SEVERITIES = ['P0', 'P1', 'P2'] as const;

export type Severity = (typeof SEVERITIES)[number];

/** A finding as a reviewer wrote it. It has an id if it repeats an earlier one. */
export interface Remark {
  id?: string | undefined;
  severity: Severity;
  desc: string;
  repro?: string | undefined;
}

export const isBlocking = ({ severity }: Pick<Remark, 'severity'>) => severity !== 'P2';

export const worst = (levels: (Severity | undefined)[]) => SEVERITIES.find((each) => levels.includes(each));

/** Letters and digits, by range: a Unicode property would take milliseconds to compile. */
const LETTER = String.raw`a-z\d\u00c0-\u1fff\u3040-\ud7ff`;
const OTHER = new RegExp(`[^${LETTER}]+`, 'g');

/** The words of a short text, in lower case. A longer one is no label, and matches none of the patterns here. */
export const wordsOf = (text: string) =>
  text.length > 200 ? '… … … … …' : text.normalize('NFKC').toLowerCase().replace(OTHER, ' ').trim();

const NAMES = {
  P0: 'critical|blocking|blockers?|must.fix|阻塞|阻断|严重|致命|必须修复',
  P1: 'high|major|important|should.fix|重要|应该?修复',
  P2: 'non.?blocking|medium|minor|low|style|nits?|optional|次要|风格|样式',
};
const NAME = `P[0-3]|${Object.values(NAMES).join('|')}`;
const NOUN = 'issues?|findings?|problems?|blockers?|concerns?|items?|bugs?|问题';
const LABEL_WORD = `${NAME}|${NOUN}|priority|severity|level|and|or|new|open|must|should|be|fix(?:ed)?|before|merge|suggestions?|建议(?:修复)?`;

const whole = (pattern: string) => new RegExp(`^(?:${pattern})$`, 'i');

// Words are replaced rather than repeated in one pattern, which could backtrack.
const LABEL_WORDS = new RegExp(`(?<![a-z\\d])(?:${LABEL_WORD}|none|\\d{1,3})(?![a-z\\d])`, 'gi');
const NONE = whole(
  `(there (are|were|is) )?(none|nothing|nil|n ?a|0|empty|no p[0-3]|no( (${NAME}|or|and|new|open|other|further)){0,5} (${NOUN}))` +
    '( (were|found|identified|noted|observed|to report|left|remain(ing)?|here|(at|in) this (level|severity|change|review|round))){0,3}' +
    '|0( p[01] 0| p[23] \\d+){1,3}|all good|lgtm|verdict (pass|approved?)' +
    '|(无|暂无|没有|未发现) ?(p[0-3]|阻塞|严重)? ?(问题)?|なし|없음|aucune?|keine|ningun[oa]|nenhum|нет',
);
const NAMED = SEVERITIES.map((severity) => whole(`P${severity === 'P2' ? '[23]' : severity[1]}|${NAMES[severity]}`));

const levelOf = (name: string | undefined) => SEVERITIES.find((_, index) => NAMED[index]?.test(name ?? ''));

const worstMatch = (text: string, pattern: RegExp) =>
  worst([...text.matchAll(pattern)].map((match) => levelOf(match.slice(1).find(Boolean))));

export const isNone = (text: string) =>
  text.split(/[\n|]/).every((part) => /^[\s*_✅✓✔—–-]*$/.test(part) || NONE.test(wordsOf(part)));

/** Whether a text only names a level, as "P1 - Should Fix" and "Critical issues (2)" do. */
export const isLabel = (text: string) => !wordsOf(text).replace(LABEL_WORDS, '').trim();

const NUMBERED = /(?<![a-z\d])(P[0-3])(?![a-z\d])/gi;
const ANY_NAME = new RegExp(`(?<![a-z\\d])(${NAME})(?![a-z\\d])`, 'gi');

/** The level in a heading or a table cell. Its name counts only in a label: "High memory use" has none. */
export const titleLevel = (text: string) =>
  worstMatch(text.normalize('NFKC'), NUMBERED) ?? (isLabel(text) ? worstMatch(text, ANY_NAME) : undefined);

/** `[P1]`, `**P1**`, `P1:` or an id such as `P1-2` in front of a text. */
const TAG = new RegExp(
  `^[^${LETTER}]{0,12}?(?:[[(【（](P[0-3])(-\\d{1,6})?[\\])】）]|(P[0-3])(?:(-\\d{1,6})\\b|(?=\\*\\*|\\s?[:：|—–]| - )))` +
    '[*_`]{0,3}(?: ?(?:[:：|—–]|- )(?:\\*\\*(?= ))?)?',
  'i',
);

export function taggedRemark(text: string): Remark | undefined {
  const [tag, bracketed, bracketedNumber, level = bracketed, number = bracketedNumber] = text.match(TAG) ?? [];
  const severity = levelOf(level);
  if (!tag || !severity) return undefined;
  const desc = text.slice(tag.length).trim();
  const isInsideBold = tag.split('**').length % 2 === 0;
  return {
    id: number && `${level?.toUpperCase()}${number}`,
    severity,
    desc: isInsideBold ? desc.replace('**', '') : desc,
  };
}

const FIELD = new RegExp(
  `(?:severity|priority|level|级别|严重程度|优先级)[*_"' ]{0,4}[:：=][^${LETTER}]{0,8}(${NAME})(?![a-z\\d])`,
  'gi',
);

/** The level in a field such as `Severity: P1`. */
export const fieldLevel = (text: string) => worstMatch(text, FIELD);

const SET_OFF = new RegExp(
  [
    `(?<![a-z\\d])(?:[[(【]|\\*\\*)(${NAME})(?:[\\])】,/:]|\\*\\*| [-—–])`,
    `\\[(P[0-3])[ -]|_[^${LETTER}_]{0,4}(${NAME})_(?!\\w)`,
    `^[^${LETTER}]{0,12}(?:[a-z]{0,8}[ #-]{0,2}\\d{1,4}[^${LETTER}]{1,6})?(${NAME})(?: (?:${NOUN}))?[*_]{0,2}(?: ?[:|—–]| - )`,
    `^[^${LETTER}]{0,12}(P[0-3])(?![a-z\\d]|.{0,8}P\\d|s? (?:issues|findings|items|problems)\\b(?!:))`,
    '(?:[:—–,]| -) ?(P[0-3])[*.]{0,3}$|(?<![a-z\\d])(P[0-3])(?: ?:| [—–-] )',
  ].join('|'),
  'gi',
);

/** A level that is set off from its sentence, though not as a tag. "There are no P1 issues" has none. */
export const looseLevel = (text: string) =>
  worstMatch(text.normalize('NFKC').replace(/`(?!\[?P\d\]?`)[^`]*`|<\/?\w{1,10}>/g, ' '), SET_OFF);
