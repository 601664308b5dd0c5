import { toJsonSchema } from '@valibot/to-json-schema';
import { Criticism, PlanOutput } from './outputs.ts';
import { VerdictSchema } from './review/verdict.ts';

export const PLAN_JSON_SCHEMA = toJsonSchema(PlanOutput);
export const CRITICISM_JSON_SCHEMA = toJsonSchema(Criticism);
export const VERDICT_JSON_SCHEMA = toJsonSchema(VerdictSchema);
