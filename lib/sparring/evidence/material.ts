import * as v from 'valibot';

/** About 50,000 tokens for a diff, and as much for all attachments together. */
export const BUDGET = 200_000;

const CopySchema = v.object({
  text: v.optional(v.string()),
  /** For a changed file, as in `Change`. */
  content: v.optional(v.string()),
  before: v.optional(v.string()),
});

/** What a thread has been sent: documents by their real path, changed files by theirs in the project, and commits. */
export const SentSchema = v.object({
  documents: v.optional(v.record(v.string(), v.string()), {}),
  /** Null takes back an earlier copy. */
  files: v.optional(v.record(v.string(), v.nullable(CopySchema)), {}),
  commits: v.optional(v.array(v.string()), []),
});

export type Sent = v.InferOutput<typeof SentSchema>;

/** A later copy replaces an earlier one. */
export const mergeSent = (parts: Partial<Sent>[]): Sent => ({
  documents: Object.fromEntries(parts.flatMap((part) => Object.entries(part.documents ?? {}))),
  files: Object.fromEntries(parts.flatMap((part) => Object.entries(part.files ?? {}))),
  commits: parts.flatMap((part) => part.commits ?? []),
});

export interface Material {
  /** For the log. */
  label: string;
  /** For a thread that has seen none of it. */
  text: string;
  /** For the thread that has had an earlier version. */
  update?: string | undefined;
  /** Whether the partner gets content, and not only names. */
  isEvidence: boolean;
  sent: Partial<Sent>;
}
