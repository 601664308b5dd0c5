import { existsSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { UsageSchema } from '../../agents/usage.ts';
import { UserError } from '../../base/errors.ts';
import { readJson } from '../../base/files.ts';
import { isWithin, realPath } from '../../base/paths.ts';
import { ownCommand } from '../../cli/output.ts';
import type { Layout } from '../store/layout.ts';

const whole = v.pipe(v.number(), v.integer(), v.minValue(0));
const strings = v.optional(v.array(v.string()), () => []);
const word = v.nullish(v.pipe(v.string(), v.regex(/^(?!-)/, 'must not start with a dash')), null);

const PointSchema = v.object({
  id: v.string(),
  state: v.picklist(['open', 'held', 'disputed', 'accepted', 'withdrawn']),
  /** The objection as Codex first put it. */
  text: v.string(),
  /** Each side's latest word on it. */
  codex: v.optional(v.string()),
  claude: v.optional(v.string()),
});

const RoundSchema = v.looseObject({
  round: whole,
  status: v.string(),
  seconds: v.nullish(v.number(), 0),
  started: v.nullish(v.string()),
  error: v.nullish(v.string(), null),
  failure: v.optional(v.string()),
  usage: v.optional(UsageSchema),
  ungrounded: v.optional(v.boolean()),
  /** The round brought the debate no further. */
  stalled: v.optional(v.boolean()),
});

const StateSchema = v.looseObject({
  version: v.literal(1, 'this format is newer than the script; update the skill'),
  topic: v.string(),
  project: v.string(),
  log: v.string(),
  model: word,
  effort: word,
  reply_language: v.nullish(v.string(), 'English'),
  use_user_config: v.nullish(v.boolean(), false),
  thread_id: v.nullish(v.string(), null),
  round: whole,
  created: v.nullish(v.string(), ''),
  updated: v.nullish(v.string(), ''),
  rounds: v.optional(v.array(RoundSchema), () => []),

  max_rounds: v.optional(whole),
  /** The round that has begun and is not settled yet. */
  pending: v.optional(v.object({ round: whole, started: v.string(), given_evidence: v.boolean() })),
  /** Whether the thread has answered since it got the rules. Absent if another program began the thread. */
  briefed: v.optional(v.boolean()),
  grounded: v.optional(v.boolean()),
  thread_usage: v.optional(UsageSchema),
  points: v.optional(v.array(PointSchema), () => []),
  /** The lines of each side's latest turn that look like a point and do not count as one. */
  unread_codex: strings,
  unread_claude: strings,
  cited: strings,
  bad_citations: strings,
  hidden_named: strings,
  /** Claude's view while Codex must not see it: its name in our store, and the file that it came from. */
  sealed: v.optional(v.object({ id: v.pipe(v.string(), v.regex(/^\w+$/)), source: v.string() })),
  /** Claude's view once it is logged, until Codex has had it. */
  undelivered: v.optional(v.string()),
});

export type State = v.InferOutput<typeof StateSchema>;
export type Round = v.InferOutput<typeof RoundSchema>;
export type Pending = NonNullable<State['pending']>;
export type Point = v.InferOutput<typeof PointSchema>;

export interface Discussion {
  files: Layout;
  state: State;
}

export const withDefaults = (state: v.InferInput<typeof StateSchema>): State => v.parse(StateSchema, state);

export const answered = (state: State) => state.rounds.filter((round) => round.status !== 'FAILED');

export function requireDiscussion(files: Layout): void {
  if (existsSync(files.state)) return;
  throw new UserError(
    `There is no discussion at ${files.log}: ${files.state} is missing. ` +
      `Begin one with "ask --topic", or list this project's with: ${ownCommand('status')}`,
  );
}

/** A log that lay inside its project, and has been moved or copied along with it, shows where the project is now. */
function presentProject({ project, log }: State, actualLog: string): string {
  if (!isWithin(project, log)) return project;
  const tail = path.sep + path.relative(project, log);
  const actual = realPath(actualLog);
  return actual.endsWith(tail) && actual !== realPath(log) ? actual.slice(0, -tail.length) : project;
}

export function readDiscussion(files: Layout): Discussion {
  requireDiscussion(files);
  const state = readJson(files.state, StateSchema, 'Mend or restore it, or start a new discussion; the log is intact.');
  const project = presentProject(state, files.log);
  return {
    files,
    state: { ...state, project: existsSync(project) ? realPath(project) : project, log: realPath(files.log) },
  };
}
