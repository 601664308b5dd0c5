import assert from 'node:assert/strict';
import { test } from 'node:test';
import { flawOf, nextTask } from '../../lib/handoff/protocol/tasks.ts';
import { seeded } from '../support/random.ts';

const todo = (id, ...needs) => ({ id, desc: '', files: [], status: 'pending', depends_on: needs });
const done = (id, ...needs) => ({ ...todo(id, ...needs), status: 'completed' });

const NEXT = [
  ['there are no tasks', [], undefined],
  ['all are done', [done(1), done(2, 1)], undefined],
  ['the order of the list decides, not the ids', [todo(2), todo(1)], 2],
  ['the first is done', [done(1), todo(2, 1)], 2],
  ['the first waits for a later one', [todo(1, 2), todo(2)], 2],
  ['one of two dependencies is open', [todo(3, 1, 2), done(1), todo(2)], 2],
  ['a dependency names a number as text', [todo('a', ' 1'), todo(1)], 1],
  ['the id is 0', [todo(1, 0), todo(0)], 0],
  ['each waits for the other', [todo(1, 2), todo(2, 1)], undefined],
];
for (const [when, tasks, id] of NEXT)
  test(`the next task is ${id ?? 'none'} when ${when}`, () => assert.equal(nextTask(tasks)?.id, id));

const SOUND = {
  'no tasks': [],
  'a diamond': [todo(4, 2, 3), todo(2, 1), todo(3, 1), todo(1)],
  'a dependency given twice': [todo(1), todo(2, 1, '1')],
  'a chain too long for recursion': Array.from({ length: 20_000 }, (_, id) => (id ? todo(id, id - 1) : todo(id))),
};
for (const [name, tasks] of Object.entries(SOUND))
  test(`a plan with ${name} has no flaw`, () => assert.equal(flawOf(tasks), undefined));

const FLAWED = [
  ['one id as a number and as text', [todo(1), todo('1')], /two tasks have the id 1$/],
  ['an unknown dependency', [todo(1), todo(2, 9)], /task 2 depends on 9, an unknown id/],
  ['a task that needs itself', [todo(1, 1)], /cycle.* tasks 1$/],
  ['a cycle with a task behind it', [todo(1), todo(2, 3), todo(3, 2), todo(4, 3)], /cycle.* tasks 2, 3, 4$/],
];
for (const [name, tasks, flaw] of FLAWED)
  test(`a plan with ${name} is refused`, () => assert.match(flawOf(tasks), flaw));

test('a plan has no flaw exactly when taking the next task each time finishes it', () => {
  const outcomes = new Set();
  for (let seed = 0; seed < 500; seed++) {
    const random = seeded(seed);
    const needs = () => Array.from({ length: random.below(3) }, () => random.below(5));
    const tasks = Array.from({ length: 5 }, (_, id) => todo(id, ...needs()));
    const isSound = flawOf(tasks) === undefined;
    for (let task = nextTask(tasks); task; task = nextTask(tasks)) task.status = 'completed';
    const isFinished = tasks.every((task) => task.status === 'completed');
    assert.equal(isFinished, isSound, `seed ${seed}`);
    outcomes.add(isSound);
  }
  assert.equal(outcomes.size, 2, 'the seeds must give both sound and flawed plans');
});
