import { UserError } from '../../base/errors.ts';
import { parseDocument, readMessage } from '../../base/files.ts';
import type { Report } from '../../cli/output.ts';
import { requirePhase, requireValid } from '../moves/advice.ts';
import { completeBuild, completeTask, recordObjection } from '../moves/build.ts';
import { checkCommand, executeCheck, runCheck } from '../moves/check.ts';
import { commitByHand, committedOutcome } from '../moves/commit/commit.ts';
import { ProposalSchema, recordPlan } from '../moves/plan.ts';
import { completePolish, recordFixes, reviewByHand } from '../moves/review.ts';
import { polishInstructions, taskInstructions } from '../moves/sections.ts';
import { jumpToBuild, jumpToReview } from '../moves/shortcuts.ts';
import { undoFeature } from '../moves/undo.ts';
import { JOURNAL } from '../protocol/files.ts';
import type { Outcome } from '../protocol/move.ts';
import { type FeatureState, withFeature } from '../protocol/state.ts';
import { describeCheck } from '../protocol/stop.ts';
import { endCheckpoints } from '../store/checkpoints.ts';
import { commandLine, findLocation, type LocationOptions, scratchFile } from '../store/location.ts';
import { transition, withSession } from './transition.ts';

type With<Options> = LocationOptions & Options;

/** A builder's transition. What has changed since the last checkpoint counts as the build's. */
const byBuilder = <Options>(
  act: (state: FeatureState, options: With<Options>) => Outcome,
  closing?: (state: FeatureState) => string,
) =>
  transition(({ state }, options: With<Options>) => {
    const { move, ...outcome } = act(withFeature(state, { by_hand: true }), options);
    return { ...outcome, ...(move && { move: { ...move, feature: { ...move.feature, by_hand: true } } }) };
  }, closing);

export const plan = transition(({ state }, { file }: With<{ file: string }>) => {
  const remedy = 'A plan is JSON: {"feature", "spec_file", "tasks": [{"id", "desc", "files", "depends_on"}]}.';
  return recordPlan(state, parseDocument({ file, text: readMessage(file), remedy }, ProposalSchema));
});

export const task = byBuilder<{ id: string }>((state, { id }) => completeTask(state, id), taskInstructions);

export const built = byBuilder<{ notes: string | undefined }>((state, { notes }) => completeBuild(state, notes));

export const object = byBuilder<{ file: string }>((state, { file }) => {
  requirePhase(state, 'object');
  return recordObjection(state, readMessage(file));
});

export const review = transition(
  (session, options: With<{ verdict: 'pass' | 'fixes'; file: string | undefined; checkTimeout: number }>) =>
    reviewByHand(session, options.verdict, options.file, options.checkTimeout),
);

export const fixed = byBuilder<{ id: string; note: string }>(
  (state, { id, note }) => recordFixes(state, new Map([[id.toUpperCase(), note]])),
  polishInstructions,
);

export const polished = byBuilder(completePolish);

export const commit = transition((session, options: With<Parameters<typeof commitByHand>[1]>, hadCommitted) =>
  hadCommitted
    ? committedOutcome(session, 'An interrupted command had already committed')
    : commitByHand(session, options),
);

type Jump = {
  to: 'build' | 'review';
  request: string | undefined;
  base: string | undefined;
  include: string[] | undefined;
};

export const jump = transition(({ state }, { to, request, base, include }: With<Jump>) => {
  requireValid(state);
  if (to === 'build' ? base || include : request)
    throw new UserError('"jump build" takes a request, and "jump review" takes --base and --include.');
  return to === 'build' ? jumpToBuild(state, request) : jumpToReview(state, base, include);
});

export const undo = transition(undoFeature);

export const reset = transition((session) => {
  if (![...session.state.entries.keys()].some((name) => name !== JOURNAL))
    return { summary: 'There is nothing to reset.' };
  session.apply({ afresh: true });
  endCheckpoints(session);
  return { summary: "The feature's signals are archived in handoff/history. No code was touched." };
});

export const check = (options: With<{ checkTimeout: number }>): Promise<Report> =>
  withSession(findLocation(options), async (session) => {
    const { location } = session.state;
    const command = checkCommand(session.state);
    if (!command)
      throw new UserError(
        `No check is set. Ask the user which command it is; they allow it with: ${commandLine(location, 'allow', 'check', 'COMMAND')}`,
      );
    const result = await runCheck(session, command, (folder) => executeCheck(session, folder, options.checkTimeout));
    session.update({ check: result });
    const failure = result.passed
      ? undefined
      : `The check failed. Its whole output is in ${scratchFile(location, 'check.txt')}`;
    return { text: describeCheck(result), data: { command, passed: result.passed, output: result.output }, failure };
  });
