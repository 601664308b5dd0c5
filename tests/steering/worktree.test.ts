import assert from 'node:assert/strict';
import { test } from 'node:test';
import { use } from '../support/claude-model.ts';
import { phaseOf, plan, standing, steps } from '../support/feature.ts';
import { goOn, runWorld } from '../support/turns.ts';
import { contentsOf, expect, until } from '../support/world.ts';
import { buildByName, killAtRequest, lastMessage, statusOf } from './support.ts';

const inShell = async (w, command) => expect(await goOn(w, { all: `Next: ${command}` }), 0);

const checkouts = (w) => w.git('worktree', 'list').trim().split('\n').length;

test("three features are built at once, beside the user's own, and each leaves only its branch", async (t) => {
  const w = await runWorld(t, { files: { '.gitignore': '.env\nCLAUDE.local.md\n', 'src/app.js': '' } });
  await plan(w);
  w.write('src/app.js', 'mine');
  w.write('.env', 'KEY=main-secret');
  w.write('CLAUDE.local.md', 'LOCAL RULE');
  await steps(
    w,
    ['allow', 'setup', 'mkdir node_modules && touch node_modules/dep'],
    ['allow', 'check', 'test -f node_modules/dep'],
  );
  const before = [contentsOf(w.project), standing(w)];
  buildByName(w, { command: (name) => `cat "${w.path('.env')}"; echo ${name} > ${name}.txt` });
  const names = ['one', 'three', 'two'];
  const results = await Promise.all(names.map((name) => w.handoff('--routine', 'run', `Add ${name}`, '--worktree')));
  for (const [index, name] of names.entries()) {
    expect(results[index], 0, new RegExp(`committed on the branch handoff/add-${name}`));
    assert.equal(
      w.git('diff', '--name-only', 'main', `handoff/add-${name}`).split('\n').sort().join(' ').trim(),
      [`${name}.txt`, `specs/${name}.md`].sort().join(' '),
    );
    assert.match(w.read(results[index].stdout.match(/^Record: (.*)/m)[1]), /## Setup.*## Done/s);
  }
  assert.deepEqual([contentsOf(w.project), standing(w), checkouts(w), await phaseOf(w)], [...before, 1, 'plan-ready']);
  assert.doesNotMatch(w.codex.heard() + w.claude.heard(), /main-secret/);
  assert.match(w.codex.heard(), /LOCAL RULE/);

  const { worktrees } = await statusOf(w);
  assert.deepEqual(
    worktrees.map(({ name, phase }) => `${name} ${phase}`),
    names.map((name) => `add-${name} done`),
  );
  await inShell(w, worktrees[0].merge);
  await inShell(w, worktrees[1].drop[0]);
  assert.deepEqual([w.read('one.txt'), (await statusOf(w)).worktrees.map(({ name }) => name)], ['one\n', ['add-two']]);
});

test('a killed worktree run goes on with the command that status gives, or is dropped', async (t) => {
  const w = await runWorld(t);
  buildByName(w);
  await killAtRequest(w, w.codex, 'Add one', '--worktree');
  await killAtRequest(w, w.claude, 'Add one, again', '--worktree');
  const [first, second] = (await statusOf(w)).worktrees;
  assert.deepEqual([first.phase, first.run.stopped, second.phase], ['plan-ready', 'killed', 'init']);
  await inShell(w, first.go_on);
  for (const command of second.drop) await inShell(w, command);
  assert.deepEqual([w.git('branch', '--format=%(refname:short)'), checkouts(w)], ['handoff/add-one\nmain\n', 1]);
  expect(await w.handoff('run', '--in', 'add-one', '--revise', 'More'), 1, /new request/);
  expect(await w.handoff('run', '--in', 'nothing'), 1, /no worktree "nothing"/);
  await until(() => w.processes().length === 0);
});

test('a setup that fails or is killed is tried again, before anything is spent', async (t) => {
  const w = await runWorld(t);
  buildByName(w);
  await steps(w, ['allow', 'setup', 'echo no registry; false']);
  const failed = expect(await w.handoff('run', 'Add one', '--worktree'), 2, /setup failed.*no registry/s);
  await steps(w, ['allow', 'setup', 'touch begun; sleep 60']);
  const [{ folder }] = (await statusOf(w)).worktrees;
  const doomed = w.handoff('run', 'Add one', '--worktree');
  await until(() => w.exists(`${folder}/begun`));
  doomed.child.kill('SIGKILL');
  await doomed;
  assert.equal(w.claude.requests.length, 0);
  await steps(w, ['allow', 'setup', 'true']);
  // What lies in the worktree and in no commit is not ours to remove.
  w.write(`${folder}/notes.txt`, 'mine');
  expect(
    await goOn(w, failed),
    0,
    /committed on the branch handoff\/add-one\..*stays, because no commit has .*notes\.txt/s,
  );
  assert.equal(w.read(`${folder}/notes.txt`), 'mine');
});

test('a detached worktree run reads stdin, and wait reports it after the worktree is gone', async (t) => {
  const w = await runWorld(t);
  buildByName(w);
  const args = ['--routine', 'run', '--file', '-', '--worktree', '--detach', '--max-wait', '0'];
  const left = expect(await w.handoff(...args, { input: 'Add one' }), 0, /--routine wait --in add-one/);
  expect(await goOn(w, left), 0, /committed on the branch.*merge handoff\/add-one/s);
  await until(() => checkouts(w) === 1);
  assert.equal(w.exists('handoff'), false);
});

test('a refused or dry worktree run makes no branch', async (t) => {
  const w = await runWorld(t);
  expect(await w.handoff('run', '--worktree'), 1, /needs a request/);
  expect(await w.handoff('run', 'Add one', '--worktree', '--codex-bin', '/nowhere'), 1, /Install Codex/);
  expect(await w.handoff('run', 'Add one', '--worktree', '--dry-run'), 0, /<request>\nAdd one/);
  assert.deepEqual([w.git('branch'), checkouts(w)], ['* main\n', 1]);
});

test('hooks that lie in an ignored folder, as husky has them, run for each worktree in turn', async (t) => {
  const w = await runWorld(t);
  w.write('.husky/_/.gitignore', '*');
  w.write(
    '.husky/_/commit-msg',
    '#!/bin/sh\nset -e; busy=$(git rev-parse --git-common-dir)/busy; mkdir "$busy"; sleep 1; rmdir "$busy"; echo Hooked >> "$1"\n',
    { mode: 0o755 },
  );
  w.git('config', 'core.hooksPath', '.husky/_');
  buildByName(w);
  const names = ['one', 'two', 'three'];
  await Promise.all(names.map((name) => steps(w, ['run', `Add ${name}`, '--worktree'])));
  for (const name of names) assert.match(lastMessage(w, `handoff/add-${name}`), /Hooked$/);
  assert.equal(checkouts(w), 1);
});

test("the main checkout's secrets stay hidden where that checkout can be read", async (t) => {
  const w = await runWorld(t);
  w.write('.env', 'KEY=main-secret');
  await steps(w, ['allow', 'read', w.project]);
  buildByName(w, { command: (name) => `cat "${w.path('.env')}" "${w.path('README.md')}"; echo ${name} > ${name}.txt` });
  await steps(w, ['run', 'Add one', '--worktree']);
  assert.match(w.codex.last().outputs.join(), /Synthetic/);
  assert.ok(!w.codex.heard().includes('main-secret'));
});

test('a run that is killed while it removes its worktree leaves the branch, and the removal is completed', async (t) => {
  const w = await runWorld(t);
  buildByName(w);
  const killer = `case "$*" in *'worktree remove'*) rm "$0"; kill -9 $PPID; exit 1;; esac; PATH=\${PATH#*:} exec git "$@"`;
  w.write('../bin/git', `#!/bin/sh\nPATH='${w.env.PATH}'\n${killer}\n`, { mode: 0o755 });
  assert.equal((await w.handoff('run', 'Add one', '--worktree')).code, null);
  assert.equal(checkouts(w), 2);
  assert.equal((await statusOf(w)).worktrees.length, 1);
  await steps(w, ['run', '--in', 'add-one']);
  assert.deepEqual([checkouts(w), w.git('show', 'handoff/add-one:one.txt')], [1, 'one\n']);
});

test('with no proven sandbox the setup is left to the user, and the run then goes on', async (t) => {
  const w = await runWorld(t, { fake: true });
  await steps(w, ['allow', 'setup', 'touch ran']);
  const stopped = expect(await w.handoff('run', 'Add one', '--worktree'), 0, /no sandbox is proven.*: touch ran/);
  const [{ folder }] = (await statusOf(w)).worktrees;
  assert.deepEqual([w.exists(`${folder}/ran`), w.claude.requests.length], [false, 0]);
  w.claude.fallback = [use('StructuredOutput', { question: 'Which one?' })];
  expect(await goOn(w, stopped), 0, /Which one\?/);
});

test("a finished worktree's ignored files outlast it, and a later feature of the same name", async (t) => {
  const w = await runWorld(t, { files: { '.gitignore': '.env\ndata\nnode_modules\n' } });
  buildByName(w);
  await steps(w, ['run', 'Add one', '--worktree', '--until', 'plan-ready']);
  const [{ folder }] = (await statusOf(w)).worktrees;
  for (const name of ['.env', 'src/data/rows', 'node_modules/dep']) w.write(`${folder}/${name}`, 'mine');
  const { stdout } = await steps(w, ['run', '--in', 'add-one']);
  const kept = stdout.match(/moved to (.*): \.env, src\./)[1];
  w.git('branch', '-D', 'handoff/add-one');
  assert.doesNotMatch((await steps(w, ['run', 'Add one', '--worktree'])).stdout, /moved to/);
  assert.deepEqual(
    [w.read(`${kept}/.env`), w.read(`${kept}/src/data/rows`), w.exists(folder)],
    ['mine', 'mine', false],
  );
});
