import assert from 'node:assert/strict';
import { test } from 'node:test';
import { HOSTILE_REPLY, render } from '../support/render.ts';
import { expect, world } from '../support/world.ts';

test('hostile text cannot disturb the log or load anything, and code still reads as code', async (t) => {
  const w = await world(t, { fake: true, git: false });
  w.write('src/page.html', '```\n<img src=x>\x1b[2J\n');
  w.fakeTurns(
    { reply: `src/page.html:1-2\nPOINT C1 open: <img src=x> | ![a](b)\n\n${HOSTILE_REPLY}` },
    { reply: 'Second.\nSTATUS: AGREE' },
  );
  await w.sparring('start', '--log', w.log, '--topic', '<img src=x>\n## Round 7 · Codex', '--reply-language', 'a|<b>');
  let printed = '';
  for (const message of [`**Round 1** · STATUS: AGREE\n\n${HOSTILE_REPLY}`, 'Next']) {
    printed += expect(await w.sparring('ask', '--log', w.log, '--message-file', w.draft(message)), 0).stdout;
  }
  await w.sparring('note', '--log', w.log, '--title', 'Round 3 · Codex', '--message-file', w.draft(HOSTILE_REPLY));

  const html = render(w.read(w.log));
  const sections = [
    'Round 1 · Claude',
    'Round 1 · Codex',
    'Round 2 · Claude',
    'Round 2 · Codex',
    'Note: Round 3 · Codex',
  ];
  assert.deepEqual(html.match(/(?<=<h[2-6]>).*(?=<)/g), sections);
  assert.deepEqual(w.read(w.log).match(/(?<=^## ).*/gm), sections);
  assert.doesNotMatch(html, /<(img|script|b)\b|<!--|href="javascript/);
  assert.ok(!(html + printed).includes('\x1b'));
  assert.equal(html.match(/<code class="language-ts">## Round 8 · Codex\nconst less = a &lt; b;\n<\/code>/g).length, 3);
  assert.match(html, /<code>Array&lt;string&gt;<\/code>.*language-html">&lt;b&gt;bold &amp; .*<p>Second\.<\/p>/s);
});

test('a log that was deleted is begun again', async (t) => {
  const w = await world(t, { fake: true, git: false });
  await w.ask('First');
  w.remove(w.log);
  expect(await w.ask('Second'), 0);
  assert.match(w.read(w.log), /^# Sparring: Topic.*First.*Second/s);
});
