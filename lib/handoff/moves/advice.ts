import { UserError } from '#base/errors';
import { someOf } from '#base/text';
import { PHASES } from '#handoff/protocol/phases';
import type { FeatureState } from '#handoff/protocol/state';
import { commandLine } from '#handoff/store/location';

export function actionOf({ phase, changedSincePass: changed, unverified }: FeatureState): string {
  if (unverified) return unverified;
  return `${changed ? `The pass has lapsed, because these changed after it: ${someOf(changed)}. ` : ''}${PHASES[phase].action}.`;
}

/** Whose turn it is, and the command that takes it. */
export function nextLine({ phase, location }: FeatureState): string {
  const actor = PHASES[phase].actor;
  if (actor === 'none' && location.worktree)
    return `Phase: done.\nNext, to remove the worktree: ${commandLine(location, 'run')}`;
  if (actor === 'none') return "Phase: done. It is nobody's turn.";
  if (actor === 'either') return `Phase: ${phase}. It is either tool's turn.\nNext: ${commandLine(location, 'commit')}`;
  if (actor === 'claude')
    return `Phase: ${phase}. It is Claude's turn.\nNext, in Claude Code: ${commandLine(location, 'next', '--as', 'claude')}`;
  return `Phase: ${phase}. It is Codex's turn: the user can switch to Codex and say "handoff".\nNext, to drive Codex from Claude Code instead: ${commandLine(location, 'run', '--as', 'claude', '--detach')}`;
}

export function requireValid({ problems }: Pick<FeatureState, 'problems'>): void {
  if (problems.length > 0) throw new UserError(problems.join('\n'));
}

export function requirePhase(state: FeatureState, command: string): void {
  requireValid(state);
  if (PHASES[state.phase].commands.includes(command)) return;
  throw new UserError(
    `"${command}" does not fit the phase ${state.phase}. ${actionOf(state)} See: ${commandLine(state.location, 'next')}`,
  );
}
