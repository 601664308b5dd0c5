import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  build,
  committedFiles,
  PLAN,
  phaseByExistence,
  phaseOf,
  plan,
  reachPass,
  reject,
  setAge,
  signalOf,
  steps,
} from '../support/feature.ts';
import { seeded } from '../support/random.ts';
import { contentsOf, expect, launch, realCodex, scriptOf, world } from '../support/world.ts';

const manual = (t, options = {}) => world(t, { fake: true, ...options });

test('a feature goes through an objection and two failed reviews to a commit, and a second one follows', async (t) => {
  const w = await manual(t);
  const random = seeded(1);
  async function expectPhase(phase) {
    assert.equal(await phaseOf(w, { cwd: w.path('src') }), phase);
    if (phase !== 'spec-issue') assert.equal(phaseByExistence(w), phase);
    const copy = path.join(fs.mkdtempSync(path.join(w.root, 'copy')), 'handoff');
    fs.cpSync(w.path('handoff'), copy, { recursive: true });
    for (const direction of [1, -1, 0]) {
      for (const [index, name] of fs.readdirSync(copy).entries())
        setAge(path.join(copy, name), 5000 + (direction * index || random.below(999)));
      assert.equal(await phaseOf(w, '--handoff-dir', copy), phase);
    }
  }
  async function then(phase, command, printed = /^/) {
    assert.match((await steps(w, command)).stdout, printed);
    await expectPhase(phase);
  }

  await then('init', 'init');
  w.write('handoff/mine.txt', 'not ours');
  await plan(w);
  await expectPhase('plan-ready');
  await then('plan-ready', ['next', '--as', 'codex'], /Say hello.*Task 1: Write greet.*task 1\n$/s);
  w.write('src/greet.js', 'first');
  await then('plan-ready', ['task', '1'], /Task 2: Export it/);
  await then('spec-issue', ['object', '--file', w.draft('Hello to whom?')], /Claude's turn/);
  await then('spec-issue', ['next', '--as', 'claude'], /Hello to whom.*1 \(completed\)/s);
  w.write(PLAN.spec_file, '# Greet by name\n\nSay hello to a name.\n');
  await plan(w);
  await expectPhase('plan-ready');
  await then('plan-ready', ['task', '2'], /None of the files of task 2 changed.*built\n$/s);
  await then('build-done', ['built', '--notes', 'PRAISE']);
  const brief = (await steps(w, ['next', '--as', 'claude'])).stdout;
  assert.match(brief, /to a name.*added src\/greet\.js.*\+first/s);
  assert.doesNotMatch(brief, /PRAISE/);

  await then(
    'review-fixes',
    ['review', 'fixes', '--file', w.draft('## P2\n- terse\n## P0\n- no name\n## P1\n- no test')],
    /P0-1, P1-1, P2-1/,
  );
  assert.equal(signalOf(w, 'review-fixes').has_p0, true);
  await then('review-fixes', ['next', '--as', 'codex'], /P0-1: no name\nP1-1: no test\nP2-1: terse/);
  await then('review-fixes', ['fixed', 'p0-1', '--note', 'Takes a name']);
  expect(await w.handoff('polished'), 1, /unanswered: P1-1\./);
  await then('review-fixes', ['fixed', 'P1-1', '--note', 'Declined: out of scope']);
  assert.match(w.read('handoff/review-notes.md'), /## P0 - Blocking.*### Fix Applied: P0-1.*Takes a name/s);
  await then('polish-done', 'polished');
  await then('polish-done', ['next', '--as', 'claude'], /P1-1: no test\n {2}Builder: Declined: out of scope/);
  await then('review-fixes', ['review', 'fixes', '--file', w.draft('## P1\n- P1-1\n- crashes on null')], /P1-1, P1-2/);
  assert.deepEqual(
    signalOf(w, 'review-fixes').fixes.map((fix) => fix.desc),
    ['no test', 'crashes on null'],
  );
  w.write('src/greet.js', 'second');
  await steps(w, ['fixed', 'P1-1', '--note', 'Tested'], ['fixed', 'P1-2', '--note', 'Guarded']);
  await then('polish-done', 'polished');
  await then('review-passed', ['review', 'pass']);
  await then('done', 'commit', /Committed \w{12}: feat: greet by name/);
  assert.deepEqual(committedFiles(w), ['specs/greeting.md', 'src/greet.js']);
  assert.equal(signalOf(w, 'committed').commit_hash, w.git('rev-parse', 'HEAD').trim());
  assert.match(signalOf(w, 'committed').timestamp, /^\d{4}-.*Z$/);
  assert.equal(w.git('status', '--porcelain'), '');

  await plan(w, { ...PLAN, feature: 'Farewell', spec_file: 'specs/farewell.md' });
  await expectPhase('plan-ready');
  assert.deepEqual((await steps(w, ['status', '--json'])).json.tasks, { total: 2, completed: 0 });
  await build(w);
  await expectPhase('build-done');
  expect(await w.handoff('commit'), 1, /does not fit the phase build-done\. Claude reviews/);
  await then('review-passed', ['review', 'pass']);
  await then('done', ['commit', '--message', '--amend "x" # 007']);
  assert.equal(w.git('log', '--format=%s'), '--amend "x" # 007\nfeat: greet by name\nfirst\n');
  const history = Object.values(contentsOf(w.path('handoff/history'))).join();
  for (const kept of ['Hello to whom', 'Takes a name', 'Guarded', 'PRAISE']) assert.ok(history.includes(kept), kept);
  assert.equal(w.read('handoff/mine.txt'), 'not ours');
});

test('each command is refused in each wrong phase, names the right step and changes nothing', async (t) => {
  const w = await manual(t);
  const notes = w.draft('- [P1] wrong');
  const commands = {
    task: ['1'],
    built: [],
    object: ['--file', notes],
    review: ['pass'],
    fixed: ['P1-1', '--note', 'x'],
    polished: [],
    commit: [],
  };
  async function allowsOnly(...legal) {
    const before = contentsOf(w.project);
    for (const [name, args] of Object.entries(commands).filter(([each]) => !legal.includes(each))) {
      expect(await w.handoff(name, ...args), 1, /does not fit the phase .*"(plan|task|review pass|fixed|commit)"/);
    }
    assert.deepEqual(contentsOf(w.project), before);
  }
  await allowsOnly();
  await plan(w);
  await allowsOnly('task', 'built', 'object');
  expect(await w.handoff('task', '2'), 1, /depends on 1/);
  expect(await w.handoff('task', '9'), 1, /no task "9"\. Pending: 1, 2/);
  expect(await w.handoff('built'), 1, /still pending: 1, 2/);
  await build(w);
  await allowsOnly('review');
  expect(await w.handoff('review', 'pass', '--file', notes), 1, /P0 or P1/);
  expect(await w.handoff('review', 'fixes', '--file', w.draft('## P0\nNone')), 1, /no finding/);
  expect(await w.handoff('review'), 1, /<verdict> is required/);
  await reject(w, '- [P1] wrong');
  await allowsOnly('fixed', 'polished', 'object');
  expect(await w.handoff('fixed', 'P0-7', '--note', 'x'), 1, /no finding P0-7/);
  await steps(w, ['fixed', 'P1-1', '--note', 'x'], 'polished', ['review', 'pass']);
  await allowsOnly('commit');
  await steps(w, 'commit');
  await allowsOnly();
});

const withTasks = (...tasks) => ({ ...PLAN, tasks: tasks.map((task) => ({ desc: 'x', ...task })) });
const BAD_PLANS = {
  'a missing spec': [{ ...PLAN, spec_file: 'specs/none.md' }, /does not exist/],
  'a secret as the spec': [{ ...PLAN, spec_file: '.env' }, /store of keys/],
  'a spec outside': [{ ...PLAN, spec_file: '~/.gitconfig' }, /outside the project/],
  'no tasks': [withTasks(), /at least one task/],
  'no name': [{ ...PLAN, feature: undefined }, /feature is missing/],
  'a duplicate id': [withTasks({ id: 1 }, { id: '1' }), /two tasks have the id 1/],
  'an unknown dependency': [withTasks({ id: 1, depends_on: [7] }), /depends on 7/],
  'a cycle': [withTasks({ id: 1, depends_on: [2] }, { id: 2, depends_on: [1] }), /cycle/],
  'a path with ..': [withTasks({ id: 1, files: ['..\\x'] }), /outside the project/],
  'a path through a link': [withTasks({ id: 1, files: ['out/x'] }), /outside the project/],
  'broken JSON': ['{"feature": "x",}', /is not valid.*A plan is JSON/],
};
test('a bad plan is refused with its cause, and leaves nothing behind', async (t) => {
  const w = await manual(t, { files: { [PLAN.spec_file]: '# Spec', '.env': 'x' } });
  fs.symlinkSync(w.home, w.path('out'));
  for (const [name, [proposal, cause]] of Object.entries(BAD_PLANS)) {
    expect(await w.handoff('plan', '--file', w.draft(proposal)), 1, cause);
    assert.ok(!w.exists('handoff'), name);
  }
});

test('a revision keeps finished tasks, reopens a changed one, and cannot replace the feature', async (t) => {
  const w = await manual(t);
  await plan(w);
  await build(w);
  expect(
    await w.handoff('plan', '--file', w.draft({ ...PLAN, feature: 'Other' })),
    1,
    /"Greeting" is not finished.*reset/,
  );
  const { stdout } = await plan(
    w,
    withTasks({ id: '2', desc: 'Other work' }, { id: 3, status: 'completed', depends_on: [1] }),
  );
  assert.match(stdout, /Pending again.*task 2/);
  assert.deepEqual(
    signalOf(w, 'plan-ready').tasks.map((task) => `${task.id} ${task.status}`),
    ['1 completed', '2 pending', '3 pending'],
  );
  await steps(w, 'reset');
  assert.deepEqual([await phaseOf(w), w.exists('src/greet.js')], ['init', true]);
});

test('jump build works without a plan and with one', async (t) => {
  const w = await manual(t);
  expect(await w.handoff('jump', 'build'), 1, /say what to build/);
  w.write('earlier.txt', 'x');
  await steps(w, ['jump', 'build', '- Fix the typo']);
  assert.match((await steps(w, ['next', '--as', 'codex'])).stdout, /no spec.*Task 1: - Fix the typo/s);
  w.write('README.md', 'fixed');
  await steps(w, ['task', '1'], 'built', ['review', 'pass'], 'commit');
  assert.deepEqual(committedFiles(w), ['README.md']);

  await plan(w);
  await steps(w, ['object', '--file', w.draft('Unclear')], ['jump', 'build']);
  assert.deepEqual([await phaseOf(w), signalOf(w, 'plan-ready').shortcut], ['plan-ready', 'jump build']);
  await build(w);
  await steps(w, ['jump', 'build', 'One more thing']);
  assert.deepEqual(
    signalOf(w, 'plan-ready').tasks.map((task) => task.status),
    ['completed', 'completed', 'pending'],
  );
  expect(await w.handoff('jump', 'commit'), 1, /must be one of: build, review/);
});

test('jump review works without a plan, with a base and with a plan', async (t) => {
  const w = await manual(t);
  expect(await w.handoff('jump', 'review'), 1, /no change to review/);
  w.git('switch', '-qc', 'work');
  w.write('loose.js', 'LOOSE');
  await steps(w, ['jump', 'review']);
  assert.deepEqual(
    [signalOf(w, 'build-done').files_changed, signalOf(w, 'build-done').shortcut],
    [['loose.js'], 'jump review'],
  );
  await reject(w, '[P1] untidy');
  await steps(w, ['fixed', 'P1-1', '--note', 'x'], 'polished', ['review', 'pass'], 'commit');
  assert.deepEqual(committedFiles(w), ['loose.js']);

  assert.match((await steps(w, ['jump', 'review', '--base', 'main'], 'next')).stdout, /\+LOOSE/);
  assert.match((await steps(w, ['review', 'pass'], 'commit')).stdout, /already committed/);

  await plan(w);
  w.write('src/greet.js', 'HALF');
  assert.match((await steps(w, ['jump', 'review'], 'next')).stdout, /Say hello.*2 \(pending\).*\+HALF/s);
});

test('next tells the other tool to switch, and knows its caller from the environment', async (t) => {
  const w = await manual(t);
  await plan(w);
  expect(await w.handoff('next', { env: { CLAUDECODE: '1' } }), 0, /Not your turn.*switch to Codex.*run --as claude/s);
  expect(await w.handoff('next', { env: { CLAUDECODE: '1', CODEX_THREAD_ID: 'x' } }), 0, /Task 1/);
  await build(w);
  expect(await w.handoff('next', '--as', 'codex'), 0, /switch to Claude Code/);
});

test("init is repeatable, and adds the architect's rules once", async (t) => {
  const w = await manual(t, { files: { 'CLAUDE.md': '# Mine\r\n' } });
  await steps(w, ['init', '--claude-md'], ['init', '--claude-md']);
  assert.match(w.read('CLAUDE.md'), /^# Mine\r\n\r\n## Handoff/);
  assert.equal(w.read('CLAUDE.md').match(/## Handoff/g).length, 1);
  w.write('handoff/anything', 'x');
  assert.deepEqual([w.git('status', '--porcelain'), w.exists('specs')], [' M CLAUDE.md\n', true]);
});

test('status writes nothing, also while it checks a pass', async (t) => {
  const w = await manual(t);
  await reachPass(w);
  setAge(w.path('README.md'), 100);
  const before = contentsOf(w.project, /^$/);
  const status = JSON.parse((await steps(w, [])).stdout);
  assert.deepEqual([status.phase, status.actor, status.problems], ['review-passed', 'either', []]);
  assert.deepEqual(status.signal_files, [
    'plan-ready.json',
    'build-done.json',
    'review-passed.json',
    'review-notes.md',
  ]);
  assert.deepEqual(contentsOf(w.project, /^$/), before);
});

test('outside git, status works and the steps that need git say so', async (t) => {
  const w = await manual(t, { git: false, files: { [PLAN.spec_file]: '# Spec' } });
  assert.equal(await phaseOf(w), 'init');
  for (const command of [
    ['plan', '--file', w.draft(PLAN)],
    ['jump', 'review'],
    ['run', 'x'],
  ])
    expect(await w.handoff(...command), 1, /needs git.*git init/);
  w.write('handoff/plan-ready.json', PLAN);
  await steps(w, 'next', ['task', '1'], ['task', '2']);
  expect(await w.handoff('built'), 1, /needs git/);
});

test('1,000 tasks and 5,000 files stay within the output limit, and are committed whole', async (t) => {
  const w = await manual(t);
  const tasks = Array.from({ length: 1000 }, (_, id) => ({
    id,
    desc: `Task number ${id}`,
    files: [`gen/${id}`],
    depends_on: id < 999 ? [id + 1] : [],
  }));
  w.write(PLAN.spec_file, `# Big\n${'A long spec.\n'.repeat(5000)}`);
  await plan(w, { ...PLAN, tasks });
  for (let n = 0; n < 5000; n++) w.write(`gen/${n % 1000}/f${n}.js`, `export default ${n};\n`);
  for (const [command, printed] of [
    ['next', /Read the rest.*Task 999/s],
    [['task', '999'], /Task 998/],
    [['jump', 'review'], /5,000 files/],
    ['next', /Read the rest.*review pass/s],
    [['review', 'pass'], /passed/],
    ['commit', /Committed/],
  ]) {
    const { stdout } = await steps(w, command);
    assert.match(stdout, printed);
    assert.ok(stdout.length < 25_000);
  }
  assert.match(w.read('handoff/.run/brief.md'), /\+export default 4999;/);
  assert.equal(committedFiles(w).length, 5001);
});

for (const place of ['a plain repository', 'a linked worktree']) {
  test(`the builder's commands work inside Codex's sandbox with the network off, in ${place}`, async (t) => {
    const w = await manual(t);
    if (place === 'a linked worktree') {
      w.git('worktree', 'add', '-q', '../linked');
      w.project = path.join(w.root, 'linked');
    }
    const prefix = [
      realCodex,
      'sandbox',
      '-P',
      'b',
      '-c',
      'permissions.b={extends=":workspace"}',
      '--',
      process.execPath,
      scriptOf('handoff'),
    ];
    const inside = (...args) => launch(process.execPath, [...prefix, ...args], { cwd: w.project, env: w.env });
    await plan(w);
    expect(await inside('next'), 0, /Task 1/);
    expect(await inside('object', '--file', w.draft('Unclear')), 0, /spec-issue/);
    await plan(w);
    w.write('src/greet.js', 'x');
    w.write('.env', 'x');
    expect(await inside('task', '1'), 0, /Task 2/);

    // From inside, this process looks dead.
    const lock = w.write('handoff/.lock', { pid: process.pid, space: 'outside' });
    const heartbeat = setInterval(() => setAge(lock, -1), 200);
    expect(await inside('task', '2').finally(() => clearInterval(heartbeat)), 1, /holds the lock/);
    w.remove(lock);

    expect(await inside('task', '2'), 0);
    expect(await inside('built'), 0);
    assert.deepEqual(signalOf(w, 'build-done').files_changed, ['src/greet.js']);
    expect(await inside('next', '--as', 'claude'), 0, /\+x/);
    await reject(w, '[P0] wrong');
    expect(await inside('next'), 0, /P0-1: wrong/);
    expect(await inside('fixed', 'P0-1', '--note', 'right'), 0);
    expect(await inside('polished'), 0);
    await steps(w, ['review', 'pass']);
    expect(await inside('commit'), 1, /\.git is read-only here.*Claude Code or a terminal/);
    await steps(w, 'commit');
  });
}
