import { existsSync } from 'node:fs';
import path from 'node:path';
import { UserError } from '#base/errors';
import { readStdin, STDIN } from '#base/files';
import { makeIgnoredFolder } from '#base/write';
import { type Report, tell } from '#cli/output';
import type { Lock } from '#process/lock';
import { messageIn } from '#sparring/round/input';
import type { AskOptions } from '#sparring/round/options';
import { type PreparedRound, prepareRound } from '#sparring/round/prepare';
import { withDiscussion, withLogLock } from '#sparring/round/recover';
import { roundReport } from '#sparring/round/result';
import { holdRound } from '#sparring/round/round';
import { type Discussion, readDiscussion } from '#sparring/store/discussion';
import { layoutOf } from '#sparring/store/layout';
import { createDiscussion, draftDiscussion } from './start.ts';

const dryRun = ({ agent, turn }: PreparedRound) => agent.preview(turn);

async function hold(discussion: Discussion, prepared: PreparedRound, lock: Lock, options: AskOptions): Promise<Report> {
  const drafts = path.dirname(options.messageFile ?? '');
  if (path.basename(drafts) === '.sparring') makeIgnoredFolder(drafts);
  if (discussion.state.round === 0) tell(`Log: ${discussion.files.log}`);
  return roundReport(discussion, await holdRound(discussion, prepared, lock, options), prepared.record);
}

export async function askHere(options: AskOptions): Promise<Report> {
  const { topic, log } = options;
  const text = messageIn(options);
  if (options.positionFile === STDIN) readStdin();

  if (topic !== undefined && !(log && existsSync(layoutOf(log).state))) {
    const discussion = draftDiscussion(topic, log, options, options.message !== undefined);
    const prepared = prepareRound(discussion, options, text);
    if (options.dryRun) return dryRun(prepared);
    return withLogLock(discussion.files, (lock) => {
      createDiscussion(discussion);
      return hold(discussion, prepared, lock, options);
    });
  }

  if (!log) throw new UserError('Name the discussion with --log or --continue, or start one with --topic.');
  const prepare = (discussion: Discussion) => {
    if (topic === undefined || topic === discussion.state.topic) return prepareRound(discussion, options, text);
    throw new UserError(
      `${log} already exists, on another topic. Choose another --log, or leave --topic out to go on with it.`,
    );
  };
  if (!options.dryRun)
    return withDiscussion(layoutOf(log), (discussion, lock) => hold(discussion, prepare(discussion), lock, options));
  return dryRun(prepare(readDiscussion(layoutOf(log))));
}
