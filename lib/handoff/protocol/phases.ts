export type Phase =
  'init' | 'plan-ready' | 'spec-issue' | 'build-done' | 'review-fixes' | 'polish-done' | 'review-passed' | 'done';

interface Row {
  actor: 'claude' | 'codex' | 'either' | 'none';
  /** The work that is due. */
  due: 'plan' | 'build' | 'review' | 'polish' | 'commit' | 'nothing';
  /** The phase that follows if that work goes well. */
  leadsTo: Phase;
  /** Of the commands that belong to a phase, those that fit this one. */
  commands: string[];
  action: string;
}

const REVIEW: Row = {
  actor: 'claude',
  due: 'review',
  leadsTo: 'review-passed',
  commands: ['review'],
  action: 'Claude reviews the change, then runs "review pass" or "review fixes"',
};

const PLAN = { actor: 'claude', due: 'plan', leadsTo: 'plan-ready' } as const;

export const PHASES: Record<Phase, Row> = {
  init: { ...PLAN, commands: [], action: 'Claude writes a spec under specs/ and a task list, then runs "plan"' },
  'spec-issue': { ...PLAN, commands: [], action: 'Claude answers the objection in the spec, then runs "plan" again' },
  'plan-ready': {
    actor: 'codex',
    due: 'build',
    leadsTo: 'build-done',
    commands: ['task', 'built', 'object'],
    action: 'Codex builds each task, marks it with "task", then runs "built"',
  },
  'build-done': REVIEW,
  'review-fixes': {
    actor: 'codex',
    due: 'polish',
    leadsTo: 'polish-done',
    commands: ['fixed', 'polished', 'object'],
    action: 'Codex answers each finding with "fixed", then runs "polished"',
  },
  'polish-done': REVIEW,
  'review-passed': {
    actor: 'either',
    due: 'commit',
    leadsTo: 'done',
    commands: ['commit'],
    action: 'Either tool runs "commit"',
  },
  done: {
    actor: 'none',
    due: 'nothing',
    leadsTo: 'done',
    commands: [],
    action: 'The feature is committed; the next one begins with "plan"',
  },
};

/** The phases that a feature passes through on its way, in order. */
export const MILESTONES = ['plan-ready', 'build-done', 'review-fixes', 'polish-done', 'review-passed', 'done'] as const;
