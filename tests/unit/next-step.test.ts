import assert from 'node:assert/strict';
import { test } from 'node:test';
import { newFeature } from '#handoff/protocol/feature';
import { nextStep, stepsAhead } from '#handoff/protocol/next-step';
import { PHASES } from '#handoff/protocol/phases';
import { seeded } from '../support/random.ts';

const LIMITS = { maxReviews: 3, maxChecks: 3, maxSpecIssues: 3 };
const FACTS = { check: 'passed', isVerified: true, mixed: [] };
const task = (status) => ({ id: 1, desc: '', files: [], depends_on: [], status });
const failed = { command: 'x', content: '', passed: false, output: '' };
const spent = { Build: { usage: { input_tokens: 90, output_tokens: 10 } } };
const shown = (more) => [{ id: 'P1-1', severity: 'P1', repro: 'x', reproduced: true, repro_output: '', ...more }];
const still = { reproduced: true, output: '' };
const hook = (state) => ({ hook_failure: { hook: 'pre-commit', output: '', state } });

function argumentsFor(
  phase,
  { feature, limits, facts, tasks = [task('pending')], findings = [{ severity: 'P1' }] } = {},
) {
  const state = {
    phase,
    plan: { tasks },
    findings,
    feature: { ...newFeature(), checked_before_build: true, ...feature },
  };
  return [state, { ...LIMITS, ...limits }, { ...FACTS, ...facts }];
}

const nameOf = (step) => step.stop?.reason ?? step.kind;

// biome-ignore format: a table reads better in rows
const STEPS = [
  ['init', {}, 'plan'],
  ['init', { feature: { checked_before_build: false } }, 'check-before-build'],
  ['init', { limits: { as: 'claude' } }, 'your-turn'],
  ['spec-issue', { feature: { spec_issues: 2 } }, 'plan'],
  ['spec-issue', { feature: { spec_issues: 3 } }, 'cap'],
  ['plan-ready', {}, 'build'],
  ['plan-ready', { feature: { checked_before_build: false }, tasks: [task('completed')] }, 'end-build'],
  ['plan-ready', { limits: { until: 'plan-ready' } }, 'until'],
  ['build-done', {}, 'review'],
  ['build-done', { limits: { until: 'plan-ready' } }, 'until'],
  ['build-done', { facts: { check: 'due' } }, 'check'],
  ['build-done', { facts: { check: 'failed' }, feature: { check: failed } }, 'check'],
  ['build-done', { facts: { check: 'failed', lastStep: 'check' }, feature: { check: failed } }, 'repair-check'],
  ['build-done', { facts: { check: 'failed', lastStep: 'check' }, feature: { check: failed, failed_checks: 3 } }, 'cap'],
  ['build-done', { facts: { check: 'due' }, feature: { check: failed, turn: 'killed' } }, 'repair-check'],
  ['build-done', { facts: { isVerified: false }, limits: { as: 'claude' } }, 'verify'],
  ['build-done', { limits: { as: 'claude' }, feature: { reviews: 3 } }, 'your-turn'],
  ['polish-done', { feature: { reviews: 3 } }, 'cap'],
  ['review-fixes', {}, 'polish'],
  ['review-fixes', { findings: [{ severity: 'P2' }] }, 'polish'],
  ['review-fixes', { findings: [{ severity: 'P1', answer: '' }, { severity: 'P2' }] }, 'end-polish'],
  ['review-fixes', { findings: [{ severity: 'P1', repro: 'x' }], feature: { reviews: 3 } }, 'reproduce'],
  ['review-fixes', { findings: shown() }, 'polish'],
  ['review-fixes', { findings: shown({ answer: 'fixed' }) }, 'reproduce'],
  ['review-fixes', { findings: shown({ answer: 'fixed', reproduced: false }) }, 'end-polish'],
  ['review-fixes', { findings: shown({ answer: 'fixed', after_fix: still }) }, 'polish'],
  ['review-fixes', { findings: shown({ answer: 'fixed', after_fix: still }), feature: { failed_checks: 3 } }, 'cap'],
  ['review-fixes', { findings: shown({ answer: 'declined: no', after_fix: still }) }, 'end-polish'],
  ['review-fixes', { findings: shown({ answer: 'fixed', after_fix: { output: '' } }) }, 'end-polish'],
  ['review-fixes', { feature: { reviews: 3 } }, 'cap'],
  ['review-fixes', { feature: { recurring: ['P1-1'] } }, 'no-progress'],
  ['review-passed', {}, 'commit'],
  ['review-passed', { facts: { check: 'due' } }, 'check'],
  ['review-passed', { facts: { mixed: ['a'] } }, 'mixed-files'],
  ['review-passed', { limits: { as: 'claude' } }, 'your-turn'],
  ['review-passed', { feature: hook('new') }, 'commit'],
  ['review-passed', { feature: hook('new'), limits: { as: 'claude' } }, 'repair-hook'],
  ['review-passed', { feature: hook('new'), facts: { lastStep: 'commit' } }, 'repair-hook'],
  ['review-passed', { feature: { ...hook('new'), failed_checks: 3 }, facts: { lastStep: 'commit' } }, 'cap'],
  ['review-passed', { feature: hook('unchanged'), facts: { lastStep: 'commit' } }, 'no-progress'],
  ['init', { feature: { needs_setup: true, checked_before_build: false } }, 'setup'],
  ['init', { feature: { question: { from: 'planner', text: '' } } }, 'need-user'],
  ['plan-ready', { feature: { question: { from: 'builder', text: '' } } }, 'build'],
  ['plan-ready', { feature: { challenge: 'due' }, limits: { until: 'plan-ready' } }, 'challenge'],
  ['plan-ready', { feature: { challenge: 'held' } }, 'build'],
  ['review-fixes', { facts: { isSpecEdited: true }, feature: { reviews: 3 } }, 'reopen-plan'],
  ['spec-issue', { facts: { isSpecEdited: true } }, 'plan'],
  ['done', { facts: { isSpecEdited: true } }, 'done'],
  ['plan-ready', { feature: { spent }, limits: { maxTokens: 100 } }, 'cap'],
  ['plan-ready', { feature: { spent }, limits: { maxTokens: 101 } }, 'build'],
  ['plan-ready', { feature: { spent, uncapped_tokens: 1 }, limits: { maxTokens: 100 } }, 'build'],
  ['review-passed', { feature: { spent }, limits: { maxTokens: 100 } }, 'commit'],
  ['done', { limits: { until: 'plan-ready' } }, 'done'],
];
for (const [phase, given, expected] of STEPS) {
  test(`${phase} with ${JSON.stringify(given)} leads to ${expected}`, () =>
    assert.equal(nameOf(nextStep(...argumentsFor(phase, given))), expected));
}

const AHEAD = [
  ['init', {}, 'plan build review commit done'],
  ['plan-ready', { limits: { until: 'build-done' } }, 'build until'],
  ['plan-ready', { limits: { as: 'claude' } }, 'build your-turn'],
  ['review-fixes', { findings: [{ severity: 'P1', answer: '' }] }, 'end-polish review commit done'],
];
test('the steps ahead end at the first stop', () => {
  for (const [phase, given, expected] of AHEAD)
    assert.equal(
      stepsAhead(...argumentsFor(phase, given))
        .map(({ step }) => nameOf(step))
        .join(' '),
      expected,
    );
});

test('in any state, nothing is reviewed or committed unless the check has passed on a complete change', () => {
  const seen = new Set();
  for (let seed = 0; seed < 3000; seed++) {
    const { pick, below } = seeded(seed * 7919);
    const phase = pick(Object.keys(PHASES));
    const facts = {
      check: pick(['passed', 'failed', 'due']),
      isVerified: below(2) > 0,
      lastStep: pick(['check', 'commit', undefined]),
    };
    const feature = { check: failed, reviews: below(5), failed_checks: below(5), turn: pick(['x', undefined]) };
    const { kind } = nextStep(...argumentsFor(phase, { facts, feature }));
    seen.add(kind);
    if (kind === 'review' || kind === 'commit')
      assert.deepEqual([facts.check, facts.isVerified, PHASES[phase].due], ['passed', true, kind]);
  }
  assert.ok(seen.has('review') && seen.has('commit'));
});
