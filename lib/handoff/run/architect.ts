import path from 'node:path';
import { toJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { readClaudeResult, runClaudeTurn } from '../../agents/claude/agent.ts';
import { claudeInvocation } from '../../agents/claude/invocation.ts';
import { denyRule } from '../../agents/claude/settings.ts';
import { requirePromptFits } from '../../agents/codex/agent.ts';
import { failure } from '../../agents/failures.ts';
import { digest } from '../../base/digest.ts';
import { UserError } from '../../base/errors.ts';
import { describeIssue, toJson } from '../../base/files.ts';
import { isWithin, storePath } from '../../base/paths.ts';
import { PRIVATE, remove, writeWhole } from '../../base/write.ts';
import { dryRunReport } from '../../process/programs.ts';
import { specFiles, specPath } from '../store/spec.ts';
import { type Crew, headlessClaude, secretsToDeny } from './context.ts';
import { account } from './record.ts';
import type { ClaudeAssignment } from './seats.ts';
import { takeTurn } from './turn.ts';

function prepare(crew: Crew, { role, schema, question }: ClaudeAssignment) {
  const { board } = crew.desk;
  const { project } = board.place;
  const { claude, settings } = headlessClaude(project);
  // Claude's tools cannot leave the project anyway.
  const hidden = secretsToDeny(crew).filter((file) => isWithin(project, file));
  const otherSpecs = (board.feature.other_specs ?? specFiles(project)).filter((file) => file !== specPath(board));
  const deny = [
    ...settings.deny,
    ...hidden.flatMap((file) => [denyRule('Read', file), denyRule('Edit', file)]),
    ...(role === 'planner' ? otherSpecs.map((file) => denyRule('Edit', path.join(project, file))) : []),
  ];
  const settingsFile = storePath('claude', `${digest(project).slice(0, 32)}.json`);
  const { claudeModel: model, claudeEffort: effort } = crew.options;
  const invocation = claudeInvocation({
    claude,
    settings,
    project,
    role,
    settingsFile,
    schema: toJsonSchema(schema),
    model,
    effort,
  });
  return {
    invocation,
    settingsFile,
    settingsText: toJson({ ...settings.choices, permissions: { deny } }),
    input: requirePromptFits(question),
  };
}

export const previewClaude = (crew: Crew, assignment: ClaudeAssignment) =>
  dryRunReport(prepare(crew, assignment).invocation, assignment.question);

export const unusable = (why: string) => new UserError(failure('Claude', 'no-answer', why).message, 2);

/** One turn of headless Claude. Anything but valid structured output is a failure. */
export async function askClaude<S extends v.GenericSchema>(
  crew: Crew,
  assignment: ClaudeAssignment<S>,
): Promise<v.InferOutput<S>> {
  const began = performance.now();
  const { invocation, settingsFile, settingsText, input } = prepare(crew, assignment);
  const result = await takeTurn(crew, assignment, {
    salvage: (events) => [readClaudeResult(events)].find((earlier) => !earlier?.failure),
    ask(supervision) {
      writeWhole(settingsFile, settingsText, { durable: false, mode: PRIVATE });
      return runClaudeTurn(invocation, { ...supervision, input }).finally(() => remove(settingsFile));
    },
  });
  account(crew.desk.board.feature, assignment.activity, began, result.usage);
  if (result.failure) throw new UserError(result.failure.message, 2);
  const parsed = v.safeParse(assignment.schema, result.output);
  if (!parsed.success) throw unusable(`its structured output is not valid: ${describeIssue(parsed.issues)}`);
  return parsed.output;
}
