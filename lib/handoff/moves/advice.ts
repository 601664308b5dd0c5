import { someOf } from '../../base/text.ts';
import { ACTORS, type Phase } from '../protocol/files.ts';
import type { Board } from '../protocol/state.ts';
import { step } from '../store/location.ts';

const REVIEW = 'Claude reviews the change, then runs "review pass" or "review fixes"';

const ACTIONS: Record<Phase, string> = {
  init: 'Claude writes a spec under specs/ and a task list, then runs "plan"',
  'plan-ready': 'Codex builds each task, marks it with "task", then runs "built"',
  'spec-issue': 'Claude answers the objection in the spec, then runs "plan" again',
  'build-done': REVIEW,
  'review-fixes': 'Codex answers each finding with "fixed", then runs "polished"',
  'polish-done': REVIEW,
  'review-passed': 'Either tool runs "commit"',
  done: 'The feature is committed; the next one begins with "plan"',
};

export function actionOf({ phase, lapsed, unverified }: Board): string {
  if (unverified) return unverified;
  return `${lapsed ? `The pass has lapsed, because these changed after it: ${someOf(lapsed)}. ` : ''}${ACTIONS[phase]}.`;
}

/** Whose turn it is, and the command that takes it. */
export function nextLine({ phase, place }: Board): string {
  const actor = ACTORS[phase];
  if (actor === 'none') return "Phase: done. It is nobody's turn.";
  if (actor === 'either') return `Phase: ${phase}. It is either tool's turn.\nNext: ${step(place, 'commit')}`;
  if (actor === 'claude')
    return `Phase: ${phase}. It is Claude's turn.\nNext, in Claude Code: ${step(place, 'next', '--as', 'claude')}`;
  return `Phase: ${phase}. It is Codex's turn: the user can switch to Codex and say "handoff".\nNext, to drive Codex from Claude Code instead: ${step(place, 'run', '--as', 'claude', '--detach')}`;
}
