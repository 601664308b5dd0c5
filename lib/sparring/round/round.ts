import { existsSync } from 'node:fs';
import type { Reply } from '#agents/agent';
import { failure } from '#agents/failures';
import { resumed } from '#agents/turn';
import { attempt, messageOf } from '#base/errors';
import { duration } from '#base/text';
import { makeIgnoredFolder, remove, writeWhole } from '#base/write';
import { showProgress } from '#cli/output';
import type { Lock } from '#process/lock';
import type { Limits } from '#process/supervise';
import { nextRound, type Pending, type Round } from '#sparring/debate/state';
import { mergeSent } from '#sparring/evidence/material';
import type { Discussion } from '#sparring/store/discussion';
import { showActivity, syncLog } from '#sparring/store/log';
import { saveRecord } from '#sparring/store/records';
import { saveState } from '#sparring/store/save';
import { removeSource, seal } from '#sparring/store/seal';
import { saveSent } from '#sparring/store/sent';
import type { PreparedRound } from './prepare.ts';
import { settleRound } from './settle.ts';

/** An editor reloads the log on each write, so the same activity is repeated only this often. */
const REFRESH_SECONDS = 5;

function progressReporter(discussion: Discussion, round: number) {
  let shown = { activity: 'starting', seconds: 0 };
  return (activity: string, seconds: number) => {
    showProgress(`Round ${round} · ${duration(seconds)} · ${activity}`);
    if (seconds - shown.seconds < (activity === shown.activity ? REFRESH_SECONDS : 0.5)) return;
    shown = { activity, seconds };
    attempt(() => showActivity(discussion, activity, seconds));
  };
}

function beginRound(discussion: Discussion, { message, position, record }: PreparedRound): Pending {
  const { files, state } = discussion;
  const round = nextRound(state);
  const hasEvidence =
    message.material.some((each) => each.isEvidence) || message.citations.some((each) => each.result === 'found');
  makeIgnoredFolder(files.folder);
  // Events under this number, left by another program, must not be taken for ours after a crash.
  remove(files.events(round));
  // The command for a retry names this file.
  if (record.isInline) writeWhole(files.message(round), message.text, { durable: false });
  if (position) seal(state, position);
  state.points = message.points;
  state.unread_claude = message.unread;
  const sent = message.material.length > 0 ? saveSent(mergeSent(message.material.map((each) => each.sent))) : undefined;
  const pending = { round, started: new Date().toISOString(), given_evidence: hasEvidence, sent };
  state.pending = pending;
  saveRecord(discussion, round, record);
  saveState(discussion);
  removeSource(discussion);
  syncLog(discussion);
  return pending;
}

/** Holds one round. Whatever becomes of the partner, the round ends up recorded. */
export async function holdRound(
  discussion: Discussion,
  prepared: PreparedRound,
  lock: Lock,
  limits: Limits,
): Promise<Round> {
  const { files } = discussion;
  const began = performance.now();
  const pending = beginRound(discussion, prepared);
  const { round } = pending;
  const job = {
    lock,
    limits,
    outputFile: files.events(round),
    errorFile: files.stderr(round),
    onProgress: progressReporter(discussion, round),
  };
  const { agent, turn } = prepared;
  // The file of a sealed view has left the project by now, and the sandbox cannot deny a path that is absent.
  const access = { ...turn.access, hidden: turn.access.hidden.filter((file) => existsSync(file)) };
  const reply = await agent
    .run({ ...turn, access }, job)
    .catch(
      (error): Reply => ({ reads: 0, thread: resumed(turn), failure: failure(agent.name, 'other', messageOf(error)) }),
    );
  return settleRound(
    discussion,
    pending,
    prepared.record,
    { ...reply, seconds: (performance.now() - began) / 1000 },
    prepared.scan,
  );
}
