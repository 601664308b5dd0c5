import * as v from 'valibot';
import { oneLine, paragraphs } from '#base/text';
import type { Signal } from '#handoff/protocol/signals';
import { isBlocking, type Remark, SEVERITIES, taggedRemark } from './levels.ts';
import { type Notes, readNotes } from './notes.ts';

export const FindingSchema = v.object({
  id: v.string(),
  severity: v.picklist(SEVERITIES),
  desc: v.string(),
  /** What the builder did about it, or why it did not. */
  answer: v.optional(v.string()),
  /** A command that exits non-zero while the fault is there, and what it showed before the fix and after it. */
  repro: v.optional(v.string()),
  reproduced: v.optional(v.boolean()),
  repro_output: v.optional(v.string()),
  after_fix: v.optional(v.object({ reproduced: v.optional(v.boolean()), output: v.string() })),
});

export type Finding = v.InferOutput<typeof FindingSchema>;

/** Only the reviewer can settle a finding that the builder has declined, and nobody one that the user has waived. */
const isContested = ({ answer = '' }: Finding) => /^(declined|waived)\b/i.test(answer);

export const stillFails = (finding: Finding) =>
  finding.after_fix?.reproduced === true && isBlocking(finding) && !isContested(finding);

/** An answer that the finding's own repro refutes is none. */
export const unanswered = (findings: Finding[]) =>
  findings.filter((finding) => finding.answer === undefined || stillFails(finding));

export const worstFirst = (a: Remark, b: Remark) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

const gist = (text: string) => oneLine(text).toLowerCase();

/**
 * Gives each remark an id, P0 first. One that repeats an earlier finding, by id or word for word, keeps that id;
 * a new one gets an id that is not in `retired`.
 */
export function numbered(remarks: Remark[], earlier: Finding[] = [], retired: string[] = []): Finding[] {
  const byId = new Map(earlier.map((finding) => [finding.id, finding]));
  const byGist = new Map(earlier.map((finding) => [gist(finding.desc), finding.id]));
  const taken = new Set([...retired, ...byId.keys(), ...remarks.flatMap((remark) => remark.id ?? [])]);
  const given = new Set<string>();
  const counters = { P0: 0, P1: 0, P2: 0 };
  const findings = remarks.map(({ id: written, severity, desc, repro }) => {
    let id = written ?? byGist.get(gist(desc));
    if (!id || given.has(id)) {
      do id = `${severity}-${++counters[severity]}`;
      while (taken.has(id));
    }
    given.add(id);
    return { id, severity, desc: desc || (byId.get(id)?.desc ?? ''), ...(repro && { repro }) };
  });
  return findings.sort(worstFirst);
}

/** A hand-written `fixes[]` has no fixed shape. Without a level, an item must still be answered. */
function asRemark(fix: unknown): Remark {
  if (typeof fix !== 'object' || fix === null)
    return taggedRemark(String(fix)) ?? { severity: 'P1', desc: String(fix) };
  const { id, severity, priority, level, desc, description, issue, title, file } = fix as Record<string, unknown>;
  const stated = String(severity ?? priority ?? level ?? id).toUpperCase();
  const text = [title, issue, desc, description].filter(Boolean).join(': ') || JSON.stringify(fix);
  return {
    id: /^P[0-2]-\d+$/.test(String(id)) ? String(id) : undefined,
    severity: SEVERITIES.find((each) => stated.startsWith(each)) ?? 'P1',
    desc: file ? `${text} (${file})` : text,
  };
}

const recordedIn = (signal: Signal | undefined) =>
  signal?.marked ? (signal.fields.fixes ?? []).filter((fix) => v.is(FindingSchema, fix)) : [];

export function notAmong<R extends Remark>(findings: Finding[], remarks: R[]): R[] {
  const known = new Set(findings.flatMap((finding) => [finding.id, gist(finding.desc)]));
  return remarks.filter((remark) => !known.has(remark.id ?? gist(remark.desc)));
}

/** The findings of a failed review, from its signal and its notes, either of which may have been written by hand. */
export function findingsOf(signal: Signal | undefined, notesText: string): Finding[] {
  const notes = readNotes(notesText);
  const ours = recordedIn(signal);
  // A hand-written list says in other words what the notes say, so it counts at the levels where they are silent.
  const noted = new Set(notes.remarks.map((remark) => remark.severity));
  const listed = ours.length > 0 ? [] : (signal?.fields.fixes ?? []).map(asRemark);
  const others = numbered(
    notAmong(ours, [...notes.remarks, ...listed.filter((remark) => !noted.has(remark.severity))]),
    [],
    ours.map((finding) => finding.id),
  );
  const answers = new Map(
    notes.fixes.map(({ text }) => [text.match(/\bP[0-2]-\d+/)?.[0], oneLine(text.slice(text.indexOf('\n') + 1))]),
  );
  return [...ours, ...others]
    .map((finding) => ({ ...finding, answer: finding.answer ?? answers.get(finding.id) }))
    .sort(worstFirst);
}

/** The remarks that no builder has had: in notes with answers, those below the last answer or missing from our signal. */
export function untouched({ remarks, fixes }: Notes, signal: Signal | undefined): Notes['remarks'] {
  const lastAnswer = fixes.at(-1)?.line;
  if (lastAnswer === undefined) return remarks;
  const ours = recordedIn(signal);
  const added = new Set(ours.length > 0 ? notAmong(ours, remarks) : []);
  return remarks.filter((remark) => remark.line > lastAnswer || added.has(remark));
}

/** All that a review says besides `findings`. */
export const textBeside = (findings: Finding[], { remarks, rest }: { remarks: Remark[]; rest: string }) =>
  paragraphs(
    rest,
    notAmong(findings, remarks)
      .map(({ severity, desc }) => `${severity}: ${desc}`)
      .join('\n'),
  );

export const describeFinding = ({ id, severity, desc }: Finding) =>
  `${id}${id.startsWith(severity) ? '' : ` (now ${severity})`}: ${desc}`;
