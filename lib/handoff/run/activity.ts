import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { readRecord } from '#base/files';
import { ACTIVITY, type Location, RECORD, RESULT } from '#handoff/protocol/files';
import { inFolder, scratchFile } from '#handoff/store/location';

// What a run leaves for other commands to read: its present step, and its last report.

const ActivitySchema = v.object({
  pid: v.number(),
  phase: v.string(),
  doing: v.string(),
  /** In milliseconds since 1970: when the step began, and when the usage limit that it waits for ends. */
  since: v.number(),
  resets_at: v.optional(v.number()),
});

export type RunActivity = v.InferOutput<typeof ActivitySchema>;

const ReportSchema = v.object({
  text: v.string(),
  failure: v.optional(v.string()),
  data: v.looseObject({
    phase: v.string(),
    stopped: v.nullish(v.string()),
    message: v.optional(v.string()),
    next: v.nullish(v.string()),
    resets_at: v.nullish(v.string()),
  }),
});

export const readReport = (file: string) => readRecord(file, ReportSchema);

/** The record is archived with its feature, while scratch files stay. */
export function lastRun(location: Location) {
  if (!existsSync(inFolder(location, RECORD))) return {};
  return {
    activity: readRecord(scratchFile(location, ACTIVITY), ActivitySchema),
    report: readReport(scratchFile(location, RESULT)),
  };
}

export const isoTime = (time: number | undefined) => (time === undefined ? null : new Date(time).toISOString());

export const localTime = (time: number | string) => new Date(time).toString().slice(0, 21);
