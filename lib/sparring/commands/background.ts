import { realPath } from '#base/paths';
import { runDetached } from '#cli/detach';
import type { Report } from '#cli/output';
import { ownCommand } from '#cli/shell';
import type { AskOptions } from '#sparring/round/options';
import { readDiscussion } from '#sparring/store/discussion';
import { freeLogPath, type Layout, layoutOf } from '#sparring/store/layout';

/** A command that only waits for its detached twin need not load the round's code. */
export async function ask(options: AskOptions): Promise<Report | undefined> {
  const { log, topic, project, maxWait, detach, dryRun } = options;
  if (!detach || dryRun) return (await import('./ask.ts')).askHere(options);
  // The name of a new log is fixed here, so that this process knows what to tell the caller to wait for.
  const newLog = !log && topic ? freeLogPath(realPath(project ?? process.cwd()), topic) : undefined;
  const files = layoutOf(log ?? newLog ?? '');
  return (await runDetached(files.lock, maxWait, newLog ? ['--log', newLog] : [])) ? undefined : stillRunning(files);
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
