import * as v from 'valibot';
import { parseDocument } from '#base/files';
import { unfenced } from '#base/markdown-blocks';
import { lines, printable } from '#base/text';
import type { Finding } from './findings.ts';
import { type Remark, SEVERITIES } from './levels.ts';
import { readNotes } from './notes.ts';

/** A review as JSON, from the headless reviewer or in a file. */
export const VerdictSchema = v.looseObject({
  verdict: v.picklist(['pass', 'fixes']),
  findings: v.array(
    v.looseObject({
      id: v.optional(v.pipe(v.string(), v.description('Only for an earlier finding that is still open'))),
      severity: v.picklist(SEVERITIES),
      desc: v.pipe(v.string(), v.description('What is wrong, where (path:line), and what would be right')),
      repro: v.optional(v.pipe(v.string(), v.description('A shell command that fails while the fault is there'))),
    }),
  ),
  commit_message: v.optional(
    v.pipe(v.string(), v.description("For the whole change, in the style of the repository's log")),
  ),
});

export type Verdict = v.InferOutput<typeof VerdictSchema>;

export const VERDICT_SHAPE =
  '{"verdict": "fixes", "findings": [{"severity": "P1", "desc": "what is wrong, path:line, what would be right"}]}';

/** `[P1] ...` begins notes, and `[{` a list that was meant as JSON. */
const JSON_START = /^\s*(\{|\[\s*[{\]"])/;

export interface Review {
  /** Only JSON states one. */
  verdict?: Verdict['verdict'];
  remarks: (Remark & { line?: number })[];
  /** What is no part of a finding. */
  rest: string;
  text?: string | undefined;
  /** The commit message that it proposes. */
  message?: string | undefined;
}

const asText = (fields: object) =>
  Object.entries(fields)
    .map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join('\n');

/** Keys that the schema lacks, such as `file`, stay as text. An id counts only if it names an earlier finding. */
export function remarksOf(findings: Verdict['findings'], earlier: Finding[]): Remark[] {
  const known = new Set(earlier.map((finding) => finding.id));
  return findings.map(({ id = '', severity, desc, repro, ...more }) => ({
    id: known.has(id.toUpperCase()) ? id.toUpperCase() : undefined,
    severity,
    desc: printable(lines(desc, asText(more))),
    ...(repro?.trim() && { repro: printable(repro).trim() }),
  }));
}

/** Reads a review in either form. What is named or begins as JSON must be valid, since as notes it might hold no finding. */
export function readReview(file: string, text: string, earlier: Finding[]): Review {
  const content = unfenced(text);
  if (!/\.json$/i.test(file) && !JSON_START.test(content))
    return { ...readNotes(text), text: text.trim() || undefined };
  const document = { file, text: content, remedy: `Write it as ${VERDICT_SHAPE}` };
  const { verdict, findings, commit_message: message, ...more } = parseDocument(document, VerdictSchema);
  return { verdict, remarks: remarksOf(findings, earlier), rest: printable(asText(more)), text: text.trim(), message };
}
