// Pure, but at half a minute too slow for the unit tests.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readStatus } from '../../lib/base/status-line.ts';
import { seeded } from '../support/random.ts';
import { HOSTILE_PIECES, READERS } from '../support/readers.ts';

const statusOf = (reply) => readStatus(reply, ['AGREE', 'CONTINUE', 'NEED_USER']).status;

// A reader that is linear takes a fraction of a second for each of these; a quadratic one takes hours.
// `npm run bench` has the ratios.
test('each reader gets through 1 MB of hostile text', () => {
  const texts = [
    ...HOSTILE_PIECES.map((piece) => `a${piece.repeat(2 ** 20 / piece.length)}!`),
    seeded(1).text(HOSTILE_PIECES, 2 ** 18),
  ];
  for (const text of texts) {
    for (const read of Object.values(READERS)) read(text);
    assert.equal(statusOf(`${text}\nNo.`), undefined);
  }
});
