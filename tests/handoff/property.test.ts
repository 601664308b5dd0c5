import assert from 'node:assert/strict';
import { test } from 'node:test';
import { playProtocol } from '../support/protocol-model.ts';
import { seeded } from '../support/random.ts';
import { world } from '../support/world.ts';

for (const seed of [1, 2]) {
  test(`random commands and kills match the model, and lose nothing (seed ${seed})`, async (t) => {
    const w = await world(t, { fake: true });
    const isEnough = ({ moves, kills, refusals, commits }) =>
      moves >= 300 || (moves >= 50 && kills >= 5 && refusals >= 3 && commits >= 1);
    const tally = await playProtocol(w, seeded(seed), isEnough, 0.35);
    t.diagnostic(JSON.stringify(tally));
    assert.ok(tally.moves < 300, 'the play never covered kills, refusals and a commit');
  });
}
