import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { say, shell } from '../support/codex-model.ts';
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

test('a closed log leads with its conclusion, links its citations and holds no local path', async (t) => {
  const w = await world(t, {
    files: { 'src/app.js': 'one\ntwo\n', 'src/my (old) file.js': 'old\n', '.gitignore': '.env\n' },
  });
  w.write('.env', 'KEY=1');
  const plan = w.write(path.join(w.root, 'plans/plan.md'), 'Step one\n');
  const reply = `POINT C1 open P1: see [the app](${w.path('src/app.js')}:2), \`src/my (old) file.js:1\` and ${plan}:1`;
  w.codex.script([shell(`cat ${w.path('src/app.js')} "${w.home}/nothing"`)], [say(`${reply}\nSTATUS: CONTINUE`)]);
  expect(await w.ask(`Is ${w.path('src/app.js')}:1-2 right in ${w.project}?`, '--attach', plan), 0);
  expect(await w.sparring('note', '--log', w.log, '--title', 'Aside', 'The user wants it by Friday.'), 0);
  expect(await w.sparring('note', '--log', w.log, 'We keep it.\n\nPOINT C1 accepted: true'), 0);

  const log = w.read(w.log);
  assert.ok(!log.includes(w.root), log);
  assert.deepEqual(log.match(/(?<=^## ).*/gm), ['Summary', 'Round 1 · Claude', 'Round 1 · Codex', 'Aside']);
  assert.match(log, /We keep it.*\| C1 P1 \| accepted \|.*\| true \|.*Cites:.*app\.js#L2.*## Round 1.*`plan\.md:1`/s);
  const targets = new Set(render(log).match(/(?<=href=")\.\.[^"]*/g));
  assert.deepEqual([...targets].sort(), [
    '../src/app.js#L1-L2',
    '../src/app.js#L2',
    '../src/my%20%28old%29%20file.js#L1',
  ]);
  for (const target of targets) assert.ok(fs.existsSync(w.path(`talk/${decodeURIComponent(target.split('#')[0])}`)));
});
