import { writeFileSync } from 'node:fs';
import { digest } from '#base/digest';
import { UserError } from '#base/errors';
import { firstLine, frame, lines, oneLine, someOf } from '#base/text';
import { remove } from '#base/write';
import { contentsOf, differences, stagedChanges } from '#git/changes';
import { gitPath, resolveCommit } from '#git/git';
import { requirePhase } from '#handoff/moves/advice';
import { executeCheck, requirePassingCheck } from '#handoff/moves/check';
import type { Outcome } from '#handoff/protocol/move';
import { signalAt } from '#handoff/protocol/state';
import { checkpoint, checkpointed } from '#handoff/store/checkpoints';
import { commandLine } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { digestOfSpec, specPath } from '#handoff/store/spec';
import { describeLeftOut, type Work, workOf } from '#handoff/store/work';
import type { Sandbox } from '#safety/access';
import { verify } from './completeness.ts';
import { finishCommit, landedCommit, recordCommit, rewrittenSoFar, updateIndex } from './finish.ts';
import { HookFailure, hookRunner, runGit } from './hooks.ts';
import { commitTree, defaultMessage, keepReviewed, requireCommittable, stageReviewed } from './tree.ts';

export function committedOutcome({ state }: Session, lead: string, warnings: (string | false)[] = []): Outcome {
  const { commit_hash, commit_message, rewritten_by_hooks: rewritten } = signalAt(state, 'committed')?.fields ?? {};
  return {
    summary: `${lead} ${String(commit_hash ?? '').slice(0, 12)}: ${oneLine(firstLine(String(commit_message ?? '')), 100)}`,
    warnings: [
      Array.isArray(rewritten) &&
        `A hook changed these after the review, and they are committed that way: ${someOf(rewritten, 50)}.`,
      ...warnings,
    ],
    data: { commit_hash, commit_message },
  };
}

/** A formatter's rewrite needs no review, so the pass takes it in. Otherwise a refused message would cost one. */
function acceptRewrites(
  session: Session,
  work: Work,
  staged: Record<string, string>,
  formatted: Record<string, string>,
): void {
  const rewritten = differences(staged, formatted).filter((file) => staged[file] && formatted[file]);
  if (rewritten.length === 0) return;
  const reviewed = { ...work.contents, ...Object.fromEntries(rewritten.map((file) => [file, formatted[file]])) };
  session.apply({ amend: { reviewed, rewritten_by_hooks: [...rewrittenSoFar(session.state), ...rewritten] } });
}

async function commitWith(
  session: Session,
  work: Work,
  message: string,
  env: { GIT_INDEX_FILE: string },
  driven?: Sandbox,
): Promise<Outcome> {
  const { root, project } = work.comparison;
  const head = { root, project, base: resolveCommit(root, 'HEAD') ?? null };
  const staged = contentsOf(stageReviewed(session.state.location, work, head, env));
  if (head.base && Object.keys(staged).length === 0) {
    recordCommit(session, root, head.base);
    return committedOutcome(session, 'All the reviewed work was already committed, up to', describeLeftOut(work));
  }

  const hook = hookRunner(session, root, work.scan, driven);
  const messageFile = gitPath(root, 'COMMIT_EDITMSG');
  let formatted = staged;
  async function runHooks() {
    await hook('pre-commit', env.GIT_INDEX_FILE);
    formatted = contentsOf(stagedChanges(head, env));
    remove(messageFile);
    writeFileSync(messageFile, `${message}\n`);
    await hook('prepare-commit-msg', env.GIT_INDEX_FILE, messageFile, 'message');
    await hook('commit-msg', env.GIT_INDEX_FILE, messageFile);
    return keepReviewed(staged, head, env);
  }
  const { paths, added } = await checkpointed(session, 'hook', runHooks, Object.keys(staged)).finally(() =>
    acceptRewrites(session, work, staged, formatted),
  );
  const commit = commitTree(head, messageFile, env);
  session.update({ committing: { name: commit, parent: head.base, staged, paths } });
  // The branch moves only if it is still where the commit began.
  const trouble = await runGit(session, [
    'update-ref',
    '-m',
    `commit: ${oneLine(firstLine(message))}`,
    'HEAD',
    commit,
    head.base ?? '',
  ]);
  const landed = landedCommit(session);
  if (landed) {
    await updateIndex(session, landed);
    await hook('post-commit', gitPath(root, 'index'));
  }
  if (await finishCommit(session)) {
    const byHook =
      added.length > 0 && `A hook staged these, but they were not reviewed and are left out: ${someOf(added)}.`;
    return committedOutcome(session, 'Committed', [byHook, ...describeLeftOut(work)]);
  }
  if (!landed)
    throw new UserError(`The branch did not move, so nothing is committed.\n${frame('git-output', trouble ?? '')}`, 2);
  throw new UserError(
    `The post-commit hook replaced the reviewed commit ${commit.slice(0, 12)} with something else. Look at "git log".`,
    2,
  );
}

/** Commits what was reviewed. A hook's refusal is noted, for a builder to mend. */
export async function commitReviewed(session: Session, message?: string, driven?: Sandbox): Promise<Outcome> {
  const { state } = session;
  const work = workOf(state);
  const env = {
    GIT_INDEX_FILE: gitPath(work.comparison.root, `handoff-${digest(state.location.folder).slice(0, 12)}.index`),
  };
  requireCommittable(work.comparison.root);
  for (const leftover of [env.GIT_INDEX_FILE, `${env.GIT_INDEX_FILE}.lock`]) remove(leftover);
  const text = message ?? state.feature.commit_message ?? state.feature.proposed_message ?? defaultMessage(state);
  try {
    return await commitWith(session, work, text, env, driven);
  } catch (error) {
    // What a formatter in a hook has made of the spec is no edit of the user's.
    if (state.feature.planned_spec)
      session.update({ planned_spec: digestOfSpec(state.location.project, specPath(state)) });
    if (error instanceof HookFailure) {
      const failure = { hook: error.hook, message: text, content: workOf(session.state).fingerprint };
      const { state: was, output: _, ...earlier } = state.feature.hook_failure ?? {};
      const isUnchanged = was === 'repaired' && differences(failure, earlier).length === 0;
      session.update({ hook_failure: { ...failure, output: error.output, state: isUnchanged ? 'unchanged' : 'new' } });
    }
    throw error;
  } finally {
    remove(env.GIT_INDEX_FILE);
  }
}

export async function commitByHand(
  session: Session,
  options: { message: string | undefined; checkTimeout: number; leaveOut: boolean },
): Promise<Outcome> {
  const { location, unverified } = session.state;
  requirePhase(session.state, 'commit');
  if (unverified) throw new UserError(unverified);
  requireCommittable(workOf(session.state).comparison.root);
  await requirePassingCheck(session, options.checkTimeout);
  checkpoint(session);
  const stop = await verify(session, options.leaveOut, (folder) => executeCheck(session, folder, options.checkTimeout));
  if (stop) throw new UserError(`${stop.message}\nNext: ${commandLine(location, ...(stop.goOn ?? []))}`);
  // Files can change while a check runs.
  requirePhase(session.state, 'commit');
  return commitReviewed(session, options.message).catch((error) => {
    if (!(error instanceof HookFailure)) throw error;
    const advice =
      error.hook === 'pre-commit'
        ? `Fix the cause and run "commit" again, or have Codex fix it: ${commandLine(location, 'run', '--as', 'claude', '--detach')}`
        : 'Run "commit" again, with a --message that it accepts.';
    throw new UserError(lines(error.message, frame('git-output', error.output), advice), 2);
  });
}
