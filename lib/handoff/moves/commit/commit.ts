import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { UserError } from '../../../base/errors.ts';
import { frame, lines, oneLine, someOf } from '../../../base/text.ts';
import { remove } from '../../../base/write.ts';
import { contentsOf, differences, stagedChanges } from '../../../git/changes.ts';
import { gitPath, resolveCommit } from '../../../git/git.ts';
import { type Outcome, requirePhase, transition } from '../../commands/transition.ts';
import { signalAt } from '../../protocol/state.ts';
import { checkpoint, checkpointed } from '../../store/checkpoints.ts';
import { type PlaceOptions, scratchFile, step } from '../../store/location.ts';
import { type Desk, save, saveFeature } from '../../store/session.ts';
import { describeLeftOut, type Work, workOf } from '../../store/work.ts';
import { checkCommand, executeCheck, inShell, requirePassingCheck } from '../check.ts';
import { incompleteness } from './completeness.ts';
import { finishCommit, landedCommit, recordCommit, rewrittenSoFar, updateIndex } from './finish.ts';
import { HookFailure, hookRunner, runGit } from './hooks.ts';
import { defaultMessage } from './message.ts';
import { commitTree, keepReviewed, requireCommittable, stageReviewed } from './tree.ts';

function committedOutcome({ board }: Desk, lead: string, warnings: (string | false)[] = []): Outcome {
  const { commit_hash, commit_message, rewritten_by_hooks: rewritten } = signalAt(board, 'committed')?.fields ?? {};
  return {
    summary: `${lead} ${String(commit_hash ?? '').slice(0, 12)}: ${oneLine(String(commit_message ?? '').split('\n')[0] ?? '', 100)}`,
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
  desk: Desk,
  work: Work,
  staged: Record<string, string>,
  formatted: Record<string, string>,
): void {
  const rewritten = differences(staged, formatted).filter((file) => staged[file] && formatted[file]);
  if (rewritten.length === 0) return;
  const reviewed = { ...work.contents, ...Object.fromEntries(rewritten.map((file) => [file, formatted[file]])) };
  save(desk, { amend: { reviewed, rewritten_by_hooks: [...rewrittenSoFar(desk.board), ...rewritten] } });
}

async function commitWith(desk: Desk, work: Work, message: string, env: { GIT_INDEX_FILE: string }): Promise<Outcome> {
  const { root, project } = work.comparison;
  const head = { root, project, base: resolveCommit(root, 'HEAD') ?? null };
  const staged = contentsOf(stageReviewed(desk.board.place, work, head, env));
  if (head.base && Object.keys(staged).length === 0) {
    recordCommit(desk, root, head.base);
    return committedOutcome(desk, 'All the reviewed work was already committed, up to', describeLeftOut(work));
  }

  const hook = hookRunner(desk, root, work.scan);
  const messageFile = gitPath(root, 'COMMIT_EDITMSG');
  let formatted = staged;
  async function runHooks() {
    await hook('pre-commit', env.GIT_INDEX_FILE);
    formatted = contentsOf(stagedChanges(head, env));
    writeFileSync(messageFile, `${message}\n`);
    await hook('prepare-commit-msg', env.GIT_INDEX_FILE, messageFile, 'message');
    await hook('commit-msg', env.GIT_INDEX_FILE, messageFile);
    return keepReviewed(staged, head, env);
  }
  const { paths, added } = await checkpointed(desk, 'hook', runHooks, Object.keys(staged)).finally(() =>
    acceptRewrites(desk, work, staged, formatted),
  );
  const commit = commitTree(head, messageFile, env);
  desk.board.feature.committing = { name: commit, parent: head.base, staged, paths };
  saveFeature(desk);
  // The branch moves only if it is still where the commit began.
  const trouble = await runGit(desk, [
    'update-ref',
    '-m',
    `commit: ${oneLine(message.split('\n')[0] ?? '')}`,
    'HEAD',
    commit,
    head.base ?? '',
  ]);
  const landed = landedCommit(desk);
  if (landed) {
    await updateIndex(desk, landed);
    await hook('post-commit', gitPath(root, 'index'));
  }
  if (await finishCommit(desk)) {
    const byHook =
      added.length > 0 && `A hook staged these, but they were not reviewed and are left out: ${someOf(added)}.`;
    return committedOutcome(desk, 'Committed', [byHook, ...describeLeftOut(work)]);
  }
  if (!landed)
    throw new UserError(`The branch did not move, so nothing is committed.\n${frame('git-output', trouble ?? '')}`, 2);
  throw new UserError(
    `The post-commit hook replaced the reviewed commit ${commit.slice(0, 12)} with something else. Look at "git log".`,
    2,
  );
}

/** Commits what was reviewed. A hook's refusal is noted, for a builder to mend. */
export async function commitReviewed(desk: Desk, message?: string): Promise<Outcome> {
  const { board } = desk;
  const work = workOf(board, '"commit"');
  const env = { GIT_INDEX_FILE: scratchFile(board.place, `commit-${process.pid}.index`) };
  requireCommittable(work.comparison.root);
  mkdirSync(path.dirname(env.GIT_INDEX_FILE), { recursive: true });
  const text = message ?? board.feature.commit_message ?? defaultMessage(board);
  try {
    return await commitWith(desk, work, text, env);
  } catch (error) {
    if (error instanceof HookFailure) {
      const { hook, output } = error;
      desk.board.feature.hook_failure = { hook, output, message: text, content: workOf(desk.board).fingerprint };
      saveFeature(desk);
    }
    throw error;
  } finally {
    remove(env.GIT_INDEX_FILE);
  }
}

type CommitOptions = PlaceOptions & { message: string | undefined; checkTimeout: number; leaveOut: boolean };

export const commit = transition(async (desk, { message, checkTimeout, leaveOut }: CommitOptions) => {
  if (desk.wasCommitRecovered) return committedOutcome(desk, 'An interrupted command had already committed');
  const { board } = desk;
  const { place } = board;
  requirePhase(board, 'commit', 'review-passed');
  if (board.unverified) throw new UserError(board.unverified);
  const reviewed = workOf(board, '"commit"');
  requireCommittable(reviewed.comparison.root);
  await requirePassingCheck(desk, checkTimeout);
  checkpoint(desk);
  const stop = await incompleteness(desk, leaveOut, (folder) =>
    executeCheck(desk, inShell(checkCommand(board) ?? '', folder), checkTimeout),
  );
  if (stop) throw new UserError(`${stop.message}\nNext: ${step(place, ...(stop.goOn ?? []))}`);
  requireStillReviewed(desk, reviewed);
  return commitReviewed(desk, message).catch((error) => {
    if (!(error instanceof HookFailure)) throw error;
    const advice =
      error.hook === 'pre-commit'
        ? `Mend the cause and run "commit" again, or have Codex mend it: ${step(place, 'run', '--as', 'claude', '--detach')}`
        : 'Run "commit" again, with a --message that it accepts.';
    throw new UserError(lines(error.message, frame('git-output', error.output), advice), 2);
  });
});

/** A check takes a while, and files can change meanwhile. */
export function requireStillReviewed({ board }: Desk, reviewed: Work): void {
  board.work = undefined;
  const moved = differences(reviewed.contents, workOf(board).contents);
  if (moved.length > 0) throw new UserError(`${someOf(moved)} changed just now, so the pass has lapsed. Review again.`);
}
