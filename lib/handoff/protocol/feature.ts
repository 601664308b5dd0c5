import * as v from 'valibot';
import { UsageSchema } from '#agents/usage';
import { FindingSchema } from './review/findings.ts';

const tally = v.optional(v.number(), 0);
const paths = v.optional(v.pipe(v.array(v.string()), v.readonly()), () => []);
const contents = v.pipe(v.record(v.string(), v.string()), v.readonly());

/** What the script remembers of a feature besides its signals. */
export const FeatureSchema = v.looseObject({
  version: v.literal(1, 'this format is newer than the script; update the skill'),
  name: v.optional(v.string()),
  finished: v.optional(v.boolean()),
  origin: v.optional(
    v.object({
      base: v.nullable(v.string()),
      branch: v.nullable(v.string()),
      tip: v.nullish(v.string()),
      branches: v.optional(v.array(v.string())),
      /** The content of what was already uncommitted. */
      earlier: contents,
      /** Source files that were hidden because git ignored them. An edit to .gitignore must not bring them out. */
      hidden: v.optional(v.array(v.string()), []),
    }),
  ),
  /** The id of its ledger of checkpoints. */
  checkpoints: v.optional(v.string()),
  /** Whether `run` has worked on it. From then on, only what the build wrote or a task names is part of it. */
  driven: v.optional(v.boolean()),
  /** A builder has reported work by hand that no checkpoint has counted yet. */
  by_hand: v.optional(v.boolean()),
  /** The files that the build wrote, that hold the user's own work, and that the check wrote. */
  built: paths,
  theirs: paths,
  generated: paths,
  /** What git ignored before or between the builder's turns. An edit to .gitignore must not bring it out. */
  ignored: paths,
  /** What the build wrote where git does not look. */
  unseen: v.optional(v.record(v.string(), v.picklist(['ignored', 'nested', 'flagged'])), () => ({})),
  /** What the user has taken into the change, and what they have agreed to leave out. */
  included: paths,
  leave_out: paths,
  /** A digest of the content that was found to need none of the files that its commit leaves out. */
  complete: v.optional(v.string()),
  /** The content of each task's files when it was ticked, to tell whether a later task changed them again. */
  ticked: v.optional(contents, () => ({})),
  /** The latest review's findings, and how often each id has been raised. */
  findings: v.optional(v.array(FindingSchema), () => []),
  raised: v.optional(v.record(v.string(), v.number()), () => ({})),
  /** A digest of the content that the latest review saw. */
  judged: v.optional(v.string()),
  /** The key to the copies of the files as the latest review in a run saw them. */
  copies: v.optional(v.string()),
  /** The findings that the user has overruled. */
  waived: v.optional(v.array(v.object({ ...FindingSchema.entries, note: v.string() }))),
  check: v.optional(
    v.object({
      command: v.string(),
      content: v.string(),
      passed: v.boolean(),
      /** The end of the output, the lines before it that tell of a failure, and the file that has all of it. */
      output: v.string(),
      failures: v.optional(v.string()),
      log: v.optional(v.string()),
    }),
  ),
  /** A commit that is under way: its parent, the content that it was given, and the paths that the hooks left in it. */
  committing: v.optional(
    v.object({
      name: v.string(),
      parent: v.nullish(v.string()),
      staged: contents,
      paths: v.optional(v.array(v.string())),
    }),
  ),
  hook_failure: v.optional(
    v.object({
      hook: v.string(),
      output: v.string(),
      message: v.string(),
      content: v.string(),
      /** `repaired` once a builder has had it, and `unchanged` if it then came back over the same content. */
      state: v.picklist(['new', 'repaired', 'unchanged']),
    }),
  ),
  /** The user's message, or one that a hook accepts. It goes before the reviewer's. */
  commit_message: v.optional(v.string()),
  proposed_message: v.optional(v.string()),

  request: v.optional(v.string()),
  /** What the user has said since: answers, which have their question, and revisions. New until a plan has met it. */
  said: v.optional(
    v.array(v.object({ text: v.string(), question: v.optional(v.string()), is_new: v.optional(v.boolean()) })),
  ),
  question: v.optional(v.object({ from: v.picklist(['planner', 'builder']), text: v.string() })),
  /** The user's answer, until the builder has had it. */
  answer: v.optional(v.string()),
  /** Who sent the spec back, if not the builder. */
  objector: v.optional(v.picklist(['user', 'challenger'])),
  challenge: v.optional(v.picklist(['due', 'held'])),
  /** The challenger's points, until a plan has met them. */
  points: v.optional(v.array(v.string())),
  /** A digest of the spec that the tasks were planned for. */
  planned_spec: v.optional(v.string()),
  /** It is in a new worktree, where nothing is installed yet. */
  needs_setup: v.optional(v.boolean()),
  /** The tokens from before the user's last revision, which no cap counts. */
  uncapped_tokens: v.optional(v.number()),
  /** The specs that were there before the request, which the planner must leave alone. */
  other_specs: v.optional(v.array(v.string())),
  reviews: tally,
  failed_checks: tally,
  spec_issues: tally,
  checked_before_build: v.optional(v.boolean()),
  /** Findings that keep coming back, until a run has stopped for them. */
  recurring: v.optional(v.array(v.string())),
  /** The agent turn that is under way, so that its reply is used even if the run is killed. */
  turn: v.optional(v.string()),
  builder: v.optional(v.object({ thread: v.string(), knows: v.optional(v.string()), usage: v.optional(UsageSchema) })),
  spent: v.optional(
    v.record(
      v.string(),
      v.object({ turns: v.number(), seconds: v.number(), usage: UsageSchema, cost: v.optional(v.number()) }),
    ),
    () => ({}),
  ),
});

export type Feature = Readonly<v.InferOutput<typeof FeatureSchema>>;

export const newFeature = (name?: string): Feature => v.parse(FeatureSchema, { version: 1, name });
