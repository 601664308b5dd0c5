import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { build, committedFiles, PLAN, phaseOf, plan, reachPass, setAge, signalOf, steps } from './support/feature.ts';
import { expect, until, world } from './support/world.ts';

const FEATURE_FILES = ['specs/greeting.md', 'src/app.js', 'src/greet.js'];
const manual = (t, options = {}) => world(t, { fake: true, ...options });
const hook = (w, name, script) => w.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
const finish = (w) => steps(w, ['review', 'pass'], 'commit');

const AFTER_THE_PASS = {
  'an edit that keeps the size and the time': (w) => {
    const { mtime } = fs.statSync(w.path('src/greet.js'));
    fs.utimesSync(w.write('src/greet.js', w.read('src/greet.js').replace('hello', 'HELLO')), mtime, mtime);
  },
  'a changed spec': (w) => w.write(PLAN.spec_file, '# Other'),
  'a new file': (w) => w.write('src/extra.js', 'x'),
  'a deleted file': (w) => w.remove('README.md'),
  'a reverted file': (w) => w.git('checkout', 'src/app.js'),
  'a new mode': (w) => fs.chmodSync(w.path('src/greet.js'), 0o755),
  "a commit of the user's": (w) => w.git('add', w.write('other.js', 'x')) + w.git('commit', '-qm', 'mine'),
};
for (const [name, change] of Object.entries(AFTER_THE_PASS)) {
  test(`the pass lapses with ${name}`, async (t) => {
    const w = await manual(t);
    await reachPass(w);
    change(w);
    const { json } = await steps(w, ['status', '--json']);
    assert.deepEqual([json.phase, json.actor], ['build-done', 'claude']);
    expect(await w.handoff('commit'), 1, /pass has lapsed, because these changed after it: \S+\./);
    await finish(w);
    assert.equal(w.git('status', '--porcelain'), '');
  });
}

test('a hand-written pass holds only for files not modified after it', async (t) => {
  const w = await manual(t);
  await plan(w);
  await build(w);
  for (const name of [...FEATURE_FILES, 'handoff/build-done.json']) setAge(w.path(name), 60);
  setAge(w.write('handoff/review-passed.json', {}), 30);
  assert.equal(await phaseOf(w), 'review-passed');
  setAge(w.path('src/greet.js'), 10);
  expect(await w.handoff('commit'), 1, /lapsed.*src\/greet\.js/);
  w.write('handoff/review-passed.json', { reviewer: 'claude' });
  await steps(w, 'commit');
  assert.deepEqual(committedFiles(w), FEATURE_FILES);
});

test("the user's earlier work stays as it was, also over a revised plan", async (t) => {
  const w = await manual(t, { files: { 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n', 'src/app.js': '' } });
  w.git('add', w.write('a.txt', 'STAGED\n'), w.write('new.txt', 'STAGED\n'));
  w.write('a.txt', 'STAGED and more\n');
  w.write('b.txt', 'UNSTAGED\n');
  w.write('loose.txt', 'UNTRACKED\n');
  w.remove('c.txt');
  const standing = () => w.git('status', '--porcelain') + w.git('diff') + w.git('diff', '--cached');
  const before = standing();
  await plan(w);
  await build(w);
  await plan(w);
  assert.doesNotMatch((await steps(w, 'built', 'next')).stdout, /STAGED|UNTRACKED|c\.txt/);
  await finish(w);
  assert.deepEqual([committedFiles(w), standing()], [FEATURE_FILES, before]);
});

test("a file with both the user's edits and the build's is named in the brief", async (t) => {
  const w = await manual(t);
  w.write('src/app.js', 'mine\n');
  await plan(w);
  await build(w);
  expect(await w.handoff('next'), 0, /user's earlier edits as well as the build's: src\/app\.js/);
});

test('renames, deletions, binary and oddly named files are committed; secrets and sparring logs are not', async (t) => {
  const w = await manual(t, {
    files: { 'old.js': 'moved\n'.repeat(9), 'gone.js': 'x', file: 'becomes a folder', 'test.pem': 'old' },
  });
  await plan(w);
  fs.renameSync(w.path('old.js'), w.path('new.js'));
  for (const name of ['gone.js', 'file']) w.remove(name);
  const added = ['--force', ':(top)x', 'a\nb', 'file/inner', 'src/secret-store.ts', '文档/说明 1.md'];
  for (const name of added) w.write(name, name);
  w.write('logo.png', Buffer.from([0, 255, 1]));
  for (const name of ['.env', 'deploy/KEY.PEM', 'test.pem']) w.write(name, 'LEAK');
  w.git('add', 'deploy');
  await w.sparring('start', '--topic', 'Secrets', '--log', w.log);
  await build(w);
  const { stdout } = expect(await w.handoff('next'), 0, /rename from old\.js.*说明 1\.md/s);
  assert.doesNotMatch(stdout, /LEAK/);
  assert.match((await finish(w)).stdout, /Left out.*\.env, deploy\/KEY\.PEM/);
  assert.deepEqual(
    committedFiles(w).sort(),
    [...FEATURE_FILES, ...added, 'file', 'gone.js', 'logo.png', 'new.js', 'old.js', 'test.pem'].sort(),
  );
  assert.equal(w.git('status', '--porcelain'), 'A  deploy/KEY.PEM\n?? .env\n?? talk/\n');
});

test('the review covers what the user committed midway, and a change of branch is refused', async (t) => {
  const w = await manual(t);
  await plan(w);
  w.write('midway.js', 'MIDWAY');
  w.write('undone.js', 'x');
  w.commitAll();
  w.remove('undone.js');
  await build(w);
  expect(await w.handoff('next'), 0, /\+MIDWAY/);
  await steps(w, ['review', 'pass']);
  w.git('switch', '-qc', 'other');
  expect(await w.handoff('commit'), 1, /began on the branch main/);
  w.git('switch', '-q', 'main');
  await steps(w, 'commit');
  assert.deepEqual(
    [committedFiles(w), w.git('status', '--porcelain')],
    [['src/app.js', 'src/greet.js', 'undone.js'], ''],
  );
});

test('no pass while the check fails; a passing result is used until the content changes', async (t) => {
  const w = await manual(t);
  expect(await w.handoff('check'), 1, /No check is set.*allow check/);
  await steps(w, ['allow', 'check', 'echo ran >> "$HOME/runs"; cat ok']);
  await plan(w);
  await build(w);
  expect(await w.handoff('review', 'pass'), 2, /check failed.*No such file/s);
  expect(await w.handoff('next'), 0, /check failed/);
  w.write('ok', 'x');
  expect(await w.handoff('next'), 0, /has not run on this content/);
  await steps(w, 'check');
  await finish(w);
  assert.equal(w.read('~/runs'), 'ran\nran\n');
  await steps(w, ['allow', 'check', 'sleep', '30']);
  expect(await w.handoff('check', '--check-timeout', '0.3'), 2, /timed out/);
  assert.deepEqual(w.processes(), []);
});

test('a check that is set after the pass still has to pass before the commit', async (t) => {
  const w = await manual(t);
  await reachPass(w);
  await steps(w, ['allow', 'check', 'exit 1']);
  expect(await w.handoff('commit'), 2, /check failed/);
  assert.equal(w.git('rev-list', '--count', 'HEAD'), '1\n');
});

test('what a check itself writes is not passed unseen', async (t) => {
  const w = await manual(t);
  await steps(w, ['allow', 'check', 'echo x > generated.js']);
  await plan(w);
  await build(w);
  expect(await w.handoff('review', 'pass'), 2, /check itself changed generated\.js/);
});

test('a failing hook commits nothing; one that rewrites files has them named', async (t) => {
  const w = await manual(t);
  await reachPass(w);
  const before = w.git('status', '--porcelain');
  hook(w, 'pre-commit', 'echo LINT FAILED; exit 1');
  expect(await w.handoff('commit'), 2, /nothing is committed.*LINT FAILED/s);
  assert.deepEqual(
    [await phaseOf(w), w.exists('handoff/committed.json'), w.git('status', '--porcelain')],
    ['review-passed', false, before],
  );
  hook(w, 'pre-commit', 'echo formatted > src/greet.js; git add src/greet.js');
  expect(await w.handoff('commit'), 0, /hook changed these after the review.*: src\/greet\.js\./);
  assert.equal(w.git('status', '--porcelain'), '');
});

for (const name of ['pre-commit', 'post-commit']) {
  test(`a kill during the ${name} hook leads to exactly one commit`, async (t) => {
    const w = await manual(t);
    await reachPass(w);
    hook(w, name, '[ -e "$HOME/once" ] || { touch "$HOME/once"; sleep 30; }');
    const doomed = w.handoff('commit');
    await until(() => w.exists('~/once'));
    doomed.child.kill('SIGKILL');
    await doomed;
    await steps(w, 'commit');
    assert.deepEqual(
      [w.git('rev-list', '--count', 'HEAD'), w.git('status', '--porcelain'), w.processes()],
      ['2\n', '', []],
    );
    assert.equal(signalOf(w, 'committed').commit_hash, w.git('rev-parse', 'HEAD').trim());
  });
}

test('a repository with no commit yet gets its first', async (t) => {
  const w = await manual(t, { files: {} });
  w.git('add', w.write('earlier.txt', 'x'));
  await reachPass(w);
  await steps(w, 'commit');
  assert.deepEqual([committedFiles(w), w.git('status', '--porcelain')], [FEATURE_FILES, 'A  earlier.txt\n']);
});

test("a project in a repository's subfolder commits only its own files", async (t) => {
  const w = await manual(t, { files: { 'pkg/一/README.md': 'x', 'sibling.js': 'x' } });
  w.project = path.join(w.project, 'pkg/一');
  await plan(w);
  w.write('../../sibling.js', 'SIBLING');
  await build(w);
  assert.deepEqual(signalOf(w, 'build-done').files_changed, ['src/app.js', 'src/greet.js']);
  assert.doesNotMatch(
    expect(await w.handoff('next', { cwd: w.path('src') }), 0, /\+\+\+ b\/src\/greet\.js/).stdout,
    /SIBLING/,
  );
  await finish(w);
  assert.deepEqual(
    [committedFiles(w), w.git('status', '--porcelain')],
    [FEATURE_FILES.map((name) => `pkg/一/${name}`), ' M sibling.js\n'],
  );
});

test('with core.autocrlf, line ends alone are no change', async (t) => {
  const w = await manual(t);
  w.git('config', 'core.autocrlf', 'true');
  await reachPass(w);
  w.write('README.md', w.read('README.md').replaceAll('\n', '\r\n'));
  await steps(w, 'commit');
  assert.deepEqual(committedFiles(w), FEATURE_FILES);
});
