import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { build, commitCount, committedFiles, PLAN, phaseOf, plan, steps } from '../support/feature.ts';
import { BUILD, DONE, doing, goOn, planning, runWorld, verdict } from '../support/turns.ts';
import { installWorkspace, WORKSPACE } from '../support/workspace.ts';
import { contentsOf, expect } from '../support/world.ts';

const FEATURE_FILES = ['specs/greeting.md', 'src/app.js', 'src/greet.js'];
const FILES = { '.gitignore': 'lib/\nconfig/database.yml\nlocal_secrets.py\n', 'src/app.js': '', 'flag.js': 'a\n' };

/** A planned feature whose builder runs `script`, besides doing its tasks, and whose reviewer passes anything. */
async function building(t, script, prepare = () => {}, options = {}) {
  const w = await runWorld(t, { files: FILES, ...options });
  await prepare(w);
  await plan(w);
  w.codex?.script(...doing(`mkdir -p src; echo one > src/greet.js; ${script}`), ...BUILD.slice(2));
  w.claude.fallback = verdict('pass');
  return w;
}

function addSubmodule(w) {
  w.git('clone', '-q', '.', '../library');
  w.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', w.path('../library'), 'sub');
  w.commitAll();
}

const UNSEEN = {
  'an ignored folder': ['lib/util.js'],
  'a submodule': ['sub/flag.js', addSubmodule],
  'a repository of its own': ['own/util.js', undefined, 'git init -q own;'],
  'a skip-worktree file': ['flag.js', (w) => w.git('update-index', '--skip-worktree', 'flag.js')],
  'an assume-unchanged file': ['flag.js', (w) => w.git('update-index', '--assume-unchanged', 'flag.js')],
};
for (const [where, [file, prepare, before = '']] of Object.entries(UNSEEN)) {
  test(`what the builder writes into ${where} stops the run by name, before a review is paid for`, async (t) => {
    const w = await building(t, `mkdir -p lib; ${before} echo BUILT > ${file}`, prepare);
    const stopped = expect(await w.handoff('run'), 2, new RegExp(`^Not done: the change needs ${file}`));
    assert.equal(w.claude.requests.length, 0);
    if (where === 'a submodule') return;
    if (before) w.remove('own/.git');
    expect(await goOn(w, stopped), 0);
    await steps(w, 'run');
    assert.match(w.claude.last().prompt, /\+BUILT/);
    assert.deepEqual([committedFiles(w), w.git('status', '--porcelain')], [[file, ...FEATURE_FILES], '']);
  });
}

test('a builder at work by hand is held to the same', async (t) => {
  const w = await building(t, '');
  w.write('lib/util.js', 'x');
  await build(w);
  expect(await w.handoff('next'), 0, /ignored by git.*lib\/util\.js/);
  await steps(w, ['review', 'pass']);
  expect(await w.handoff('commit'), 1, /Not done: the change needs lib\/util\.js/);
  expect(await w.handoff('commit', '--leave-out'), 0, /Left out.*lib\/util\.js/);
});

test('compiler output in an ignored folder is only named', async (t) => {
  const w = await building(t, 'mkdir lib; cp src/greet.js lib; echo x > lib/debug.log');
  expect(await w.handoff('run'), 0, /is committed.*Left out.*lib\/greet\.js/s);
});

test("a change that imports the user's untracked helper is not done, until the user takes that in", async (t) => {
  const w = await building(t, `echo "import './helper.js'" >> src/greet.js`, (w) => w.write('src/helper.js', 'HELPER'));
  const stopped = expect(await w.handoff('run'), 2, /Not done: the change needs src\/helper\.js/);
  expect(await w.handoff('run'), 2, /Not done/);
  await goOn(w, stopped);
  await steps(w, 'run');
  assert.deepEqual(committedFiles(w), [...FEATURE_FILES, 'src/helper.js']);
});

const NEEDS = {
  'an untracked file that nothing names': [(w) => w.write('fixture', 'x'), 'test -f fixture'],
  "the user's edit to a tracked file": [(w) => w.write('flag.js', 'mine'), 'grep -q mine flag.js'],
  "the user's deletion": [(w) => w.remove('flag.js'), 'test ! -f flag.js'],
};
for (const [what, [prepare, check]] of Object.entries(NEEDS)) {
  test(`the check shows that a change needs ${what}`, async (t) => {
    const w = await building(t, '', prepare);
    await steps(w, ['allow', 'check', `${check} || { echo MISSED; exit 1; }`]);
    expect(await w.handoff('run'), 2, /Not done: the change needs some of (fixture|flag\.js).*MISSED/s);
    assert.deepEqual([commitCount(w), w.claude.requests.length], [1, 0]);
    await steps(w, ['run', '--leave-out']);
    assert.deepEqual(committedFiles(w), FEATURE_FILES);
  });
}

test("in a workspace, the check sees the commit's own packages", async (t) => {
  const edit = `echo 'import { mine } from "lib"' > packages/app/test.js`;
  const prepare = (w) => installWorkspace(w) ?? w.write('packages/lib/index.js', 'export const mine = 1;\n');
  const w = await building(t, edit, prepare, { files: WORKSPACE });
  await steps(w, ['allow', 'check', 'pnpm -r test']);
  expect(await w.handoff('run'), 2, /needs some of packages\/lib\/index\.js.*does not provide an export named 'mine'/s);
});

test('a check that cannot work in a copy is no verdict', async (t) => {
  const w = await building(t, '', (w) => w.write('scratch.js', 'x'));
  await steps(w, ['allow', 'check', 'git rev-parse HEAD']);
  expect(await w.handoff('run'), 0, /is committed.*does not work in a copy/s);
});

for (const isDriven of [true, false]) {
  test(`what git ignored stays out when a builder ${isDriven ? 'in a run' : 'at work by hand'} rewrites .gitignore`, async (t) => {
    const w = await building(t, ': > .gitignore; echo more >> config/database.yml; echo x > lib/new.js', (w) => {
      for (const name of ['config/database.yml', 'lib/old.js']) w.write(name, 'LEAK');
    });
    if (!isDriven) {
      for (const name of ['.gitignore', 'lib/new.js']) w.write(name, '');
      w.write('config/database.yml', 'LEAK, edited');
      await build(w);
    }
    const { stdout } = await (isDriven ? steps(w, 'run') : steps(w, 'next'));
    if (!isDriven) await steps(w, ['review', 'pass'], 'commit');
    assert.match(stdout, /ignored by git.*config\/database\.yml, lib\/old\.js/);
    assert.doesNotMatch(stdout + w.claude.heard(), /LEAK/);
    assert.deepEqual(committedFiles(w), ['.gitignore', 'lib/new.js', ...FEATURE_FILES]);
  });
}

test('a spec cannot be a way to print or commit a private file', async (t) => {
  const w = await runWorld(t, { fake: true, files: FILES });
  const files = ['local_secrets.py', 'config/database.yml', 'plain.md', 'specs/linked.md', '.git/description'];
  for (const name of files) w.write(name, 'LEAK');
  fs.symlinkSync('plain.md', w.path('.env'));
  fs.symlinkSync('specs/linked.md', w.path('.env.local'));
  for (const spec_file of files) {
    expect(await w.handoff('plan', '--file', w.draft({ ...PLAN, spec_file })), 1, /store of keys, or a private file/);
    w.write('handoff/plan-ready.json', { ...PLAN, spec_file });
    assert.doesNotMatch(expect(await w.handoff('next'), 0, /spec cannot be read/).all, /LEAK/);
    await steps(w, 'reset');
  }
  w.write('handoff/plan-ready.json', { ...PLAN, spec_file: 'plain.md' });
  await build(w);
  await steps(w, ['review', 'pass'], 'commit');
  assert.deepEqual(committedFiles(w), ['src/app.js', 'src/greet.js']);
});

test('a build that changes nothing stops before the review, and is never committed', async (t) => {
  const w = await runWorld(t);
  w.claude.script(...planning(w));
  w.codex.fallback = DONE;
  expect(await w.handoff('run', 'Greet'), 2, /changed nothing that could be committed.*jump build/s);
  assert.equal(w.claude.requests.length, 2);
  await steps(w, ['review', 'pass']);
  expect(await w.handoff('commit'), 1, /changed nothing/);
  assert.equal(commitCount(w), 1);
});

test("a project's own handoff/ is left alone, and another folder serves", async (t) => {
  const w = await runWorld(t, { files: { 'handoff/index.js': 'x', 'handoff/.gitignore': '*.o\n', 'src/app.js': '' } });
  const before = contentsOf(w.project);
  for (const command of [['init'], ['run', 'Greet'], ['jump', 'build', 'It']])
    expect(await w.handoff(...command), 1, /project's own \(index\.js\).*--handoff-dir \S+\.handoff/);
  expect(await w.handoff('next'), 1, /--handoff-dir/);
  assert.deepEqual(contentsOf(w.project), before);
  w.claude.script(...planning(w), verdict('pass'));
  w.codex.script(...doing('echo y > handoff/index.js'), DONE);
  await steps(w, ['run', 'Greet', '--handoff-dir', '.handoff']);
  assert.deepEqual(committedFiles(w), ['handoff/index.js', 'specs/greeting.md']);
});

test('the builder can edit tests that lie in specs/, but no spec', async (t) => {
  const files = { 'src/app.js': '', 'specs/a.spec.js': '', 'specs/old.md': 'old', 'specs/docs/b.md': 'old' };
  const w = await building(
    t,
    'for f in a.spec.js b.spec.js old.md greeting.md docs/b.md docs/c.md; do echo x > specs/$f; done; mv specs moved',
    undefined,
    { files },
  );
  await steps(w, 'run');
  assert.deepEqual(committedFiles(w), ['specs/a.spec.js', 'specs/b.spec.js', ...FEATURE_FILES]);
  assert.match(w.read(PLAN.spec_file), /Say hello/);
});

for (const [when, check] of Object.entries({
  always: 'date +%N > junit.xml',
  'once there are tests': '! test -f src/greet.js || date +%N > junit.xml',
})) {
  test(`a report that the check writes ${when}, and installed packages, are left out and named`, async (t) => {
    const w = await runWorld(t, { files: { 'src/app.js': '', 'go.mod': '', 'vendor/old.go': '' } });
    await steps(w, ['allow', 'check', check]);
    w.claude.script(...planning(w), verdict('pass'));
    const install =
      'mkdir -p node_modules/x env; touch node_modules/x/a.js env/pyvenv.cfg vendor/new.go; echo x > junit.xml';
    w.codex.script(...BUILD.slice(0, 2), ...doing(`echo two > src/app.js; ${install}`));
    expect(
      await w.handoff('run', 'Greet'),
      0,
      /(?=.*by the check\): junit\.xml)is committed.*installed packages\): env, node_modules/s,
    );
    assert.deepEqual([committedFiles(w), await phaseOf(w)], [[...FEATURE_FILES, 'vendor/new.go'], 'done']);
  });
}
