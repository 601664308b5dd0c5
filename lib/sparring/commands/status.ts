import { existsSync } from 'node:fs';
import { describeUsage } from '#agents/usage';
import { messageOf } from '#base/errors';
import { realPath } from '#base/paths';
import { counted, duration, lines, oneLine, someOf } from '#base/text';
import type { Report } from '#cli/output';
import { ownCommand } from '#cli/shell';
import { namesOf } from '#sparring/debate/speakers';
import { answered, type Round } from '#sparring/debate/state';
import { readDiscussion } from '#sparring/store/discussion';
import { type Layout, layoutOf } from '#sparring/store/layout';
import { logsOf } from '#sparring/store/listing';

const MAX_LISTED = 200;

/** Looks at the lock only if there is one, which keeps the usual call close to the runtime's own start-up. */
async function isRunning({ lock }: Layout): Promise<boolean> {
  return existsSync(lock) && (await import('#process/lock-holder')).isWorking(lock);
}

const describeRound = ({ round, status, seconds, usage, error }: Round) =>
  [`Round ${round}: ${status}`, duration(seconds), usage && describeUsage(usage), error && oneLine(error, 80)]
    .filter(Boolean)
    .join(' · ');

async function statusOf(log: string): Promise<Report> {
  const files = layoutOf(log);
  const running = await isRunning(files);
  const { state } = readDiscussion(files);
  const { topic, project, model, effort, reply_language, use_user_config, thread_id, max_rounds } = state;
  const { pending, points, rounds } = state;
  const { lead, partner } = namesOf(state);
  const completed = answered(state).length;
  const text = lines(
    `Topic: ${oneLine(topic, 300)}`,
    `Project: ${project}`,
    `Lead: ${lead} · partner: ${partner}`,
    `Model: ${model ?? 'default'} · effort: ${effort ?? 'default'} · language: ${reply_language} · ${use_user_config ? "the user's own tools" : 'isolated'}`,
    `Thread: ${thread_id ?? 'none yet'}`,
    `Running: ${running ? 'yes' : 'no'}${pending && !running ? ` (round ${pending.round} was interrupted)` : ''}`,
    `Rounds completed: ${completed}${max_rounds ? ` (limit ${max_rounds})` : ''}`,
    rounds.length > MAX_LISTED && `(${rounds.length - MAX_LISTED} earlier rounds are in the log)`,
    ...rounds.slice(-MAX_LISTED).map(describeRound),
    points.length > 0 &&
      `Points: ${someOf(
        points.map((point) => `${point.id} ${point.state}`),
        50,
      )}`,
    state.sealed && `The lead's view is sealed until ${partner} has answered.`,
    pending && `Next: ${ownCommand('wait', '--log', log)}`,
  );
  const settings = { topic, project, log, model, effort, reply_language, use_user_config, thread_id, max_rounds };
  return {
    text,
    data: {
      ...settings,
      lead: state.lead,
      partner: state.partner,
      running,
      rounds_completed: completed,
      rounds,
      points,
    },
  };
}

async function summaryOf(log: string) {
  try {
    const { files, state } = readDiscussion(layoutOf(log));
    const status = (await isRunning(files)) ? 'RUNNING' : (state.rounds.at(-1)?.status ?? 'NEW');
    return { log, topic: state.topic, rounds_completed: answered(state).length, status };
  } catch (error) {
    return { log, topic: messageOf(error), rounds_completed: 0, status: 'UNREADABLE' };
  }
}

export async function status({ log, project }: Record<'log' | 'project', string | undefined>): Promise<Report> {
  if (log) return statusOf(log);
  const folder = realPath(project ?? process.cwd());
  const discussions = await Promise.all(logsOf(folder).map(summaryOf));
  const rows = discussions.map(
    (each) => `${each.log} · ${counted(each.rounds_completed, 'round')} · ${each.status} · ${oneLine(each.topic, 80)}`,
  );
  return {
    text: lines(`${counted(rows.length, 'discussion')} in ${folder}`, ...rows),
    data: { project: folder, discussions },
  };
}
