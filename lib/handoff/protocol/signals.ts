import * as v from 'valibot';
import { checksum } from '#base/checksum';
import { messageOf } from '#base/errors';
import { parseDocument, toJson } from '#base/files';
import { type Entry, STAGES, type Stage, signalFile } from './files.ts';
import { flawOf, listOf, TasksSchema } from './tasks.ts';

/** One schema serves all signals: every field is optional, and unknown ones are kept. */
const SignalSchema = v.looseObject({
  feature: v.nullish(v.string()),
  spec_file: v.nullish(v.string()),
  fixes: v.optional(listOf(v.unknown())),
  reviewed: v.optional(v.record(v.string(), v.string())),
});

const PlanSchema = v.looseObject({ ...SignalSchema.entries, tasks: v.optional(TasksSchema, []) });

export type Plan = v.InferOutput<typeof PlanSchema>;

export interface Signal {
  stage: Stage;
  modified: number;
  /** Whether the file is still as this script wrote it. */
  marked: boolean;
  fields: v.InferOutput<typeof SignalSchema>;
  plan?: Plan | undefined;
  problem?: string | undefined;
}

/** The mark is a checksum, so that a signal which someone edits or copies from counts as hand-written. */
const markOf = ({ mark: _, ...fields }: Record<string, unknown>) => `handoff-1:${checksum(JSON.stringify(fields))}`;

export function signalText(stage: Stage, fields: object): string {
  const signal = { stage, timestamp: new Date().toISOString(), ...fields };
  return toJson({ ...signal, mark: markOf(signal) });
}

const isP0 = (fix: unknown) => /^\W*P0\b|"(severity|priority|level)":"P0"/i.test(JSON.stringify(fix));

function contradictionIn({ stage, fields, plan }: Signal): string | undefined {
  const claimed = STAGES.find((other) => other === String(fields.stage).replace('_', '-'));
  if (claimed && claimed !== stage) return `its stage is "${claimed}"`;
  const holdsP0 = [fields.fixes, fields.findings].flat().some((fix) => fix && isP0(fix));
  if (stage === 'review-fixes' && fields.has_p0 === false && holdsP0) return 'has_p0 is false, but it lists a P0';
  if (stage === 'review-passed' && (fields.has_p0 === true || holdsP0)) return 'it passes with a P0 open';
  if (
    stage === 'review-passed' &&
    (fields.passed === false || /^(fail|reject|fixes$)/i.test(String(fields.verdict ?? fields.status)))
  ) {
    return 'it says that the review failed';
  }
  if (!plan) return undefined;
  const count = Number(fields.task_count ?? plan.tasks.length);
  if (plan.tasks.length > 0 && count !== plan.tasks.length)
    return `task_count is ${count}, but it lists ${plan.tasks.length}`;
  return flawOf(plan.tasks);
}

const REMEDY = 'Correct or delete it, or begin again with "reset".';

export function readSignal(stage: Stage, { text, modified, problem }: Entry): Signal {
  const unread = { stage, modified, marked: false, fields: {}, problem };
  if (problem) return unread;
  try {
    const document = { file: signalFile(stage), text, remedy: REMEDY };
    const plan = stage === 'plan-ready' ? parseDocument(document, PlanSchema) : undefined;
    const fields = plan ?? parseDocument(document, SignalSchema);
    // The checksum covers the keys in the file's own order, which a schema does not keep.
    const signal = { stage, modified, marked: fields.mark === markOf(JSON.parse(text)), fields, plan };
    const contradiction = contradictionIn(signal);
    return {
      ...signal,
      problem: contradiction && `${signalFile(stage)} contradicts itself: ${contradiction}. ${REMEDY}`,
    };
  } catch (error) {
    return { ...unread, problem: messageOf(error) };
  }
}
