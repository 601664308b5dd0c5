import assert from 'node:assert/strict';
import { test } from 'node:test';
import { measureRecheck } from '../bench/recheck.ts';
import { usageLimit } from '../support/codex-model.ts';
import { expect, world } from '../support/world.ts';

const long = (word) => Array.from({ length: 100 }, (_, index) => `${word} ${index + 1}\n`).join('');

async function promptOf(w, ...options) {
  expect(await w.ask('Look', ...options), 0);
  return w.codex.last().prompt;
}

test('a second --diff sends what has changed since the first, and a new thread gets it all', async (t) => {
  const w = await world(t);
  w.write('fixed.js', long('fixed'));
  w.write('same.js', long('same'));
  w.write('dropped.js', 'DROPPED\n');
  w.write('README.md', 'EDITED\n');
  await promptOf(w, '--diff');
  w.write('fixed.js', long('fixed').replace('fixed 50', 'MENDED'));
  w.write('new.js', 'NEW\n');
  w.remove('dropped.js');
  w.git('checkout', 'README.md');

  const second = await promptOf(w, '--diff');
  for (const part of ['-fixed 50\n+MENDED', '+NEW', 'dropped.js (no longer differs', '-EDITED\n+# Synthetic'])
    assert.ok(second.includes(part), part);
  assert.doesNotMatch(second, /same|fixed 1\n/);
  assert.match(await promptOf(w, '--diff'), /Nothing is new since you last got a diff\.\n$/);

  w.remove('~/.codex/sessions');
  assert.match(await promptOf(w, '--diff'), /\+fixed 1\n.*\+MENDED.*\+same 100/s);
});

test('what was sent on a lost thread, or in a failed round, is sent again', async (t) => {
  const w = await world(t);
  w.write('a.js', long('a'));
  await promptOf(w, '--diff');
  w.remove('~/.codex/sessions');
  await promptOf(w);
  w.codex.script([usageLimit()]);
  expect(await w.ask('Look', '--diff'), 2);
  assert.match(await promptOf(w, '--diff'), /\+a 100/);
});

test('a commit between two diffs repeats nothing, and an earlier base adds what the thread lacks', async (t) => {
  const w = await world(t);
  w.write('a.js', long('a'));
  await promptOf(w, '--diff');
  w.commitAll();
  w.write('a.js', `${long('a')}LATER\n`);
  const second = await promptOf(w, '--diff');
  assert.match(second, /\+LATER/);
  assert.doesNotMatch(second, /a 1\n/);
  assert.match(await promptOf(w, '--base', 'HEAD~1'), /\+a 1\n.*\+LATER/s);
});

test('a second --attach sends what has changed, and citations follow the new text', async (t) => {
  const w = await world(t, { git: false });
  const plan = w.write('~/plan.md', long('step'));
  await promptOf(w, '--attach', plan);
  assert.match(await promptOf(w, '--attach', plan), /plan\.md, unchanged since you last got it\.\n$/);
  w.write(plan, long('step').replace('step 50', 'REVISED'));
  const third = await promptOf(w, '--attach', plan);
  assert.match(third, /@@ -47,7 \+47,7 @@.*-step 50\n\+REVISED/s);
  assert.doesNotMatch(third, /step 1\n/);
  expect(await w.ask('See plan.md:50'), 0);
  assert.match(w.codex.last().prompt, /50\| REVISED/);
});

test('a review and a re-check send at most half the bytes of two plain reviews', async (t) => {
  const { plain, sparring } = await measureRecheck(t);
  t.diagnostic(`plain ${plain}, sparring ${sparring}`);
  assert.ok(plain[0] + plain[1] >= 2 * (sparring[0] + sparring[1]));
});
