import { UserError } from '#base/errors';
import { realPath } from '#base/paths';
import { firstLine, oneLine } from '#base/text';
import { runDetached } from '#cli/detach';
import { hostSandboxAdvice } from '#cli/host';
import type { Report } from '#cli/output';
import { ownCommand } from '#cli/shell';
import type { AskOptions } from '#sparring/round/options';
import { readDiscussion } from '#sparring/store/discussion';
import { freeLogPath, type Layout, layoutOf } from '#sparring/store/layout';
import { latestLog } from '#sparring/store/listing';

const MAX_TOPIC = 80;

/** Which discussion a call means. A typed question that names none begins one, and is its topic. */
function discussionFor(options: AskOptions): Pick<AskOptions, 'log' | 'topic'> {
  const { log, topic, message } = options;
  if (log) return { log, topic };
  const project = realPath(options.project ?? process.cwd());
  if (options.continue) return { log: latestLog(project), topic };
  const subject = topic ?? (message && oneLine(firstLine(message), MAX_TOPIC));
  return { log: subject && freeLogPath(project, subject), topic: subject };
}

/** A command that only waits for its detached twin need not load the round's code. */
export async function ask(options: AskOptions): Promise<Report | undefined> {
  // Asked here, because inside Codex's sandbox what a detached twin says does not arrive.
  const advice = hostSandboxAdvice();
  if (advice) throw new UserError(advice);
  const { log, topic } = discussionFor(options);
  if (!options.detach || options.dryRun || !log) return (await import('./ask.ts')).askHere({ ...options, log, topic });
  // The twin is told the log, so that this process knows what to tell the caller to wait for.
  const chosen = [...(options.log ? [] : ['--log', log]), ...(topic === options.topic ? [] : [`--topic=${topic}`])];
  const files = layoutOf(log);
  return (await runDetached(files.lock, options.maxWait, chosen)) ? undefined : stillRunning(files);
}

export function stillRunning(files: Layout): Report {
  const { state } = readDiscussion(files);
  const round = state.pending?.round ?? state.round;
  const nothingYet = { reply: null, seconds: null, usage: null, citations: [], points: [], warnings: [], error: null };
  return {
    text: `Round ${round} is still running; ${files.log} shows its progress.\nNext (wait): ${ownCommand('wait', '--log', files.log)}`,
    data: { round, status: 'RUNNING', next: 'wait', log: files.log, ...nothingYet },
  };
}
