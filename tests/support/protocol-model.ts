// Plays random commands, legal and not, against the built script and a simple model of the protocol.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { PLAN, phaseByExistence } from './feature.ts';
import { contentsOf, expect } from './world.ts';

const IDLE = { phase: 'init', done: 0, isOpen: false };
const isIdle = ({ phase }) => phase === 'init' || phase === 'done';
const only = (phases, change) => (state) => phases.includes(state.phase) && change(state);

/** Each move has its arguments, and a rule that gives the change of state, or false if the move is illegal. */
const MOVES = {
  plan: [
    (w) => ['plan', '--file', w.draft(PLAN)],
    (state) => ({ phase: 'plan-ready', done: isIdle(state) ? 0 : state.done }),
  ],
  first: [() => ['task', '1'], only(['plan-ready'], ({ done }) => ({ done: Math.max(done, 1) }))],
  second: [() => ['task', '2'], only(['plan-ready'], ({ done }) => done > 0 && { done: 2 })],
  built: [
    (_, text) => ['built', '--notes', text],
    only(['plan-ready'], ({ done }) => done === 2 && { phase: 'build-done' }),
  ],
  object: [
    (w, text) => ['object', '--file', w.draft(text)],
    only(['plan-ready', 'review-fixes'], () => ({ phase: 'spec-issue' })),
  ],
  reject: [
    (w, text) => ['review', 'fixes', '--file', w.draft(`- P1-1: ${text}`)],
    only(['build-done', 'polish-done'], () => ({ phase: 'review-fixes', isOpen: true })),
  ],
  fixed: [(_, text) => ['fixed', 'P1-1', '--note', text], only(['review-fixes'], () => ({ isOpen: false }))],
  polished: [() => ['polished'], only(['review-fixes'], ({ isOpen }) => !isOpen && { phase: 'polish-done' })],
  pass: [() => ['review', 'pass'], only(['build-done', 'polish-done'], () => ({ phase: 'review-passed' }))],
  commit: [() => ['commit'], only(['review-passed'], () => ({ phase: 'done' }))],
  reset: [() => ['reset'], () => IDLE],
};

const FORWARD = ['commit', 'fixed', 'polished', 'polished', 'reject', 'pass', 'built', 'second', 'first'];

async function observe(w) {
  const { phase, tasks, findings, problems } = expect(await w.handoff('--json'), 0).json;
  assert.deepEqual(problems, []);
  return { phase, done: tasks.completed, isOpen: phase === 'review-fixes' && findings.unanswered > 0 };
}

const visible = (state) => ({ ...state, isOpen: state.phase === 'review-fixes' && state.isOpen });

/** Kills a command at a random moment, or right after a random one of its writes, which is where it hurts. */
async function killSoon(w, running, random) {
  let writes = random.below(14);
  const kill = () => running.child.kill('SIGKILL');
  const watcher = fs.watch(w.path('handoff'), () => writes-- === 0 && kill());
  if (random.next() < 0.3) sleep(30 + random.below(120)).then(kill);
  const { code } = await running;
  watcher.close();
  return code === null;
}

/** Plays until `isEnough({ moves, kills })`. */
export async function playProtocol(w, random, isEnough, killRate) {
  w.write(PLAN.spec_file, '# Spec\n');
  await w.handoff('init');
  const tally = { moves: 0, kills: 0, refusals: 0, commits: 0 };
  const recorded = [];
  let state = IDLE;
  while (!isEnough(tally)) {
    const legal = FORWARD.filter((each) => MOVES[each][1](state));
    const name = random.next() < 0.7 ? (random.pick(legal) ?? 'plan') : random.pick(Object.keys(MOVES));
    const text = `text${++tally.moves}x`;
    const args = MOVES[name][0](w, text);
    const change = MOVES[name][1](state);
    const after = { ...state, ...change };
    if (state.phase === 'plan-ready') w.write('src/greet.js', text);

    const before = contentsOf(w.project);
    const running = w.handoff(...args);
    const wasKilled = random.next() < killRate && (await killSoon(w, running, random));
    let happened = Boolean(change);
    if (wasKilled) {
      tally.kills++;
      const isWhole = async () =>
        [state, after].map((each) => JSON.stringify(visible(each))).includes(JSON.stringify(await observe(w)));
      assert.ok(await isWhole(), `${name} was left half done`);
      expect(await w.handoff('cancel'), 0);
      assert.deepEqual(w.processes(), []);
      const now = JSON.stringify(await observe(w));
      happened &&= now !== JSON.stringify(visible(state));
    } else {
      expect(await running, change ? 0 : 1);
      if (!change) assert.deepEqual(contentsOf(w.project), before, `the refused ${name} changed something`);
      if (!change) tally.refusals++;
    }
    if (happened) state = after;
    if (happened && name === 'commit') tally.commits++;
    if (happened && ['built', 'object', 'reject', 'fixed'].includes(name)) recorded.push(text);

    assert.deepEqual(await observe(w), visible(state), `after ${name}`);
    if (state.phase !== 'spec-issue') assert.equal(phaseByExistence(w), state.phase);
    assert.equal(Number(w.git('rev-list', '--count', 'HEAD')), tally.commits + 1);
  }
  const kept = Object.values(contentsOf(w.path('handoff'), /\.tmp-|^\./)).join();
  assert.deepEqual(
    recorded.filter((text) => !kept.includes(text)),
    [],
  );
  return tally;
}
