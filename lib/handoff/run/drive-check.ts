import { sandboxErrorIn } from '../../agents/codex/events.ts';
import { UserError } from '../../base/errors.ts';
import { codeBlock } from '../../base/markdown.ts';
import { paragraphs } from '../../base/text.ts';
import { consentsOf } from '../../safety/consents.ts';
import { sandboxed } from '../../safety/sandbox.ts';
import {
  type CheckResult,
  currentResult,
  describeCheck,
  type Execution,
  executeCheck,
  inShell,
  noteCheck,
} from '../moves/check.ts';
import { capped, noProgress, type Stop } from '../protocol/stop.ts';
import { checkpointed } from '../store/checkpoints.ts';
import { guarded } from '../store/guard.ts';
import { protectedPaths, readOnlyPaths } from '../store/protected-paths.ts';
import { saveFeature } from '../store/session.ts';
import { hasBuildBegun } from '../store/work.ts';
import { cacheVariables } from './builder.ts';
import { type Crew, secretsToDeny, unsavedToProtect } from './context.ts';
import { account, announce, record } from './record.ts';
import { assign } from './steps.ts';

/** Runs the user's check in the project or a copy of it, confined like the builder but with the network. */
export async function executeConfined(crew: Crew, folder: string): Promise<Execution> {
  const { desk, options } = crew;
  const { place } = desk.board;
  const { command = '', unconfined = false } = consentsOf(place.project).check ?? {};
  const roots = protectedPaths(desk.board);
  let invocation = inShell(command, folder);
  if (!unconfined) {
    const readOnly = folder === place.project ? readOnlyPaths(place, [...roots, ...unsavedToProtect(crew)]) : [];
    const confinement = { denied: secretsToDeny(crew), build: { readOnly, network: true } };
    invocation = sandboxed(crew.codex, folder, confinement, [invocation.file, ...invocation.args]);
    Object.assign(invocation.env, cacheVariables(crew));
  }
  const execution = await guarded(place, roots, !unconfined, () =>
    executeCheck(desk, invocation, options.checkTimeout),
  );
  const trouble = !execution.passed && !unconfined && sandboxErrorIn(execution.output);
  if (trouble) throw new UserError(`The check's sandbox did not start (${trouble}). Run "doctor".`, 2);
  return execution;
}

async function confinedCheck(crew: Crew): Promise<CheckResult | undefined> {
  const { desk } = crew;
  const { place } = desk.board;
  const { check } = consentsOf(place.project);
  if (!check) return undefined;
  const began = performance.now();
  announce(crew, `Check: ${check.command}`);
  const execution = await checkpointed(desk, 'check', () => executeConfined(crew, place.project));
  const result = noteCheck(desk.board, check.command, execution);
  account(desk.board.feature, 'Check', began);
  announce(crew, result.passed ? '  It passed.' : '  It failed.');
  record(
    crew,
    `Check · ${result.passed ? 'passed' : 'failed'}`,
    codeBlock(result.passed ? check.command : result.output),
  );
  return result;
}

/** A check that fails before anything is built stops the run, but only once: making it pass may be the job. */
export async function checkBeforeBuild(crew: Crew): Promise<Stop | undefined> {
  const { feature } = crew.desk.board;
  if (feature.checked_before_build || hasBuildBegun(crew.desk.board)) return undefined;
  const result = await confinedCheck(crew);
  feature.checked_before_build = true;
  saveFeature(crew.desk);
  if (result?.passed !== false) return undefined;
  const advice =
    'Nothing is spent yet. If making it pass is the job, just go on. If it needs more than the sandbox gives, the user can allow it --unconfined.';
  return {
    reason: 'check-fails',
    message: paragraphs(`Stopped: the check fails before the build. ${advice}`, describeCheck(result)),
  };
}

/** Sends a failing check back to Codex until it passes, so that no review is paid for in vain. */
export async function passCheck(crew: Crew): Promise<Stop | undefined> {
  const { desk, options } = crew;
  while (desk.board.phase !== 'spec-issue') {
    const { feature } = desk.board;
    const known = currentResult(desk.board);
    // While a repair is under way its question must stay the same, or a reply that outlived a crash would not fit it.
    const isRepairing = feature.turn && feature.check?.passed === false;
    const result = known?.passed || isRepairing ? feature.check : await confinedCheck(crew);
    if (result?.passed === false && known?.passed !== false && !isRepairing) feature.failed_checks++;
    saveFeature(desk);
    if (result?.passed !== false) return undefined;
    if (feature.failed_checks >= options.maxChecks && !isRepairing) {
      const stop = capped(feature.failed_checks, 'failed checks', '--max-checks');
      return { ...stop, message: paragraphs(stop.message, describeCheck(result)) };
    }
    const question = `Make the check pass, without weakening it (failure ${feature.failed_checks}). ${describeCheck(result)}`;
    const stop = await assign(crew, { activity: 'Polish', title: 'the failing check', question }, () =>
      currentResult(desk.board) ? noProgress('the check fixed') : undefined,
    );
    if (stop) return stop;
  }
  return undefined;
}
