import assert from 'node:assert/strict';
import { test } from 'node:test';
import { nextStep } from '../../lib/sparring/debate/next.ts';

/** A round is its status, or its whole record. */
const debate = (rounds, more = {}) => ({
  rounds: rounds.map((each, index) => ({ round: index + 1, ...(typeof each === 'string' ? { status: each } : each) })),
  points: [],
  unread_codex: [],
  unread_claude: [],
  ...more,
});
const failed = (failure) => ({ status: 'FAILED', failure });
const stalled = { status: 'CONTINUE', stalled: true };
const points = (...states) => ({ points: states.map((state, index) => ({ id: `C${index + 1}`, state, text: 'x' })) });

const CASES = [
  ['nothing was asked yet', debate([]), 'reply'],
  ['Codex goes on', debate(['CONTINUE']), 'reply'],
  ['a round is running, whatever came before', debate(['AGREE'], { pending: { round: 2 } }), 'wait'],
  ['a round is running after a failure', debate([failed('quota')], { pending: { round: 2 } }), 'wait'],

  ['Codex agrees', debate(['AGREE']), 'wrap-up'],
  ['it agrees, with every point settled', debate(['AGREE'], points('accepted', 'withdrawn')), 'wrap-up'],
  ['it agrees over an open point', debate(['AGREE'], points('accepted', 'open')), 'reply'],
  ['it agrees over a held point', debate(['AGREE'], points('held')), 'reply'],
  ['it agrees over a disputed point', debate(['AGREE'], points('disputed')), 'reply'],
  ['it agrees over an unread line of its own', debate(['AGREE'], { unread_codex: ['POINT C1: x'] }), 'reply'],
  ["it agrees over an unread line of Claude's", debate(['AGREE'], { unread_claude: ['POINT C1: x'] }), 'reply'],
  ['it agrees without evidence', debate([{ status: 'AGREE', ungrounded: true }]), 'reply'],
  ["it agrees before it has had Claude's view", debate(['AGREE'], { undelivered: 'view' }), 'wrap-up'],
  ['it agrees over an open P2', debate(['AGREE'], { points: [{ state: 'open', severity: 'P2' }] }), 'wrap-up'],
  ['it agrees over an open P1', debate(['AGREE'], { points: [{ state: 'open', severity: 'P1' }] }), 'reply'],
  ['it agreed once, and no longer does', debate(['AGREE', 'CONTINUE']), 'reply'],

  ['it asks for the user', debate(['NEED_USER']), 'ask-user'],
  ['one round stalled', debate(['CONTINUE', stalled]), 'reply'],
  ['two rounds in a row stalled', debate([stalled, stalled]), 'ask-user'],
  ['a failure lies between two stalled rounds', debate([stalled, failed('network'), stalled]), 'ask-user'],
  ['progress lies between two stalled rounds', debate([stalled, 'CONTINUE', stalled]), 'reply'],

  ['the rounds are used up', debate(['CONTINUE', 'CONTINUE'], { max_rounds: 2 }), 'wrap-up'],
  ['the last allowed round asks for the user', debate(['NEED_USER'], { max_rounds: 1 }), 'wrap-up'],
  ['a failed round is not counted', debate([failed('network'), 'CONTINUE'], { max_rounds: 2 }), 'reply'],

  ['the network failed once', debate([failed('network')]), 'retry'],
  ['a round failed after an agreement', debate(['AGREE', failed('timeout')]), 'retry'],
  ['a failure has no recorded kind', debate(['FAILED']), 'retry'],
  ['two different failures follow each other', debate([failed('network'), failed('timeout')]), 'retry'],
  ['a failure comes back after an answer', debate([failed('network'), 'CONTINUE', failed('network')]), 'retry'],
  ['the same failure comes twice in a row', debate([failed('network'), failed('network')]), 'stop'],
  ['the user is signed out', debate([failed('sign-in')]), 'stop'],
  ['the quota is spent', debate([failed('quota')]), 'stop'],
  ['the set-up is broken', debate([failed('setup')]), 'stop'],
];
for (const [when, state, step] of CASES) test(`${step} when ${when}`, () => assert.equal(nextStep(state), step));
