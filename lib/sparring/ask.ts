import { existsSync } from 'node:fs';
import path from 'node:path';
import { codexInvocation } from '../shared/codex-command.ts';
import { resumable } from '../shared/codex-turn.ts';
import { UserError } from '../shared/errors.ts';
import { readMessage } from '../shared/files.ts';
import type { Lock } from '../shared/lock.ts';
import type { Report } from '../shared/output.ts';
import { realPath } from '../shared/paths.ts';
import { dryRunReport } from '../shared/programs.ts';
import { makeIgnoredFolder } from '../shared/write.ts';
import { withDiscussion, withLogLock } from './discussion.ts';
import { layoutOf } from './layout.ts';
import type { AskOptions } from './options.ts';
import { type PreparedRound, prepareRound } from './prepare.ts';
import { promptFor } from './prompt.ts';
import { roundReport } from './result.ts';
import { holdRound } from './round.ts';
import { createDiscussion, draftDiscussion } from './start.ts';
import { type Discussion, readDiscussion } from './state.ts';

function dryRun(discussion: Discussion, prepared: PreparedRound): Report {
  const thread = resumable(discussion.state.thread_id);
  return dryRunReport(codexInvocation(prepared.setup(), thread), promptFor(discussion, prepared.message, !thread));
}

async function hold(discussion: Discussion, prepared: PreparedRound, lock: Lock, options: AskOptions): Promise<Report> {
  const drafts = path.dirname(options.messageFile);
  if (path.basename(drafts) === '.sparring') makeIgnoredFolder(drafts);
  return roundReport(discussion, await holdRound(discussion, prepared, lock, options), prepared.record);
}

export async function ask(options: AskOptions): Promise<Report> {
  const { topic, log, messageFile, positionFile } = options;
  if (positionFile && realPath(positionFile) === realPath(messageFile)) {
    throw new UserError('--position-file is the message itself. Put the question and your own view in separate files.');
  }
  const text = readMessage(messageFile);

  if (topic !== undefined && !(log && existsSync(layoutOf(log).state))) {
    const discussion = draftDiscussion(topic, log, options);
    const prepared = prepareRound(discussion, options, text);
    if (options.dryRun) return dryRun(discussion, prepared);
    return withLogLock(discussion.files, (lock) => {
      createDiscussion(discussion);
      return hold(discussion, prepared, lock, options);
    });
  }

  if (!log) throw new UserError('Name the discussion with --log, or start one with --topic.');
  const prepare = (discussion: Discussion) => {
    if (topic === undefined || topic === discussion.state.topic) return prepareRound(discussion, options, text);
    throw new UserError(
      `${log} already exists, on another topic. Choose another --log, or leave --topic out to go on with it.`,
    );
  };
  if (!options.dryRun)
    return withDiscussion(layoutOf(log), (discussion, lock) => hold(discussion, prepare(discussion), lock, options));
  const discussion = readDiscussion(layoutOf(log));
  return dryRun(discussion, prepare(discussion));
}
