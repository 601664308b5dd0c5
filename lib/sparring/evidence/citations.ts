import { readFileSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { attempt } from '#base/errors';
import { decode, isFile, MAX_FILE_BYTES, statOf } from '#base/files';
import { projectPath, resolveTyped, withSlashes } from '#base/paths';
import { clip, firstLine, printable } from '#base/text';
import { type Scan, secrecyTest } from '#safety/secrets/scan';
import { findMentions, type Mention } from './mentions.ts';

const MAX_QUOTED_LINES = 200;
const MAX_QUOTED_WIDTH = 500;
const MAX_QUOTE = 16_000;
const MAX_CANDIDATES = 50;

/** Distinct mentions beyond this many in one text are not checked. */
export const MAX_MENTIONS = 2000;

export const CitationSchema = v.object({
  text: v.string(),
  path: v.string(),
  line: v.number(),
  lastLine: v.optional(v.number()),
  result: v.picklist(['found', 'no-file', 'no-line', 'ambiguous', 'withheld']),
  /** The cited lines, or why they are not shown. */
  detail: v.string(),
});

export type Citation = v.InferOutput<typeof CitationSchema>;

export const isBad = (citation: Citation) => citation.result !== 'found' && citation.result !== 'withheld';

function memoized<T>(compute: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => (known.has(key) ? known.get(key) : known.set(key, compute(key)).get(key)) as T;
}

function filesByName({ folders }: Scan): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const [prefix, names] of folders) {
    for (const name of names) (index.get(name) ?? index.set(name, []).get(name))?.push(prefix + name);
  }
  return index;
}

/** The first rows that fit into `limit` characters. */
function within(rows: string[], limit: number): string[] {
  let used = 0;
  return rows.filter((row) => {
    used += row.length + 1;
    return used <= limit;
  });
}

const splitLines = (content: string) => (content ? content.replace(/\r?\n$/, '').split(/\r?\n/) : []);

function quote(source: string[], { line, lastLine }: Mention): string {
  const shown = source.slice(line - 1, Math.min(lastLine, line + MAX_QUOTED_LINES - 1));
  const rows = shown.map((text, offset) => `${line + offset}| ${printable(clip(text.trimEnd(), MAX_QUOTED_WIDTH))}`);
  const fitting = within(rows, MAX_QUOTE);
  return [...fitting, ...(line + fitting.length <= lastLine ? [`… to line ${lastLine}`] : [])].join('\n');
}

const lookUp = (source: string[], mention: Mention): Pick<Citation, 'result' | 'detail'> =>
  mention.line < 1 || mention.lastLine > source.length
    ? { result: 'no-line', detail: `the file ends at line ${source.length}` }
    : { result: 'found', detail: quote(source, mention) };

/**
 * Resolves the citations in a text. "Found" means that the line exists, not that the claim about it holds.
 * `documents` are the texts that were attached, by their real paths: those can be cited wherever they lie.
 */
export function checkCitations(
  text: string,
  scan: Scan,
  documents: Record<string, string> = {},
): { citations: Citation[]; isComplete: boolean } {
  const { project } = scan;
  const isSecret = secrecyTest(scan);
  const inside = memoized((written) => projectPath(project, written));
  let index: Map<string, string[]> | undefined;
  let extensions: Set<string> | undefined;

  const exactly = memoized((written) => {
    const relative = inside(written);
    return relative !== undefined && isFile(path.join(project, relative)) ? [relative] : [];
  });
  const byEnding = memoized((written) => {
    const ending = `/${written.replaceAll('\\', '/')}`;
    if (!/\.\w|file$/.test(ending)) return [];
    index ??= filesByName(scan);
    return (index.get(path.posix.basename(ending)) ?? []).filter((file) => `/${file}`.endsWith(ending));
  });
  const linesOf = memoized((relative) => {
    const file = path.join(project, relative);
    const content = (statOf(file)?.size ?? 0) > MAX_FILE_BYTES ? undefined : attempt(() => decode(readFileSync(file)));
    if (content === undefined || content.includes('\0')) return undefined;
    return splitLines(content);
  });

  const isPrivate = (relative: string) => isSecret(relative) || /(^|\/)\.(git|sparring)\//i.test(relative);
  /** The only candidate that is long enough, or else all. The length of a file that is withheld is not looked at. */
  function narrowed(files: string[], lastLine: number): string[] {
    if (files.length < 2 || files.length > MAX_CANDIDATES) return files;
    const fitting = files.filter((file) => {
      const relative = inside(`./${file}`);
      return relative === undefined || isPrivate(relative) || (linesOf(relative)?.length ?? Infinity) >= lastLine;
    });
    return fitting.length === 1 ? fitting : files;
  }
  const isKindOfFileHere = (extension: string) => {
    index ??= filesByName(scan);
    extensions ??= new Set([...index.keys()].map((name) => path.posix.extname(name)));
    return /^\.[a-z]/i.test(extension) && extensions.has(extension);
  };

  const apart = Object.keys(documents).filter((file) => {
    const relative = inside(file);
    return relative === undefined || /(^|\/)\.sparring\//.test(relative);
  });
  const documentLines = memoized((file) => splitLines(documents[file] ?? ''));

  /** An attachment that the project's own files do not answer for. Its short name counts unless a file has that path. */
  function inDocument(mention: Mention, isProjectFile: boolean): Citation | undefined {
    const { readings, line, lastLine, suffix } = mention;
    for (const written of apart.length > 0 ? readings : []) {
      const ending = `/${written.replaceAll('\\', '/')}`;
      const [file, rival] = apart.filter(
        (each) => each === resolveTyped(written, project) || (!isProjectFile && withSlashes(each).endsWith(ending)),
      );
      if (!file) continue;
      const place = { text: written + suffix, path: inside(file) ?? file, line, lastLine };
      if (rival) return { ...place, result: 'ambiguous', detail: 'several attachments have that name' };
      return { ...place, ...lookUp(documentLines(file), mention) };
    }
    return undefined;
  }

  function resolve(mention: Mention): Citation | undefined {
    const { readings, guess, line, lastLine } = mention;
    const exact = readings.find((reading) => exactly(reading).length > 0);
    const attached = inDocument(mention, exact !== undefined);
    if (attached) return attached;
    const written = exact ?? readings.find((reading) => byEnding(reading).length > 0) ?? guess;
    const files = exact ? exactly(exact) : narrowed(byEnding(written), lastLine);
    if (files.length === 0 && !(mention.looksLikeFile ?? isKindOfFileHere(path.posix.extname(guess)))) return undefined;
    const relative = inside(files.length === 1 ? `./${files[0]}` : written);
    const cite = (result: Citation['result'], detail: string) => ({
      text: written + mention.suffix,
      path: relative ?? written,
      line,
      lastLine,
      result,
      detail,
    });
    if (relative === undefined) return cite('withheld', 'outside the project');
    if (files.length === 0) return cite('no-file', 'no such file');
    if (files.length > 1) return cite('ambiguous', `could be ${files.slice(0, 3).join(' or ')}`);
    if (isPrivate(relative)) return cite('withheld', 'a secret or private file');
    const source = linesOf(relative);
    if (!source) return cite('withheld', 'binary, unreadable or over 10 MB');
    const { result, detail } = lookUp(source, mention);
    return cite(result, detail);
  }

  const seen = new Set<string>();
  const citations = new Map<string, Citation>();
  for (const mention of findMentions(text)) {
    const key = `${mention.readings[0]}:${mention.line}-${mention.lastLine}`;
    if (seen.has(key)) continue;
    if (seen.add(key).size > MAX_MENTIONS) return { citations: [...citations.values()], isComplete: false };
    const citation = resolve(mention);
    const place = `${citation?.path}:${mention.line}-${mention.lastLine}`;
    if (citation && !citations.has(place)) citations.set(place, citation);
  }
  return { citations: [...citations.values()], isComplete: true };
}

export const describeFault = ({ text, result, detail }: Citation) => `${clip(text, 200)} (${result}: ${detail})`;

/** Citations as text within `limit` characters: faults first, then the quoted lines, shortened if they do not fit. */
export function listCitations(citations: Citation[], limit: number): string {
  const faults = citations
    .filter((citation) => citation.result !== 'found')
    .map((citation) => `! ${describeFault(citation)}`);
  const found = citations.filter((citation) => citation.result === 'found');
  const whole = found.map((citation) => `${citation.path}\n${citation.detail}`);
  const width = Math.max(60, Math.floor(limit / citations.length) - 1);
  const short = found.map(({ path: file, detail, line, lastLine = line }) => {
    const more = lastLine > line ? ` … to line ${lastLine}` : '';
    return `${file}:${clip(firstLine(detail), Math.max(30, width - file.length - more.length - 1))}${more}`;
  });
  // Each citation has its first line; what room is left goes to whole ranges, in their order.
  let spare = limit - [...faults, ...short].join('\n').length - 1;
  const quotes = whole.map((entry, index) => {
    const cost = entry.length - (short[index]?.length ?? 0);
    if (cost > spare) return short[index] ?? '';
    spare -= cost;
    return entry;
  });
  const entries = [...faults, ...quotes];
  const shown = within(entries, limit);
  const rest = entries.length - shown.length;
  return [...shown, ...(rest > 0 ? [`[${rest} more are not shown; the log has them all.]`] : [])].join('\n');
}
