import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { contentsOf, stage, stagedChanges } from '../shared/changes.ts';
import { attempt, succeeds, UserError } from '../shared/errors.ts';
import { gitPath, resolveCommit } from '../shared/git.ts';
import { frame, oneLine, paragraphs, someOf } from '../shared/text.ts';
import { remove } from '../shared/write.ts';
import { type Board, signalAt } from './board.ts';
import { requirePassingCheck } from './check.ts';
import { finishCommit, recordCommit, runGit } from './commit-finish.ts';
import { type Outcome, requirePhase, transition } from './desk.ts';
import { type PlaceOptions, scratchFile } from './place.ts';
import { type Desk, saveFeature } from './save.ts';
import { readDocument, specPath } from './spec.ts';
import { builtFiles, changesInProject, workOf } from './work.ts';

const MAX_LISTED_TASKS = 50;

function defaultMessage(board: Board): string {
  const { plan, place } = board;
  const spec = specPath(board);
  const heading =
    spec && attempt(() => readDocument(place.project, spec).match(/^# +(?:(?:spec|feature)\s*[:：]\s*)?(.+)/im)?.[1]);
  const title = oneLine(
    (heading && !/^spec(ification)?$/i.test(heading) ? heading : plan?.feature) ||
      `chore: update ${someOf(builtFiles(board), 2)}`,
  );
  const type = /^(fix|bug)|^修复/i.test(title) ? 'fix' : 'feat';
  const summary = title.replace(/^fix /i, '').replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());
  const subject = /^[a-z]+(\(.*\))?!?: /.test(title) ? title : `${type}: ${summary}`;
  const done = (plan?.tasks ?? [])
    .filter((task) => task.status === 'completed')
    .map((task) => `- ${oneLine(task.desc, 98)}`);
  const more = done.length > MAX_LISTED_TASKS ? [`- and ${done.length - MAX_LISTED_TASKS} more`] : [];
  return paragraphs(
    oneLine(subject, 72),
    [...done.slice(0, MAX_LISTED_TASKS), ...more].join('\n'),
    spec && `Spec: ${spec}`,
  );
}

function requireCommittable(root: string): void {
  const probe = path.join(gitPath(root, 'objects'), `tmp_handoff_${process.pid}`);
  if (!succeeds(() => writeFileSync(probe, ''))) {
    throw new UserError(
      `.git is read-only here, as it is inside Codex's sandbox, so nothing can be committed. The pass stands: run "commit" from Claude Code or a terminal.`,
    );
  }
  remove(probe);
  const unfinished = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'].find((name) => existsSync(gitPath(root, name)));
  if (unfinished) throw new UserError(`Git is in the middle of something (${unfinished}). Finish or abort that first.`);
}

function committedOutcome({ board }: Desk, lead: string, newSecrets: string[] = []): Outcome {
  const { commit_hash, commit_message, rewritten_by_hooks: rewritten } = signalAt(board, 'committed')?.fields ?? {};
  return {
    summary: `${lead} ${String(commit_hash ?? '').slice(0, 12)}: ${oneLine(String(commit_message ?? '').split('\n')[0] ?? '', 100)}`,
    warnings: [
      Array.isArray(rewritten) &&
        `A hook changed these after the review, and they are committed that way: ${someOf(rewritten, 50)}.`,
      newSecrets.length > 0 && `Left out, because they are named like secrets: ${someOf(newSecrets)}.`,
    ],
    data: { commit_hash, commit_message },
  };
}

/** Commits what was reviewed, from a private index, so that whatever else the user has staged stays out. */
export async function commitReviewed(desk: Desk, message?: string): Promise<Outcome> {
  const { board } = desk;
  const { comparison, excluded, newSecrets } = workOf(board, '"commit"');
  const { root } = comparison;
  const sinceHead = { ...comparison, base: resolveCommit(root, 'HEAD') ?? null };
  const uncommitted = changesInProject(board.place, sinceHead).filter((change) => !excluded.has(change.path));
  if (uncommitted.length === 0) {
    if (!sinceHead.base || sinceHead.base === comparison.base)
      throw new UserError('There is nothing to commit. Drop the feature with "reset".');
    recordCommit(desk, root, sinceHead.base);
    return committedOutcome(desk, 'All the reviewed work was already committed, up to');
  }

  requireCommittable(root);
  const name = `handoff-${Date.now().toString(36)}-${process.pid}`;
  const env = { GIT_INDEX_FILE: scratchFile(board.place, `${name}.index`), GIT_REFLOG_ACTION: name };
  mkdirSync(path.dirname(env.GIT_INDEX_FILE), { recursive: true });
  try {
    stage(
      sinceHead,
      uncommitted.map((change) => change.repositoryPath),
      env,
    );
    const staged = contentsOf(stagedChanges(sinceHead, env));
    const reviewed = new Map(workOf(board).changes.map((change) => [change.path, change.content]));
    const moved = Object.keys(staged).filter((file) => (reviewed.get(file) ?? staged[file]) !== staged[file]);
    if (moved.length > 0)
      throw new UserError(`${someOf(moved)} changed just now, so the pass has lapsed. Review again.`);
    board.feature.committing = { name, staged };
    saveFeature(desk);
    const args = ['-c', 'core.logAllRefUpdates=true', 'commit', '--quiet', '--cleanup=whitespace', '--file=-'];
    const trouble = await runGit(desk, args, `${message ?? defaultMessage(board)}\n`, env);
    if (await finishCommit(desk)) return committedOutcome(desk, 'Committed', newSecrets);
    throw new UserError(
      `git commit failed, and nothing is committed. Mend the cause, then run "commit" again.\n${frame('git-output', trouble ?? '')}`,
      2,
    );
  } finally {
    remove(env.GIT_INDEX_FILE);
  }
}

export const commit = transition(
  async (desk, options: PlaceOptions & { message: string | undefined; checkTimeout: number }) => {
    if (desk.wasCommitRecovered) return committedOutcome(desk, 'An interrupted command had already committed');
    requirePhase(desk.board, 'commit', 'review-passed');
    if (desk.board.unverified) throw new UserError(desk.board.unverified);
    await requirePassingCheck(desk, options.checkTimeout);
    return commitReviewed(desk, options.message);
  },
);
