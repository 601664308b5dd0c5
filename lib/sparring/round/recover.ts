import { UserError } from '#base/errors';
import { isFolder, statOf } from '#base/files';
import { ownCommand } from '#cli/shell';
import { type Lock, withLock } from '#process/lock';
import { scanSecrets } from '#safety/secrets/scan';
import { answered, threadOf } from '#sparring/debate/state';
import { type Discussion, readDiscussion, requireDiscussion } from '#sparring/store/discussion';
import type { Layout } from '#sparring/store/layout';
import { syncLog } from '#sparring/store/log';
import { newRecord, recordOf } from '#sparring/store/records';
import { partnerOf } from './partner.ts';
import { settleRound } from './settle.ts';

export const withLogLock = <T>(files: Layout, work: (lock: Lock) => T | Promise<T>, patienceMs = 0) =>
  withLock(
    files.lock,
    { advice: `A round is running. Wait for it: ${ownCommand('wait', '--log', files.log)}`, patienceMs },
    work,
  );

/** Settles the round of a command that was killed, from the events that the partner had written. */
function recover(discussion: Discussion): void {
  const { files, state } = discussion;
  if (!state.pending) return;
  const { pending } = state;
  const { round, started } = pending;
  const seconds = Math.max(0, ((statOf(files.events(round))?.mtimeMs ?? 0) - Date.parse(started)) / 1000);
  const turn = {
    ...partnerOf(state).salvage<string>({ thread: threadOf(state) }, files.events(round)),
    seconds,
  };
  const record = recordOf(discussion, round) ?? newRecord({ lead: state.lead, message: '' });
  settleRound(discussion, pending, record, turn, scanSecrets(state.project));
}

/** A discussion that the Python skill began says only in its events what Codex has read and spent. */
function completeFromEvents({ files, state }: Discussion): void {
  if (state.grounded !== undefined) return;
  const replies = answered(state).map(({ round }) => partnerOf(state).salvage({}, files.events(round)));
  state.grounded = replies.some((reply) => reply.reads > 0);
  state.thread_usage = replies.at(-1)?.usage;
}

/** Works on an existing discussion under its lock, after mending whatever a crash left behind. */
export function withDiscussion<T>(
  files: Layout,
  work: (discussion: Discussion, lock: Lock) => T | Promise<T>,
  patienceMs = 0,
) {
  requireDiscussion(files);
  return withLogLock(
    files,
    (lock) => {
      const discussion = readDiscussion(files);
      completeFromEvents(discussion);
      recover(discussion);
      syncLog(discussion);
      return work(discussion, lock);
    },
    patienceMs,
  );
}

export function requireProject(project: string): string {
  if (isFolder(project)) return project;
  throw new UserError(
    `The project folder ${project} does not exist. If it has moved, name its new place with --project.`,
  );
}
