import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  build,
  commitCount,
  committedFiles,
  hook,
  PLAN,
  phaseOf,
  plan,
  reachPass,
  setAge,
  signalOf,
  standing,
  steps,
} from '../support/feature.ts';
import { installWorkspace, WORKSPACE } from '../support/workspace.ts';
import { expect, isAlive, launch, scriptOf, until, world } from '../support/world.ts';

const FEATURE_FILES = ['specs/greeting.md', 'src/app.js', 'src/greet.js'];
const manual = (t, options = {}) => world(t, { fake: true, ...options });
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
  const before = standing(w);
  await plan(w);
  await build(w);
  await plan(w);
  assert.doesNotMatch((await steps(w, 'built', 'next')).stdout, /STAGED|UNTRACKED|deleted c\.txt/);
  await finish(w);
  assert.deepEqual([committedFiles(w), standing(w)], [FEATURE_FILES, before]);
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

test('the review covers what the user committed midway, and an unrelated branch is refused', async (t) => {
  const w = await manual(t);
  w.git('branch', 'other', w.git('commit-tree', '-p', 'HEAD', '-m', 'other', 'HEAD^{tree}').trim());
  await plan(w);
  w.write('midway.js', 'MIDWAY');
  w.write('undone.js', 'x');
  w.commitAll();
  w.remove('undone.js');
  await build(w);
  expect(await w.handoff('next'), 0, /\+MIDWAY/);
  await steps(w, ['review', 'pass']);
  w.git('symbolic-ref', 'HEAD', 'refs/heads/other');
  expect(await w.handoff('commit'), 1, /began on the branch main/);
  w.git('symbolic-ref', 'HEAD', 'refs/heads/main');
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
  await steps(w, ['allow', 'check', 'echo x >> src/app.js']);
  await plan(w);
  await build(w);
  expect(await w.handoff('review', 'pass'), 2, /check itself changed src\/app\.js/);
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
    // A hook begins a moment before the lock names it.
    await until(() => w.exists('~/once') && isAlive(JSON.parse(w.read('handoff/.lock')).agent));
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

test("a failing lint-staged task commits nothing, and leaves the user's staged work staged", async (t) => {
  const w = await manual(t, { files: WORKSPACE });
  installWorkspace(w);
  w.git('add', w.write('README.md', 'staged\n'), w.write('new.txt', 'staged\n'));
  w.write('README.md', 'staged, and more\n');
  await plan(w);
  w.write('src/bad.js', 'debugger;\n');
  await build(w);
  await steps(w, ['review', 'pass']);
  const before = standing(w);
  expect(await w.handoff('commit'), 2, /nothing is committed.*NO DEBUGGER.*run --as claude/s);
  assert.deepEqual([await phaseOf(w), commitCount(w), standing(w)], ['review-passed', 2, before]);
});

const UNREVIEWED = {
  'stages everything': [
    'pre-commit',
    'echo x > late.js; git add -A',
    0,
    /not reviewed and are left out: late\.js, mine\.txt/,
  ],
  'stages from commit-msg': ['commit-msg', 'git add -f mine.txt', 0, /left out: mine\.txt/],
  'unstages a reviewed file': ['pre-commit', 'git rm -q --cached src/greet.js', 2, /took src\/greet\.js out/],
  'commits by itself': [
    'pre-commit',
    'git update-ref HEAD $(git commit-tree -p HEAD -m x HEAD^{tree})',
    2,
    /branch did not move/,
  ],
  'amends the commit': [
    'post-commit',
    'git add mine.txt; git -c core.hooksPath=/none commit -q --amend -m x',
    2,
    /replaced the reviewed commit/,
  ],
};
for (const [what, [name, script, code, said]] of Object.entries(UNREVIEWED)) {
  test(`with a hook that ${what}, only the reviewed paths are called committed`, async (t) => {
    const w = await manual(t);
    w.write('.env', 'LEAK');
    w.write('mine.txt', 'mine');
    await reachPass(w);
    hook(w, name, script);
    expect(await w.handoff('commit'), code, said);
    assert.equal((await phaseOf(w)) === 'done', code === 0);
    if (code === 0) assert.deepEqual([committedFiles(w), w.git('diff', '--cached')], [FEATURE_FILES, '']);
    assert.doesNotMatch(w.git('cat-file', '--batch-all-objects', '--batch'), /LEAK/);
  });
}

test('a file that appears while the check runs is not committed unreviewed', async (t) => {
  const w = await manual(t);
  await reachPass(w);
  await steps(w, ['allow', 'check', 'echo x > late.js']);
  expect(await w.handoff('commit'), 0, /written by the check\): late\.js/);
  assert.deepEqual(committedFiles(w), FEATURE_FILES);
});

test('the hooks get the message, the author and the order that git gives them', async (t) => {
  const w = await manual(t);
  await reachPass(w);
  for (const name of ['pre-commit', 'commit-msg', 'post-commit'])
    hook(w, name, `echo "${name} $# $GIT_AUTHOR_EMAIL" >> "$HOME/calls"`);
  hook(w, 'prepare-commit-msg', 'printf "\\nTicket: $2\\n\\n\\n" >> "$1"');
  await steps(w, ['commit', '--message', 'Subject']);
  assert.equal(
    w.read('~/calls'),
    ['pre-commit 0', 'commit-msg 1', 'post-commit 0', ''].join(' test@example.invalid\n'),
  );
  assert.equal(w.git('log', '-1', '--format=%B'), 'Subject\n\nTicket: message\n\n');
});

/** Gives the repository a branch `side` whose commit conflicts with main's. */
function diverge(w) {
  w.git('switch', '-qc', 'side');
  w.write('README.md', 'side\n');
  w.commitAll('side');
  w.git('switch', '-q', 'main');
  w.write('README.md', 'main\n');
  w.commitAll('main');
}

const OPERATIONS = {
  rebase: ['rebase', 'side'],
  'cherry-pick': ['cherry-pick', 'side'],
  merge: ['merge', 'side'],
  bisect: ['bisect', 'start'],
};
for (const format of ['files', 'reftable']) {
  for (const [name, args] of Object.entries(OPERATIONS)) {
    test(`a commit during a ${name} is refused, with refs in ${format}`, async (t) => {
      const w = await manual(t);
      if (format === 'reftable') {
        if (!/^refs$/m.test(w.git('--list-cmds=main'))) return t.skip('needs git 2.46; see TEST_GIT');
        w.git('refs', 'migrate', '--ref-format=reftable');
      }
      diverge(w);
      await launch('git', args, { cwd: w.project, env: w.env });
      w.git('add', '-A');
      await reachPass(w);
      const head = w.git('rev-parse', 'HEAD');
      expect(await w.handoff('commit'), 1, new RegExp(`middle of a ${name}`));
      assert.equal(w.git('rev-parse', 'HEAD'), head);
    });
  }
}

const UPDATES = { rebase: ['rebase', '-q', '--autostash', 'main'], merge: ['merge', '-q', '--no-edit', 'main'] };
for (const [name, update] of Object.entries(UPDATES)) {
  for (const hasOwnCommit of [false, true]) {
    test(`after a ${name} ${hasOwnCommit ? 'over' : 'without'} a commit of its own, the feature is still only its own work`, async (t) => {
      const w = await manual(t);
      w.git('switch', '-qc', 'work');
      w.git('add', w.write('older.js', 'OLDER'));
      w.git('commit', '-qm', 'older');
      await plan(w);
      if (hasOwnCommit) {
        w.git('add', w.write('midway.js', 'MIDWAY'));
        w.git('commit', '-qm', 'midway');
      }
      w.git('switch', '-q', 'main');
      w.git('add', w.write('upstream.js', 'UPSTREAM'));
      w.git('commit', '-qm', 'upstream');
      w.git('switch', '-q', 'work');
      await build(w);
      w.git(...update);
      w.git('update-ref', 'refs/remotes/origin/work', 'HEAD');
      const { stdout } = await steps(w, 'next');
      assert.deepEqual(stdout.match(/OLDER|MIDWAY|UPSTREAM/g), hasOwnCommit ? ['MIDWAY'] : null);
      await finish(w);
      assert.deepEqual([committedFiles(w), w.git('status', '--porcelain')], [FEATURE_FILES, '']);
    });
  }
}

for (const change of [
  ['switch', '-qc', 'new'],
  ['branch', '-m', 'new'],
]) {
  test(`the feature follows git ${change.join(' ')}`, async (t) => {
    const w = await manual(t);
    await plan(w);
    w.git(...change);
    w.commitAll('the spec');
    await build(w);
    await finish(w);
    assert.deepEqual([committedFiles(w), w.git('branch', '--show-current')], [['src/app.js', 'src/greet.js'], 'new\n']);
  });
}

test('an edit that only the index has is carried over the commit, or left there if it conflicts', async (t) => {
  const text = '1\n2\n3\n4\n5\n6\n';
  const w = await manual(t, { files: { 'src/app.js': text, 'b.txt': text } });
  for (const name of ['src/app.js', 'b.txt']) {
    w.git('add', w.write(name, text.replace('1', 'STAGED')));
    w.write(name, text);
  }
  await plan(w);
  w.write('b.txt', text.replace('1', 'built'));
  await build(w);
  assert.match((await finish(w)).stdout, /index keeps its staged version of b\.txt/);
  assert.match(w.git('show', ':src/app.js'), /^STAGED.*greet/s);
  assert.match(w.git('show', ':b.txt'), /^STAGED/);
  assert.doesNotMatch(w.git('show'), /STAGED/);
});

test('in a sparse checkout, what lies outside is not taken for deleted', async (t) => {
  const w = await manual(t, { files: { 'src/app.js': '', 'far/a.js': 'a\n', 'far/b.js': 'b\n' } });
  w.git('switch', '-qc', 'work');
  w.write('far/a.js', 'FAR\n');
  w.commitAll();
  w.git('sparse-checkout', 'init', '--cone');
  w.git('sparse-checkout', 'set', 'src');
  w.write('src/app.js', 'near\n');
  const { stdout } = await steps(w, ['jump', 'review', '--base', 'main'], 'next');
  assert.match(stdout, /modified far\/a\.js.*\+FAR/s);
  await finish(w);
  assert.deepEqual([committedFiles(w), w.git('status', '--porcelain'), w.exists('far')], [['src/app.js'], '', false]);
});

test('at a terminal, git can ask for the passphrase of a signing key', async (t) => {
  const w = await manual(t);
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', 'open sesame', '-f', w.path('~/key')]);
  for (const setting of [
    ['gpg.format', 'ssh'],
    ['user.signingKey', w.path('~/key')],
    ['commit.gpgSign', 'true'],
  ])
    w.git('config', ...setting);
  await reachPass(w);
  expect(await w.handoff('commit', { detached: true }), 2, /Nothing is committed.*runs in a terminal/s);
  const typing = launch('script', ['-qec', `"${process.execPath}" "${scriptOf('handoff')}" commit`, '/dev/null'], {
    cwd: w.project,
    env: w.env,
  });
  typing.child.stdout.on('data', (text) => /Enter passphrase/.test(text) && typing.child.stdin.write('open sesame\n'));
  expect(await typing, 0, /Committed/);
  assert.match(w.git('cat-file', 'commit', 'HEAD'), /SSH SIGNATURE/);
});
