// The first release, built from history, leaves work half done, and today's scripts finish it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hang, say } from '../support/codex-model.ts';
import { build, commitCount, committedFiles, hook, PLAN, plan, reachPass, steps } from '../support/feature.ts';
import { buildRelease } from '../support/release.ts';
import { answerAnything, builderPrompts, FAILS_AFTER_BUILD, runWorld } from '../support/turns.ts';
import { expect, until } from '../support/world.ts';

const released = buildRelease();

/** Runs `work` on the world as the first release serves it. */
async function withRelease(w, work) {
  const { sparring, handoff } = w;
  for (const name of ['sparring', 'handoff']) w[name] = (...args) => w.run(released(name), args);
  await work().finally(() => Object.assign(w, { sparring, handoff }));
}

async function kill(running, isTime) {
  await until(isTime);
  running.child.kill('SIGKILL');
  await running;
}

test('a discussion with an open point, a sealed view and a killed round is finished', async (t) => {
  const w = await runWorld(t, { files: { 'test.pem': 'x', 'src/app.js': 'a\n' } });
  w.codex.script(
    [say('POINT C1 open: it races (src/app.js:1)\nSTATUS: CONTINUE')],
    [hang],
    [say('POINT C1 withdrawn: fair\nSTATUS: AGREE')],
    [say('STATUS: AGREE')],
  );
  await withRelease(w, async () => {
    await w.sparring('allow', 'secrets');
    expect(await w.ask('See src/app.js:1'), 0);
    await kill(
      w.ask('POINT C1 disputed: no', '--position-file', w.write('view.md', 'My view')),
      () => w.codex.requests.length === 2,
    );
  });
  const { thread_id } = w.state();
  expect(await w.ask('Again'), 0, /Round 3/);
  expect(await w.ask('And the view?'), 0, /Next \(wrap-up\)/);
  expect(await w.sparring('note', '--log', w.log, '--message-file', w.draft('Agreed')), 0);
  assert.deepEqual([w.state().thread_id, w.read('view.md')], [thread_id, 'My view']);
  assert.match(w.read(w.log), /\| C1 \| withdrawn \|.*it races.*disputed: no.*My view.*Round 4 · Codex/s);
});

for (const turn of ['Task 2', 'found these']) {
  test(`a run that was killed during "${turn}" goes on to its commit`, async (t) => {
    const w = await runWorld(t);
    w.write('mine.txt', 'mine');
    let isStalled = false;
    answerAnything(w, async (name) => {
      if (name !== turn || isStalled) return;
      isStalled = true;
      await new Promise(() => {});
    });
    await withRelease(w, async () => {
      await steps(w, ['allow', 'check', FAILS_AFTER_BUILD]);
      await kill(w.handoff('run', 'Greet'), () => isStalled);
    });
    expect(await w.handoff('run'), 0, /is committed/);
    assert.equal(builderPrompts(w).filter((prompt) => prompt.includes('Task 1')).length, 1);
    assert.deepEqual(
      [committedFiles(w), w.git('status', '--porcelain')],
      [['checked', PLAN.spec_file, 'src/app.js', 'src/greet.js'], '?? mine.txt\n'],
    );
  });
}

for (const name of ['pre-commit', 'post-commit']) {
  test(`a commit that was killed in its ${name} hook is made exactly once`, async (t) => {
    const w = await runWorld(t, { fake: true });
    hook(w, name, '[ -e "$HOME/once" ] || { touch "$HOME/once"; sleep 30; }');
    await withRelease(w, async () => {
      await reachPass(w);
      await kill(w.handoff('commit'), () => w.exists('~/once'));
    });
    await steps(w, 'commit');
    assert.deepEqual([commitCount(w), w.git('status', '--porcelain')], [2, '']);
  });
}

test('a transition that was cut short is completed, and a feature with no checkpoints can be undone', async (t) => {
  const w = await runWorld(t, { fake: true });
  w.write('README.md', 'mine');
  await withRelease(w, () => plan(w).then(() => build(w)));
  const write = { 'build-done.json': w.read('handoff/build-done.json') };
  w.remove('handoff/build-done.json');
  w.write('handoff/.journal.json', { version: 1, shelf: '0009-plan-ready', archive: [], write });
  expect(await w.handoff('--plain'), 0, /build-done/);
  expect(await w.handoff('undo'), 0, /2 files: src\/app\.js, src\/greet\.js/);
  assert.equal(w.git('status', '--porcelain'), ' M README.md\n?? specs/\n');
});
