import assert from 'node:assert/strict';
import { test } from 'node:test';
import { leadingSignal, phaseOf } from '../../lib/handoff/protocol/state.ts';

const byHand = (stage, modified, more = {}) => ({ stage, modified, marked: false, fields: {}, ...more });
const ours = (stage, modified, more = {}) => byHand(stage, modified, { marked: true, ...more });
const planOf = (feature, status) => ({ fields: { feature }, plan: { feature, tasks: [{ id: 1, status }] } });
const broken = { problem: 'It is not JSON.' };
const named = { fields: { feature: 'A' } };
const replanned = (feature, status) => byHand('plan-ready', 3, planOf(feature, status));

// Signals are listed in protocol order, each with the time at which its file was written.
// biome-ignore format: a table reads better in rows
const CASES = [
  ['there is no signal', [], 'init'],
  ['there is only a plan', [byHand('plan-ready', 1)], 'plan-ready'],
  ['the work is committed', [ours('review-passed', 1), ours('committed', 2)], 'done'],
  ["the script's signals have their times reversed", [ours('build-done', 9), ours('review-fixes', 1)], 'review-fixes'],
  ['a hand-written signal of an earlier stage is newest', [byHand('review-fixes', 3), byHand('polish-done', 2)], 'review-fixes'],
  ['hand-written signals tie', [byHand('review-fixes', 1), byHand('polish-done', 1)], 'polish-done'],
  ["a hand-written signal is newer than the script's", [byHand('build-done', 3), ours('review-passed', 2)], 'build-done'],
  ["a hand-written signal is older than the script's", [ours('build-done', 3), byHand('review-passed', 2)], 'build-done'],

  ['the pass cannot be read', [ours('build-done', 1), byHand('review-passed', 2, broken)], 'build-done'],
  ['the commit signal cannot be read', [ours('review-passed', 1), byHand('committed', 2, broken)], 'review-passed'],
  ['a request for fixes cannot be read', [ours('build-done', 1), byHand('review-fixes', 2, broken)], 'review-fixes'],

  ['a task is ticked after the build', [replanned('A', 'completed'), byHand('build-done', 2, named)], 'build-done'],
  ['a newer plan has work left', [replanned('A', 'pending'), byHand('build-done', 2, named)], 'plan-ready'],
  ['a newer plan names another feature', [replanned('B', 'completed'), byHand('build-done', 2, named)], 'plan-ready'],
  ['no earlier name is known', [replanned('B', 'completed'), byHand('build-done', 2)], 'build-done'],
  ["the stored name is not the plan's", [replanned('B', 'completed'), byHand('build-done', 2)], 'plan-ready', { feature: 'A' }],
  ["the stored name is the plan's", [replanned('B', 'completed'), byHand('build-done', 2, named)], 'build-done', { feature: 'B' }],

  ['there is only an objection', [], 'spec-issue', { objection: 1 }],
  ['an objection follows the plan', [byHand('plan-ready', 1)], 'spec-issue', { objection: 2 }],
  ['an objection ties with the plan', [byHand('plan-ready', 2)], 'spec-issue', { objection: 2 }],
  ['a hand-written plan follows an objection', [byHand('plan-ready', 3)], 'plan-ready', { objection: 2 }],
  ['a hand-written commit follows an objection', [byHand('committed', 3)], 'done', { objection: 2 }],
  ["the script's plan is newer than an objection", [ours('plan-ready', 3)], 'spec-issue', { objection: 2 }],
  ['an unreadable plan follows an objection', [byHand('plan-ready', 3, broken)], 'spec-issue', { objection: 2 }],
  ['a build follows an objection', [byHand('build-done', 3)], 'spec-issue', { objection: 2 }],
];
for (const [when, signals, phase, { feature, objection } = {}] of CASES) {
  test(`the phase is ${phase} when ${when}`, () =>
    assert.equal(phaseOf(signals, leadingSignal(signals, feature), objection), phase));
}
