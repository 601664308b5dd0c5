import { lines, oneLine, paragraphs } from '../../base/text.ts';
import { MAX_OUTPUT, type Report } from '../../cli/output.ts';
import { briefText } from '../moves/brief.ts';
import { RECORD } from '../protocol/files.ts';
import { PHASES } from '../protocol/phases.ts';
import { signalAt } from '../protocol/state.ts';
import { isFailure, type Stop } from '../protocol/stop.ts';
import { commandLine, inFolder } from '../store/location.ts';
import type { Run } from './context.ts';
import { DEFAULT_CAP, DEFAULT_CHECK_SECONDS, type RunOptions } from './options.ts';
import { describeSpending } from './record.ts';

const MAX_WARNINGS = 20;

/** The options that shape a run, for the command that goes on with it. A cap that the stop raises is left to the stop. */
function carriedOptions(options: RunOptions, { reason, goOn = ['run'] }: Stop): string[] {
  const { as, codexModel, codexEffort, claudeModel, claudeEffort, codexBin, maxReviews, maxChecks, maxSpecIssues } =
    options;
  const raised = (cap: number) => cap !== DEFAULT_CAP && String(cap);
  const values = {
    '--as': as,
    '--until': reason !== 'until' && options.until,
    '--check-timeout': options.checkTimeout !== DEFAULT_CHECK_SECONDS && String(options.checkTimeout),
    '--codex-model': codexModel,
    '--codex-effort': codexEffort,
    '--claude-model': claudeModel,
    '--claude-effort': claudeEffort,
    '--codex-bin': codexBin,
    '--max-reviews': raised(maxReviews),
    '--max-checks': raised(maxChecks),
    '--max-spec-issues': raised(maxSpecIssues),
  };
  const carried = Object.entries(values).flatMap(([name, value]) =>
    value && !goOn.includes(name) ? [name, value] : [],
  );
  return goOn[0] === 'run' ? [...carried, '--detach'] : [];
}

export function runReport({ session: { state }, options, warnings: all }: Run, stop: Stop): Report {
  const { phase, location, feature } = state;
  const goOn = stop.goOn ?? ['run'];
  const command =
    stop.reason === 'done' || stop.reason === 'your-turn'
      ? null
      : commandLine(location, ...goOn, ...carriedOptions(options, stop));
  const { commit_hash = null, commit_message = '' } =
    phase === 'done' ? (signalAt(state, 'committed')?.fields ?? {}) : {};
  const warnings = [...all];
  const head = lines(
    stop.message,
    commit_hash !== null &&
      `${String(commit_hash).slice(0, 12)} ${oneLine(String(commit_message).split('\n')[0] ?? '')}`,
    ...warnings.slice(0, MAX_WARNINGS).map((warning) => `Warning: ${oneLine(warning)}`),
    warnings.length > MAX_WARNINGS && `${warnings.length - MAX_WARNINGS} more warnings are in the record.`,
    ...describeSpending(feature),
    `Record: ${inFolder(location, RECORD)}`,
  );
  // Progress on stderr takes up to 5,000 characters of what the host shows.
  const brief = stop.reason === 'your-turn' ? briefText(state, MAX_OUTPUT - 5000 - head.length) : null;
  return {
    text: paragraphs(head, brief, command && `Next (phase ${phase}): ${command}`),
    failure: isFailure(stop) ? stop.message.split('\n')[0] : undefined,
    data: {
      phase,
      actor: PHASES[phase].actor,
      stopped: stop.reason,
      message: stop.message,
      next: command,
      commit_hash,
      spent: feature.spent,
      warnings,
      brief,
    },
  };
}
