// What the planner and the challenger give as structured output. The reviewer's is in review/verdict.ts.
import * as v from 'valibot';

export const PlanOutput = v.partial(
  v.object({
    feature: v.string(),
    spec_file: v.string(),
    tasks: v.array(
      v.object({
        id: v.union([v.string(), v.number()]),
        desc: v.string(),
        files: v.optional(v.array(v.string())),
        depends_on: v.optional(v.array(v.union([v.string(), v.number()]))),
      }),
    ),
    question: v.pipe(v.string(), v.description('For the user, in place of a plan')),
    answers: v.pipe(
      v.array(v.object({ point: v.number(), answer: v.string() })),
      v.description('For each numbered point of a criticism: what you changed, or why not'),
    ),
  }),
);

export const Criticism = v.object({ points: v.array(v.string()) });
