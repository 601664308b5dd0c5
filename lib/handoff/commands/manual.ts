import { UserError } from '#base/errors';
import { parseDocument, readMessage } from '#base/files';
import type { Values } from '#cli/options';
import type { Report } from '#cli/output';
import { requirePhase, requireValid } from '#handoff/moves/advice';
import { completeBuild, completeTask, recordObjection } from '#handoff/moves/build';
import { checkCommand, executeCheck, runCheck } from '#handoff/moves/check';
import { commitByHand, committedOutcome } from '#handoff/moves/commit/commit';
import { ProposalSchema, recordPlan } from '#handoff/moves/plan';
import { runRepros } from '#handoff/moves/repro';
import { completePolish, recordFixes, reviewByHand } from '#handoff/moves/review';
import { polishInstructions, taskInstructions } from '#handoff/moves/sections';
import { jumpToBuild, jumpToReview } from '#handoff/moves/shortcuts';
import { undoFeature } from '#handoff/moves/undo';
import { waiveFinding } from '#handoff/moves/waive';
import { JOURNAL } from '#handoff/protocol/files';
import type { Outcome } from '#handoff/protocol/move';
import { type FeatureState, withFeature } from '#handoff/protocol/state';
import { describeCheck } from '#handoff/protocol/stop';
import { addToRecord } from '#handoff/run/record';
import { endCheckpoints } from '#handoff/store/checkpoints';
import { commandLine, findLocation, type LocationOptions } from '#handoff/store/location';
import type * as declared from './options.ts';
import { transition, withSession } from './transition.ts';

type With<Options> = LocationOptions & Options;
type Given<Name extends keyof typeof declared> = With<Values<(typeof declared)[Name]>>;

/** A builder's act. What has changed since the last checkpoint counts as the build's. */
const asBuilders =
  <Options>(act: (state: FeatureState, options: Options) => Outcome) =>
  (state: FeatureState, options: Options): Outcome => {
    const { move, ...outcome } = act(withFeature(state, { by_hand: true }), options);
    return { ...outcome, ...(move && { move: { ...move, feature: { ...move.feature, by_hand: true } } }) };
  };

const byBuilder = <Options>(
  act: (state: FeatureState, options: With<Options>) => Outcome,
  closing?: (state: FeatureState) => string,
) => transition(({ state }, options: With<Options>) => asBuilders(act)(state, options), closing);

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

export const review = transition((session, { verdict, file, checkTimeout }: Given<'review'>) =>
  reviewByHand(session, verdict, file, checkTimeout),
);

export const fixed = byBuilder<{ id: string; note: string }>(
  (state, { id, note }) => recordFixes(state, new Map([[id.toUpperCase(), note]])),
  polishInstructions,
);

export const waive = transition((session, { id, note }: Given<'waive'>) => {
  const outcome = waiveFinding(session.state, id.toUpperCase(), note);
  addToRecord({ session }, `Waived by the user · ${id.toUpperCase()}`, note);
  return outcome;
});

export const polished = transition(async (session) => {
  requirePhase(session.state, 'polished');
  const { move } = (await runRepros(session, 0)) ?? {};
  if (move) session.apply(move);
  return asBuilders(completePolish)(session.state, {});
});

export const commit = transition((session, options: Given<'commit'>, hadCommitted) =>
  hadCommitted
    ? committedOutcome(session, 'An interrupted command had already committed')
    : commitByHand(session, options),
);

export const jump = transition(({ state }, { to, request, base, include }: Given<'jump'>) => {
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
    const failure = result.passed ? undefined : `The check failed: ${command}`;
    return { text: describeCheck(result), data: { command, passed: result.passed, output: result.output }, failure };
  });
