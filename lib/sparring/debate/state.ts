import * as v from 'valibot';
import { UsageSchema } from '#agents/usage';

const whole = v.pipe(v.number(), v.integer(), v.minValue(0));
const strings = v.optional(v.array(v.string()), () => []);
const word = v.nullish(v.pipe(v.string(), v.regex(/^(?!-)/, 'must not start with a dash')), null);

export const PARTNERS = ['codex', 'claude'] as const;
export const LeadSchema = v.picklist([...PARTNERS, 'user']);

/** The name of a file in our store. */
const storeId = v.pipe(v.string(), v.regex(/^\w+$/));

// In a stored key, `claude` means the lead and `codex` the partner, whoever they are.

const PointSchema = v.object({
  id: v.string(),
  state: v.picklist(['open', 'held', 'disputed', 'accepted', 'withdrawn']),
  /** The objection as it was first put, with the lines that belong to it. */
  text: v.string(),
  severity: v.optional(v.string()),
  /** Absent for a point of the partner's. */
  by: v.optional(v.literal('lead')),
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
  effort: v.nullish(v.string()),
  ungrounded: v.optional(v.boolean()),
  /** The round brought the debate no further. */
  stalled: v.optional(v.boolean()),
});

export const StateSchema = v.looseObject({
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

  partner: v.optional(v.picklist(PARTNERS), 'codex'),
  /** Who wrote the latest message. */
  lead: v.optional(LeadSchema, 'claude'),
  max_rounds: v.optional(whole),
  /** The round that has begun and is not settled yet. */
  pending: v.optional(
    v.object({ round: whole, started: v.string(), given_evidence: v.boolean(), sent: v.optional(storeId) }),
  ),
  /** Whether the thread has answered since it got the rules. Absent if another program began the thread. */
  briefed: v.optional(v.boolean()),
  grounded: v.optional(v.boolean()),
  thread_usage: v.optional(UsageSchema),
  /** The copies of the material that the thread has had, oldest first. */
  sent: v.optional(v.array(storeId), () => []),
  points: v.optional(v.array(PointSchema), () => []),
  /** The lines of each side's latest turn that look like a point and do not count as one. */
  unread_codex: strings,
  unread_claude: strings,
  /** A note was added since the partner last answered. */
  noted: v.optional(v.boolean()),
  cited: strings,
  bad_citations: strings,
  hidden_named: strings,
  /** The lead's view while the partner must not see it: its name in our store, and the file that it came from. */
  sealed: v.optional(v.object({ id: storeId, source: v.string() })),
  /** The lead's view once it is logged, until the partner has had it. */
  undelivered: v.optional(v.string()),
});

export type State = v.InferOutput<typeof StateSchema>;
export type Round = v.InferOutput<typeof RoundSchema>;
export type Pending = NonNullable<State['pending']>;
export type Point = v.InferOutput<typeof PointSchema>;

export const withDefaults = (state: v.InferInput<typeof StateSchema>): State => v.parse(StateSchema, state);

export const answered = (state: State) => state.rounds.filter((round) => round.status !== 'FAILED');

export const nextRound = (state: State) => Math.max(state.round, state.rounds.at(-1)?.round ?? 0) + 1;

export const threadOf = ({ thread_id: id, thread_usage: usage }: State) => (id ? { id, usage } : 'new');
