import { ownCommand, type Report } from '../../cli/output.ts';
import { readDiscussion } from '../debate/state.ts';
import type { Layout } from '../store/layout.ts';

export function stillRunning(files: Layout): Report {
  const { state } = readDiscussion(files);
  const round = state.pending?.round ?? state.round;
  const nothingYet = { reply: null, seconds: null, usage: null, citations: [], points: [], warnings: [], error: null };
  return {
    text: `Round ${round} is still running; ${files.log} shows its progress.\nNext (wait): ${ownCommand('wait', '--log', files.log)}`,
    data: { round, status: 'RUNNING', next: 'wait', log: files.log, ...nothingYet },
  };
}
