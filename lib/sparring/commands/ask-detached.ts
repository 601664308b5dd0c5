import { realPath } from '../../base/paths.ts';
import { runDetached } from '../../cli/detach.ts';
import type { Report } from '../../cli/output.ts';
import type { AskOptions } from '../round/options.ts';
import { freeLogPath, layoutOf } from '../store/layout.ts';
import { stillRunning } from './running.ts';

export async function askDetached({ log, topic, project, maxWait }: AskOptions): Promise<Report | undefined> {
  // The name of a new log is fixed here, so that this process knows what to tell the caller to wait for.
  const newLog = !log && topic ? freeLogPath(realPath(project ?? process.cwd()), topic) : undefined;
  const files = layoutOf(log ?? newLog ?? '');
  return (await runDetached(files.lock, maxWait, newLog ? ['--log', newLog] : [])) ? undefined : stillRunning(files);
}
