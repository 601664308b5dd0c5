import { existsSync } from 'node:fs';
import path from 'node:path';
import { resumable } from '../../agents/codex/agent.ts';
import { codexInvocation } from '../../agents/codex/invocation.ts';
import { UserError } from '../../base/errors.ts';
import { readMessage } from '../../base/files.ts';
import { realPath } from '../../base/paths.ts';
import { makeIgnoredFolder } from '../../base/write.ts';
import type { Report } from '../../cli/output.ts';
import type { Lock } from '../../process/lock.ts';
import { dryRunReport } from '../../process/programs.ts';
import { type Discussion, readDiscussion } from '../debate/state.ts';
import { withDiscussion, withLogLock } from '../round/discussion.ts';
import type { AskOptions } from '../round/options.ts';
import { type PreparedRound, prepareRound } from '../round/prepare.ts';
import { promptFor } from '../round/prompt.ts';
import { roundReport } from '../round/result.ts';
import { holdRound } from '../round/round.ts';
import { layoutOf } from '../store/layout.ts';
import { createDiscussion, draftDiscussion } from './start.ts';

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
