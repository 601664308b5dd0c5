import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  build,
  committedFiles,
  PLAN,
  phaseByExistence,
  phaseOf,
  plan,
  reachPass,
  setAge,
  signalOf,
  steps,
} from '../support/feature.ts';
import { GBK, SAVED_AS } from '../support/forms.ts';
import { contentsOf, expect, world } from '../support/world.ts';

const ticked = (status) => ({ feature: 'A', tasks: [{ id: '1', status }] });

/** Writes files into handoff/, each newer than the one before unless `tie` is set. */
function handWrite(w, files, { tie = false, save = Buffer.from } = {}) {
  const names = Object.keys(files);
  const paths = names.map((name) => {
    const content = typeof files[name] === 'string' ? files[name] : JSON.stringify(files[name], null, 2);
    return w.write(
      `handoff/${name.includes('.') ? name : `${name}.json`}`,
      Buffer.isBuffer(files[name]) ? files[name] : save(content),
    );
  });
  const now = Math.floor(Date.now() / 1000);
  for (const [index, file] of paths.entries()) fs.utimesSync(file, now, now - (tie ? 10 : (names.length - index) * 10));
}

// Oldest first.
const FOLDERS = {
  'a bare plan': [{ 'plan-ready': {} }, 'plan-ready'],
  'a second failed review': [
    { 'plan-ready': {}, 'build-done': {}, 'polish-done': {}, 'review-fixes': {} },
    'review-fixes',
  ],
  'a rejection after a pass': [{ 'review-passed': {}, 'review-fixes': {} }, 'review-fixes'],
  'a new plan after a commit': [{ committed: {}, 'plan-ready': ticked('pending') }, 'plan-ready'],
  'a late tick': [{ 'build-done': {}, 'plan-ready': ticked('Done') }, 'build-done'],
  'a task that is partly done': [{ 'build-done': {}, 'plan-ready': ticked('partly done') }, 'plan-ready'],
  'a ticked plan for another feature': [
    { committed: { feature: 'B' }, 'plan-ready': ticked('completed') },
    'plan-ready',
  ],
  'a timestamp from the future': [
    { 'review-passed': { timestamp: '2099-01-01T00:00:00Z' }, 'review-fixes': { timestamp: 'yesterday' } },
    'review-fixes',
  ],
  'an objection': [{ 'plan-ready': ticked('pending'), 'spec-issue.md': 'Why?' }, 'spec-issue'],
  'an objection, then a revised plan': [{ 'spec-issue.md': 'Why?', 'plan-ready': ticked('pending') }, 'plan-ready'],
  "PowerShell's list of one": [
    { 'build-done': {}, 'plan-ready': { tasks: { id: 1, files: 'a.js', depends_on: null } } },
    'plan-ready',
  ],
  'a pass after a polish': [
    { 'review-notes.md': '## P0\n- x', 'review-fixes': {}, 'polish-done': {}, 'review-passed': {} },
    'review-passed',
  ],
  'files that are not ours': [{ 'notes.txt': 'x', 'other.json': '{' }, 'init'],
  'a cut-off signal': [{ 'plan-ready': {}, 'build-done': '{"stage": ' }, 'build-done', /build-done\.json is not valid/],
  'an empty pass': [{ 'build-done': {}, 'review-passed': '' }, 'build-done', /review-passed\.json is not valid/],
  'a list': [{ 'plan-ready': [] }, 'plan-ready', /holds a list/],
  GBK: [{ 'plan-ready': GBK }, 'plan-ready', /Save it as UTF-8/],
  'the wrong stage': [
    { 'build-done': {}, 'review-passed': { stage: 'review-fixes' } },
    'build-done',
    /contradicts itself/,
  ],
  'a wrong count': [{ 'plan-ready': { ...ticked('pending'), task_count: 3 } }, 'plan-ready', /task_count is 3/],
  'a hidden P0': [{ 'review-fixes': { has_p0: false, fixes: ['P0: x'] } }, 'review-fixes', /has_p0 is false/],
  'a pass over an open P0': [
    { 'build-done': {}, 'review-notes.md': '## P0\n- x', 'review-passed': {} },
    'build-done',
    /open P0 or P1/,
  ],
};
for (const [name, [files, phase, problem]] of Object.entries(FOLDERS)) {
  test(`${name} reads as ${phase}${problem ? ', with a problem' : ''}`, async (t) => {
    const w = await world(t, { fake: true, git: false });
    handWrite(w, files);
    const { json } = await steps(w, ['status', '--json']);
    assert.equal(json.phase, phase);
    assert.match(json.problems.join(), problem ?? /^$/);
    if (!problem) return;
    const before = contentsOf(w.project);
    for (const command of [['built'], ['review', 'pass'], ['polished'], ['commit'], ['jump', 'build', 'x']])
      expect(await w.handoff(...command), 1, problem);
    assert.deepEqual(contentsOf(w.project), before);
    await steps(w, 'reset');
    assert.equal(await phaseOf(w), 'init');
  });
}

test('ties go by the order of the protocol', async (t) => {
  const w = await world(t, { fake: true, git: false });
  handWrite(w, { 'polish-done': {}, 'review-fixes': {}, 'plan-ready': ticked('pending') }, { tie: true });
  assert.equal(await phaseOf(w), 'polish-done');
});

for (const [form, save] of Object.entries(SAVED_AS)) {
  test(`a plan, each signal and the notes read right when saved as ${form}`, async (t) => {
    const w = await world(t, { fake: true });
    w.write(PLAN.spec_file, save('# 问候\n内容\n'));
    const tasks = [
      { id: 'T1', desc: '第一', status: 'done', mine: 1 },
      { id: 'T2', description: '第二', depends_on: ['T1'] },
    ];
    const files = { 'plan-ready': { ...PLAN, tasks, extra: 'kept' } };
    handWrite(w, files, { save });
    expect(await w.handoff('next'), 0, /内容.*Task T2: 第二/s);
    await steps(w, ['task', 'T2']);
    assert.deepEqual([signalOf(w, 'plan-ready').extra, signalOf(w, 'plan-ready').tasks[0].mine], ['kept', 1]);
    setAge(w.path('handoff/plan-ready.json'), 500);

    w.write('src/greet.js', 'x');
    const notes = '# 审查\n\n## P0 - 阻塞\n无\n\n## P1（应该修复）\n1. 缺少测试\n2、**命名**不清\n';
    handWrite(
      w,
      { 'build-done': {}, 'polish-done': {}, 'review-notes.md': notes, 'review-fixes': { has_p0: false } },
      { save },
    );
    expect(await w.handoff('next'), 0, /P1-1: 缺少测试\nP1-2: \*\*命名\*\*不清\n/);
    await steps(w, ['fixed', 'P1-1', '--note', '好']);
    assert.equal(phaseByExistence(w), 'review-fixes');
    w.write('handoff/review-notes.md', save(`${w.read('handoff/review-notes.md')}\n### Fix Applied (P1-2)\n改名\n`));
    await steps(w, 'polished');
    assert.deepEqual(
      signalOf(w, 'polish-done').fixes_applied.map((fix) => fix.id),
      ['P1-1', 'P1-2'],
    );

    w.write('handoff/review-passed.json', save('{\n}\n'));
    await steps(w, 'commit');
    assert.deepEqual(committedFiles(w), ['specs/greeting.md', 'src/greet.js']);
    w.write('handoff/committed.json', save('{\n"commit_hash": "abc"}'));
    assert.equal(await phaseOf(w), 'done');
    await steps(w, ['plan', '--file', w.draft(save(JSON.stringify({ ...PLAN, feature: '二' }, null, 2)))]);
  });
}

test('a signal of ours that is edited into a new plan counts as hand-written, and inherits nothing', async (t) => {
  const w = await world(t, { fake: true });
  await reachPass(w);
  await steps(w, 'commit');
  setAge(w.path('handoff/committed.json'), 60);
  w.write('handoff/plan-ready.json', {
    ...signalOf(w, 'plan-ready'),
    feature: 'Next',
    task_count: 1,
    tasks: [{ id: 1 }],
  });
  w.write('next.js', 'x');
  await steps(w, ['task', '1'], 'built');
  assert.deepEqual([phaseByExistence(w), signalOf(w, 'build-done').files_changed], ['build-done', ['next.js']]);
});

test('notes written into the folder for this review are used without --file', async (t) => {
  const w = await world(t, { fake: true });
  await plan(w);
  await build(w);
  w.write('handoff/review-notes.md', '## P0\n- wrong\n');
  expect(await w.handoff('review', 'pass'), 1, /P0 or P1/);
  expect(await w.handoff('review', 'fixes'), 0, /P0-1/);
});

test('without notes, the findings come from a hand-written fixes list', async (t) => {
  const w = await world(t, { fake: true });
  handWrite(w, {
    'review-fixes': { fixes: ['P2: terse', { priority: 'p0', issue: 'wrong', file: 'a.js' }, 'unranked'] },
  });
  expect(await w.handoff('next'), 0, /P0-1: wrong \(a\.js\)\nP1-1: unranked\nP2-1: terse/);
});
