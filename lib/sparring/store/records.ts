import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { parseDocument, readText, toJson } from '#base/files';
import { writeWhole } from '#base/write';
import { LeadSchema } from '#sparring/debate/state';
import { CitationSchema } from '#sparring/evidence/citations';
import type { Discussion } from './discussion.ts';

const strings = v.optional(v.array(v.string()), () => []);
const citations = v.optional(v.array(CitationSchema), () => []);

/** The texts of one round. They lie beside the state, which so stays small however long the debate runs. */
const RecordSchema = v.looseObject({
  lead: v.optional(LeadSchema, 'claude'),
  message: v.string(),
  /** The message was an argument, so its author may be unable to write a file. */
  isInline: v.optional(v.boolean()),
  /** The options that would send the same message again. */
  resend: strings,
  attached: strings,
  /** The attached files that lie outside the project. */
  outside: strings,
  ownCitations: citations,
  warnings: strings,
  reply: v.optional(v.string()),
  citations,
  commands: v.optional(v.array(v.object({ command: v.string(), exitCode: v.nullable(v.number()) })), () => []),
  /** The lead's sealed view, once the partner has answered. */
  position: v.optional(v.string()),
});

export type RoundRecord = v.InferOutput<typeof RecordSchema>;

export const newRecord = (fields: v.InferInput<typeof RecordSchema>) => v.parse(RecordSchema, fields);

/** Undefined for a round that the Python skill held, which is only in the log. */
export function recordOf({ files }: Discussion, round: number): RoundRecord | undefined {
  const file = files.record(round);
  if (!existsSync(file)) return undefined;
  return parseDocument(
    { file, text: readText(file, Infinity), remedy: 'Restore or delete it; the log is intact.' },
    RecordSchema,
  );
}

export const saveRecord = ({ files }: Discussion, round: number, record: RoundRecord) =>
  writeWhole(files.record(round), toJson(record));
