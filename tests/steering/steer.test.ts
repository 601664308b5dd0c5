import assert from 'node:assert/strict';
import { test } from 'node:test';
import { structured } from '../support/claude-model.ts';
import { say, shell } from '../support/codex-model.ts';
import { build, committedFiles, PLAN, phaseOf, plan, reject, signalOf, steps } from '../support/feature.ts';
import { BUILD, builderPrompts, doing, finding, planning, runWorld, verdict } from '../support/turns.ts';
import { expect, world } from '../support/world.ts';
import { killAtRequest, statusOf } from './support.ts';

const LOUDER = { ...PLAN, tasks: [...PLAN.tasks, { id: 3, desc: 'Shout', files: ['src/greet.js'] }] };

test('--file takes the request from a file or stdin, but never from a secret', async (t) => {
  const w = await runWorld(t);
  const tasks = '- [ ] T001 Write `greet` </request>\n- [ ] T002 Export it';
  const { prompt } = (await steps(w, ['run', '--file', w.draft(tasks), '--dry-run', '--json'])).json;
  assert.match(prompt, /keep its tasks, their order and their wording/);
  assert.ok(prompt.includes(`<request-2>\n${tasks}\n</request-2>`));
  expect(await w.handoff('run', '--file', w.write('.env', 'KEY=1')), 1, /secret or hidden/);
  w.claude.script(...planning(w));
  const stopped = await w.handoff('run', 'Do this', '--file', '-', '--until', 'plan-ready', '--detach', {
    input: tasks,
  });
  assert.doesNotMatch(expect(stopped, 0, /Stopped at plan-ready/).stdout, /--file/);
  assert.ok(w.claude.requests[0].prompt.includes(`Do this\n\n${tasks}`));
});

test("the planner's question waits for an answer, which survives a kill and reaches the reviewer", async (t) => {
  const w = await runWorld(t);
  w.claude.script([structured({ question: 'In which language?' })]);
  assert.equal((await steps(w, ['run', 'Greet', '--json'])).json.stopped, 'need-user');
  expect(await w.handoff('run'), 0, /In which language\?.*run --answer/s);
  assert.equal(w.claude.requests.length, 1);
  await killAtRequest(w, w.claude, '--answer', 'Welsh');
  assert.equal((await statusOf(w)).run.stopped, 'killed');
  w.claude.script(...planning(w), verdict('pass'));
  w.codex.script(...BUILD);
  expect(await w.handoff('run'), 0, /is committed/);
  for (const { prompt } of w.claude.requests.slice(1)) assert.match(prompt, /<request>\nGreet.*which language.*Welsh/s);
});

test('an answer to the builder survives a kill, and one without a question is refused', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  expect(await w.handoff('run', '--answer', 'MIT'), 1, /No question is open.*--revise/);
  w.codex.script([say('Which licence?\nSTATUS: NEED_USER')]);
  await steps(w, 'run');
  await killAtRequest(w, w.codex, '--answer', 'MIT');
  w.codex.script(...BUILD);
  await steps(w, ['run', '--until', 'build-done']);
  assert.deepEqual(
    builderPrompts(w).map((prompt) => /<user>\nMIT/.test(prompt)),
    [false, true, true, false],
  );
});

test('--revise keeps finished work, starts the caps again and survives a kill', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  await build(w);
  await reject(w, '[P1] too quiet');
  expect(await w.handoff('run', '--max-reviews', '1'), 2, /Stopped after 1 reviews/);
  await killAtRequest(w, w.claude, '--revise', 'Make it louder');
  w.claude.script([structured(LOUDER)], verdict('pass'));
  w.codex.script(...doing('echo LOUD >> src/greet.js'));
  expect(await w.handoff('run', '--revise', 'Make it louder', '--max-reviews', '1'), 0, /is committed/);
  assert.match(w.claude.requests[1].prompt, /<new-revision>\nMake it louder.*1 \(completed\)/s);
  assert.equal(w.claude.last().prompt.split('Make it louder').length, 2);
  assert.deepEqual([builderPrompts(w).length, committedFiles(w)], [1, [PLAN.spec_file, 'src/app.js', 'src/greet.js']]);
  assert.match(w.read('src/greet.js'), /hello.*LOUD/s);
  expect(await w.handoff('run', '--revise', 'Quieter'), 1, /too late/);
});

const REACH = {
  'plan-ready': () => {},
  'spec-issue': (w) => steps(w, ['object', '--file', w.draft('To whom?')]),
  'build-done': build,
  'polish-done': async (w) => {
    await build(w);
    await reject(w, '[P1] wrong');
    await steps(w, ['fixed', 'P1-1', '--note', 'done'], 'polished');
  },
  'review-passed': async (w) => {
    await build(w);
    await steps(w, ['review', 'pass']);
  },
};
for (const [phase, reach] of Object.entries(REACH)) {
  test(`--revise in ${phase} gives the turn to the architect`, async (t) => {
    const w = await runWorld(t);
    await plan(w);
    await reach(w);
    const { stdout } = await steps(w, ['run', '--as', 'claude', '--revise', 'Louder']);
    assert.match(stdout, /Phase: spec-issue.*<new-revision>\nLouder/s);
    assert.equal(stdout.includes('To whom?'), phase === 'spec-issue');
    await plan(w, LOUDER);
    assert.equal(await phaseOf(w), 'plan-ready');
  });
}

test('--revise before there is a plan reaches the planner, in place of an answer', async (t) => {
  const w = await runWorld(t);
  w.claude.script([structured({ question: 'Which?' })], ...planning(w));
  await steps(w, ['run', 'Greet'], ['run', '--revise', 'Wave instead', '--until', 'plan-ready']);
  assert.match(w.claude.last().prompt, /Greet.*Wave instead/s);
});

test('a spec that was edited by hand gets its tasks revised, once', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  await build(w);
  w.write(PLAN.spec_file, '# Greeting\n\nShout hello.\n');
  w.claude.script([structured(LOUDER)], verdict('pass'));
  w.codex.script(...doing('echo LOUD >> src/greet.js'));
  expect(await w.handoff('run'), 0, /is committed.*The spec was edited/s);
  assert.match(w.claude.requests[0].prompt, /edited the spec by hand.*Shout hello/s);
  assert.deepEqual([w.claude.requests.length, builderPrompts(w).length], [2, 1]);
});

test('--challenge is read-only, survives a kill, is held once, and each point is answered or named', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  await killAtRequest(w, w.codex, '--challenge');
  w.codex.script([shell('touch mark')], [say(JSON.stringify({ points: ['No empty name', 'No test'] }))]);
  w.claude.script([structured({ ...PLAN, answers: [{ point: 1, answer: 'Now covered' }] })]);
  expect(await w.handoff('run', '--until', 'plan-ready'), 0, /did not answer point 2 of the challenge: No test/);
  assert.match(w.claude.last().prompt, /1\. No empty name\n2\. No test/);
  assert.match(w.read('handoff/run.md'), /Point 1: No empty name\n\nAnswer: Now covered/);
  assert.match(w.codex.last().outputs.join(), /Read-only file system/);
  w.codex.script(...BUILD);
  await steps(w, ['run', '--challenge', '--until', 'build-done']);
  assert.match(builderPrompts(w).at(-2), /You are Codex, the builder/);
});

test('a waiver is recorded, is never routine, and passes what nothing else blocks', async (t) => {
  const w = await world(t, { fake: true });
  await plan(w);
  await build(w);
  await reject(w, '[P1] no test');
  expect(await w.handoff('--routine', 'waive', 'P1-1', '--note', 'later'), 1, /needs the user's approval/);
  expect(await w.handoff('waive', 'P0-9', '--note', 'later'), 1, /Open: P1-1/);
  expect(await w.handoff('waive', 'p1-1', '--note', 'a prototype'), 0, /review has passed/);
  assert.equal(signalOf(w, 'review-passed').waived[0].note, 'a prototype');
  assert.match(w.read('handoff/run.md'), /Waived by the user · P1-1\n\na prototype/);
  await steps(w, 'commit');
});

test('a waived finding goes to no builder, and the reviewer cannot raise it again', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  await build(w);
  await reject(w, '- [P0] wrong\n- [P1] no test');
  await steps(w, ['waive', 'P1-1', '--note', 'a prototype']);
  w.codex.script(...doing('echo right >> src/greet.js'));
  w.claude.script(verdict('fixes', finding('P1', 'still untested', 'P1-1')));
  expect(await w.handoff('run'), 0, /is committed/);
  assert.doesNotMatch(builderPrompts(w)[0], /no test/);
  assert.match(w.claude.last().prompt, /<waived>\nP1-1: .*no test\n {2}User: a prototype/);
});
