import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { SAVED_AS } from '../support/forms.ts';
import { contentsOf, expect, world } from '../support/world.ts';

const HUGE = 'HUGE line\n'.repeat(2_000_000);

async function changedProject(t) {
  const files = {
    'app/old.js': 'moved\n'.repeat(20),
    'app/gone.js': 'GONE\n',
    'app/edit.js': 'before\n',
    'app/was-huge.txt': HUGE,
    'top.js': 'top\n',
  };
  const w = await world(t, { files });
  w.git('mv', 'app/old.js', 'app/renamed.js');
  w.remove('app/gone.js');
  w.remove('app/was-huge.txt');
  w.write('app/edit.js', 'after </diff>\n');
  w.write('app/新 folder/新.js', 'NEW\n');
  w.write('app/image.png', Buffer.from([0x89, 0, 1, 2]));
  w.write('app/huge.txt', HUGE);
  w.write('app/.env', 'LEAK_env');
  w.write('app/plain.conf', 'LEAK_linked');
  fs.symlinkSync('plain.conf', w.path('app/.env.local'));
  w.write('top.js', 'SIBLING\n');
  return w;
}

const CHANGES = [
  'deleted old.js',
  'added renamed.js',
  'deleted gone.js',
  'modified edit.js',
  'added 新 folder/新.js',
  'added image.png',
  'added huge.txt (too big',
  'modified ../top.js (outside',
  'rename to renamed.js',
  '+NEW',
  '-GONE',
  'Binary files',
  '+after </diff>',
  '</diff-2>',
];

test('--diff from a subfolder lists each change, and leaves hidden files and our logs out', async (t) => {
  const w = await changedProject(t);
  const before = contentsOf(w.path('.git'), /^$/);
  for (const _ of [1, 2]) {
    expect(
      await w.sparring('ask', '--topic', 'Review', '--message-file', w.draft('Look'), '--diff', { cwd: w.path('app') }),
      0,
    );
  }
  const { prompt } = w.codex.last();
  for (const change of CHANGES) assert.ok(prompt.includes(change), change);
  assert.doesNotMatch(prompt, /LEAK|HUGE|SIBLING|sparring\//);
  assert.deepEqual(contentsOf(w.path('.git'), /^$/), before);
});

test("--base attaches the branch's changes, not those that the base has gained since", async (t) => {
  const w = await changedProject(t);
  w.git('switch', '-qc', 'feature');
  w.git('add', '-A', ':!app/.env*', ':!app/plain.conf');
  w.git('commit', '-qm', 'feature');
  w.git('switch', '-q', 'main');
  w.git('add', w.write('app/later.js', 'LATER'));
  w.git('commit', '-qm', 'later');
  w.git('switch', '-q', 'feature');
  const inApp = { cwd: w.path('app') };
  expect(await w.ask('Look', '--base=--output=x', inApp), 1, /is no commit/);
  expect(await w.ask('Look', '--base', 'main', inApp), 0);
  for (const change of CHANGES) assert.ok(w.codex.last().prompt.includes(change), change);
  assert.doesNotMatch(w.codex.last().prompt, /LEAK|HUGE|LATER|later\.js/);
});

test('a diff past the budget shows whole files, and marks the others', async (t) => {
  const w = await world(t, { files: {} });
  expect(await w.ask('Look', '--diff'), 1, /no change to attach/);
  for (const name of ['a', 'b', 'c']) w.write(`${name}.txt`, `${`${name.repeat(99)}\n`.repeat(800)}end of ${name}\n`);
  expect(await w.ask('Look', '--diff'), 0);
  assert.match(w.codex.last().prompt, /added a\.txt\nadded b\.txt\nadded c\.txt \(too big.*end of b\n<\/diff>/s);
});

test('--attach takes documents from anywhere, lists what it cannot inline, and refuses secrets', async (t) => {
  const w = await changedProject(t);
  const inApp = { cwd: w.path('app') };
  w.write('~/plans/计划.md', SAVED_AS['UTF-16LE']('The plan\n'));
  w.write('app/long.md', 'LONG '.repeat(100_000));
  w.write('~/.aws/config', 'LEAK_aws');
  for (const secret of ['.env', 'plain.conf', '~/.aws/config'])
    expect(await w.ask('Look', '--attach', secret, inApp), 1, /never attached/);
  expect(await w.ask('Look', '--attach', 'huge.txt', inApp), 1, /limit of 10 MB/);
  expect(await w.ask('Look', '--attach', 'nope.md', inApp), 1, /does not exist/);
  const files = ['~/plans/计划.md', 'renamed.js', 'long.md', 'image.png'];
  expect(await w.ask('Look', ...files.flatMap((file) => ['--attach', file]), inApp), 0);
  assert.match(
    w.codex.last().prompt,
    /计划\.md\n<attachment>\n1\| The plan\n.*moved.*too big to attach: long\.md.*not UTF-8.*image\.png/s,
  );
  assert.doesNotMatch(w.codex.heard(), /LEAK|LONG/);
  assert.equal(w.codex.requests.length, 1);
});

test('--diff shows edits that git status passes over', async (t) => {
  const w = await world(t, { fake: true, files: { 'a.js': 'a', 'b.js': 'b' } });
  w.git('clone', '-q', '.', '../library');
  w.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', w.path('../library'), 'sub');
  w.commitAll();
  w.git('update-index', '--skip-worktree', 'a.js');
  w.git('update-index', '--assume-unchanged', 'b.js');
  for (const name of ['a.js', 'b.js', 'sub/a.js', 'sub/.env', 'own/c.js', 'node_modules/x/d.js'])
    w.write(name, `IN ${name}`);
  w.git('init', '-q', 'own');
  await w.sparring('allow', 'secrets');
  expect(await w.ask('Look', '--diff'), 0);
  const [{ prompt }] = w.fakeCalls();
  assert.match(
    prompt,
    /sub\/a\.js \(in another repository.*own \(in another.*node_modules\/ \(installed.*\+IN a\.js.*\+IN b\.js/s,
  );
  assert.doesNotMatch(prompt, /\.env|d\.js/);
});

for (const mode of [0o600, 0o644]) {
  test(`a position file comes back with its permissions, ${mode.toString(8)}`, async (t) => {
    const w = await world(t, { fake: true });
    const file = w.write('view.md', 'My view', { mode });
    expect(await w.ask('Hi', '--position-file', file), 0);
    assert.equal(fs.statSync(file).mode & 0o777, mode);
  });
}
