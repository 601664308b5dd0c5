import { attempt } from '#base/errors';

// Every pattern here is bounded, and each stretch of text is looked at for one line number only, so time is linear.

/** A place in a text that may be a citation. Only the project can say where its path begins. */
export interface Mention {
  /** Each way to read the path, longest first. */
  readings: string[];
  /** The likeliest reading, for when none of them exists. */
  guess: string;
  /** Whether `guess` is worth flagging when there is no such file. Undefined if only the project can say. */
  looksLikeFile: boolean | undefined;
  line: number;
  lastLine: number;
  /** What followed the path, as written. */
  suffix: string;
}

const MAX_PATH = 300;
const MAX_READINGS = 24;

const NUMBER = String.raw`L?\d{1,9}(?:[:C]\d{1,5})?`;
const RANGE = String.raw`${NUMBER}(?:(?:[-–—~～]|\.\.| to |行? ?[至到] ?第? ?)${NUMBER})?(?!\d|\.\d)`;
const MORE = String.raw`(?:[,、]${RANGE}|, ${RANGE}(?=[,.;)\x60]|$)){0,20}`;
const CLOSERS = String.raw`[\x60*"'”」》]{0,3}`;

const LINE_NUMBERS = new RegExp(
  [
    `${CLOSERS}(?:[:：]|[#†](?=L)|,? ?[(（]?(?:(?:at|on|around) )?(?<=[ (（])(?:[Ll]ines? |(?=L)))(?<lines>${RANGE}${MORE})`,
    `${CLOSERS} ?[的中(（]? ?第 ?(?<chinese>${RANGE}(?:[,，、和]${RANGE}){0,20}) ?行`,
    String.raw`\((?<compiler>\d{1,9})(?:, ?\d{1,5})?\)`,
    String.raw`\b[Ll]ines? (?<leading>${RANGE}) (?:of|in) [\x60*"]{0,3}(?<path>[^\s\x60*",;]{1,${MAX_PATH}})`,
  ].join('|'),
  'gm',
);

const URL = /\b(?!file:)[a-z][a-z\d+]{1,20}:\/\/[^\s)\]>`"'\u3000-\u303f\uff00-\uffef]*/gi;

/** Only quotes, and a start at a root, show that a path which does not exist here has a space in it. */
const QUOTED_WITH_SPACES = /[`"<]((?:[a-z]:|~|\.\.)?[/\\][^`"<>]*)$/i;

const CJK = /[\u2e80-\u2fff\u3040-\u9fff\uac00-\ud7af]/;
/** Letters and their marks, by range: a Unicode property would take milliseconds to compile. */
const LETTER = /[a-zA-Z\u00c0-\u1fff\u2e80-\u2fff\u3040-\ud7ff]/;
const OTHER_PATH_CHARACTER = /[\w./\\~@+%$()[\]-]/;

const isPathCharacter = (character: string) => LETTER.test(character) || OTHER_PATH_CHARACTER.test(character);

const FILE_ENDING =
  /[^./\\]\.([cm]?[jt]sx?|jsonc?|vue|svelte|pyi?|rb|go|rs|java|kts?|scala|swift|c|h|mm?|cc|[ch]pp|[ch]xx|hh|cu|cs|fs|vb|pl|r|jl|ml|erl|clj|elm|nim|nix|sol|groovy|astro|cmake|php|lua|dart|exs?|hs|zig|sh|ps1|bat|sql|tf|proto|graphql|s?css|html?|xml|ya?ml|toml|ini|cfg|conf|lock|gradle|mdx?|rst|txt|csv|pem|key)$|(^|[/\\])(\.env[\w.]*|\.\w+rc|\.gitignore|(Make|Docker|Gem)file)$/i;

/** `ghcr.io/team/app.web:12`, `git@host.sh:22` and `Node.js:20` name no file. */
const NOT_A_PATH = /^[\w-]+(\.[\w-]+)*\.(com|org|net|io|dev|ai)\/|^[\w.-]+@[\w.-]+$|^(Node|Next|Vue|Nuxt|React)\.js$/;

function looksLikeFile(guess: string, line: number): boolean | undefined {
  if (NOT_A_PATH.test(guess)) return false;
  if (!/[/\\]/.test(guess))
    return (
      !(/\.(rs|sh|md|py|cc|pl|ml)$/.test(guess) && [443, 8080].includes(line)) && (FILE_ENDING.test(guess) || undefined)
    );
  return FILE_ENDING.test(guess) || /\.[a-z]\w{0,9}$/i.test(guess) || /^([a-z]:|~|\.\.)?[/\\][^/\\]+[/\\]/i.test(guess);
}

/** The last word, without a bracket that it does not close, or Chinese prose that runs into it. */
function lastWord(before: string): string {
  let start = before.length;
  for (let depth = 0; start > 0 && isPathCharacter(before.charAt(start - 1)); start--) {
    const character = before.charAt(start - 1);
    if (')]'.includes(character)) depth++;
    if ('(['.includes(character) && --depth < 0) break;
  }
  if (/(^|\W)[a-z]:$/i.test(before.slice(Math.max(0, start - 3), start)) && /^[/\\]/.test(before.slice(start)))
    start -= 2;
  return before.slice(start).replace(/^[\u2e80-\u9fff]+(?=[a-z_])/i, '');
}

function readingsOf(before: string): string[] {
  const readings: string[] = [];
  for (let start = before.length - 1; start >= 0 && readings.length < MAX_READINGS; start--) {
    const previous = before.charAt(start - 1);
    const isEmphasis = /(^|\s)__?$/.test(before.slice(Math.max(0, start - 3), start));
    const isHardEdge = /[`"<|]/.test(previous);
    const isEdge = !previous || !isPathCharacter(previous) || /[([]/.test(previous) || isEmphasis || CJK.test(previous);
    if (isEdge && before[start] !== ' ') readings.unshift(before.slice(start));
    if (isHardEdge) break;
  }
  return readings;
}

/** In "`a.js:1`, `:99`" the second place lies in the file of the first, if no other file or line comes between. */
function isSameFile(between: string, place: string): boolean {
  const opening = place.match(/^(`?)[:：]L?\d/)?.[1];
  return (
    opening !== undefined &&
    /(^|[\s,，、(（/])`?$/.test(between + opening) &&
    !/\n|\w[./]\w|\b(ports?|(listen|serv|run)\w* (on|at)) `?$/i.test(between)
  );
}

const withoutFileScheme = (text: string) =>
  text
    .replace(/file:\/\/(?:\/(?=[a-z]:))?|(?<=【)F:/gi, '')
    .replace(/(%[\da-f]{2})+/gi, (code) => attempt(() => decodeURIComponent(code)) ?? code);

/** Finds everything in a text that reads as a file and a line. */
export function* findMentions(source: string): Generator<Mention> {
  const text = source.replace(URL, ' ');
  let consumed = 0;
  let previous: Pick<Mention, 'readings' | 'guess'> | undefined;
  for (const match of text.matchAll(LINE_NUMBERS)) {
    const { lines, chinese, compiler, leading, path } = match.groups ?? {};
    const preceding = text.slice(Math.max(consumed, match.index - MAX_PATH), match.index);
    consumed = match.index + match[0].length;
    // In `[a.ts:12](src/a.ts)` the target is the better path; if it has a line of its own, it is the citation.
    const target = text.slice(consumed, consumed + MAX_PATH).match(/^[`*)]{0,3}\]\(<?([^\s>]+?)>?\)(?![/\w])/)?.[1];
    if (target && /(:|#L)\d/.test(target)) continue;
    const before = withoutFileScheme(
      path?.replace(/[.:)。，]{1,3}$/, '') ?? target ?? preceding.slice(preceding.lastIndexOf('\n') + 1),
    );
    const own = { guess: before.match(QUOTED_WITH_SPACES)?.[1] ?? lastWord(before), readings: readingsOf(before) };
    const sameFile = !path && isSameFile(preceding, match[0]) ? previous : undefined;
    const { guess, readings } = sameFile ?? own;
    previous = LETTER.test(guess) ? { guess, readings } : undefined;
    if (!previous) continue;
    const ranges = (lines ?? chinese ?? compiler ?? leading ?? '').split(/[,，、和]/);
    for (const range of ranges) {
      const [line = 0, end = line] = (range.replace(/[:C]\d+/g, '').match(/\d+/g) ?? []).map(Number);
      const isAsWritten = ranges.length === 1 && /^[:：#]/.test(match[0]);
      const suffix = isAsWritten ? match[0] : `:${range.trim().replace(/行? ?[至到] ?第? ?/, '-')}`;
      // `history.go(2)` is a call unless such a file exists.
      yield {
        readings,
        guess,
        looksLikeFile: !compiler && looksLikeFile(guess, line),
        line,
        lastLine: Math.max(line, end),
        suffix,
      };
    }
  }
}
