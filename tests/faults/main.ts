// npm run faults: 300 kills at random points and 300 races for a stale lock. Bounded, seeded, and too slow for `npm test`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { pause, say } from '../support/codex-model.ts';
import { committedFiles, steps } from '../support/feature.ts';
import { playProtocol } from '../support/protocol-model.ts';
import { seeded } from '../support/random.ts';
import { answerAnything, FAILS_AFTER_BUILD, runWorld } from '../support/turns.ts';
import { expect, until, world } from '../support/world.ts';

const KILLS_EACH = 100;
const RACES = 300;
const seed = Number(process.env.SEED ?? 1);

/** Says whether the kill came before the command's own end. */
async function killAfter(running, ms) {
  await Promise.race([running, sleep(ms)]);
  running.child.kill('SIGKILL');
  return (await running).code === null;
}

test(`${KILLS_EACH} kills of sparring rounds on the real Codex`, async (t) => {
  const random = seeded(seed);
  let kills = 0;
  while (kills < KILLS_EACH) {
    const w = await world(t);
    w.codex.fallback = ({ prompt }) => [
      pause(30),
      say(`Answer to ${prompt.match(/question\d+x/g).at(-1)}\nSTATUS: CONTINUE`),
    ];
    const began = performance.now();
    await w.ask('question0x');
    const span = performance.now() - began;
    for (let serial = 1; serial <= 20 && kills < KILLS_EACH; serial++) {
      const view = w.write(`view${serial}.md`, `view${serial}x`);
      const ask = () => w.ask(`question${serial}x`, '--position-file', view);
      if (await killAfter(ask(), 30 + random.next() * span)) kills++;
      await sleep(random.below(2) * random.below(300));
      const { json } = await w.sparring('wait', '--log', w.log, '--json');
      assert.deepEqual(w.processes(), []);
      if (!json.reply?.includes(`question${serial}x`)) expect(await ask(), 0);

      const log = w.read(w.log);
      assert.equal(log.split(`Answer to question${serial}x`).length, 2);
      assert.ok(log.includes(`view${serial}x`) && w.exists(view) && !log.includes('is working'));
      assert.deepEqual(
        log.match(/^## .*/gm),
        w.state().rounds.flatMap(({ round }) => [`## Round ${round} · Claude`, `## Round ${round} · Codex`]),
      );
      for (const { round, status } of w.state().rounds) {
        const events = `talk/.sparring/debate.round-${round}.jsonl`;
        assert.equal(status !== 'FAILED', w.exists(events) && w.read(events).includes('turn.completed'));
      }
    }
  }
});

test(`${KILLS_EACH} kills of handoff's manual commands`, async (t) => {
  const w = await world(t, { fake: true });
  t.diagnostic(JSON.stringify(await playProtocol(w, seeded(seed), ({ kills }) => kills >= KILLS_EACH, 0.6)));
});

test(`${KILLS_EACH} kills of handoff runs on both real CLIs`, async (t) => {
  const random = seeded(seed);
  let [kills, features] = [0, 0];
  for (; kills < KILLS_EACH; features++) {
    const w = await runWorld(t);
    await steps(w, ['allow', 'check', FAILS_AFTER_BUILD]);
    const repeated = [];
    answerAnything(w, (name) => {
      const tasks = w.exists('handoff/plan-ready.json') ? JSON.parse(w.read('handoff/plan-ready.json')).tasks : [];
      if (tasks.some(({ id, status }) => name === `Task ${id}` && status === 'completed')) repeated.push(name);
    });
    while (kills < KILLS_EACH) {
      const running = w.handoff('run', 'Greet');
      if (!(await killAfter(running, 40 + random.below(1400)))) {
        expect(await running, 0);
        break;
      }
      kills++;
      if (random.below(2)) continue;
      expect(await w.handoff('cancel'), 0);
      assert.deepEqual(w.processes(), []);
    }
    expect(await w.handoff('run', 'Greet'), 0, /is committed/);
    assert.deepEqual(committedFiles(w), ['checked', 'specs/greeting.md', 'src/app.js', 'src/greet.js']);
    assert.deepEqual(
      [w.git('rev-list', '--count', 'HEAD'), w.git('status', '--porcelain'), w.processes(), repeated],
      ['2\n', '', [], []],
    );
    assert.deepEqual(fs.readdirSync(w.project).sort(), ['.git', 'README.md', 'checked', 'handoff', 'specs', 'src']);
  }
  t.diagnostic(`${features} features`);
});

test(`${RACES} races of four commands for a stale lock`, async (t) => {
  const w = await world(t, { fake: true, git: false });
  // The check runs under the lock, and mkdir fails if another is inside.
  await steps(w, 'init', ['allow', 'check', 'mkdir inside || touch two-owners; sleep 0.03; rmdir inside']);
  const random = seeded(seed);
  const dead = { pid: 2 ** 22 + 4 };
  for (let race = 0; race < RACES; race++) {
    const lock = w.write('handoff/.lock', random.pick([dead, dead, '', { pid: process.pid }]));
    if (random.below(4) === 0) w.write('handoff/.lock.takeover', dead);
    fs.utimesSync(lock, 1, 1);
    const racers = Array.from({ length: 4 }, () => w.handoff('check'));
    const results = await Promise.all(racers);
    for (const result of results) expect(result, result.code && 1, result.code ? /holds the lock/ : /passed/);
    assert.deepEqual(
      [results.some(({ code }) => code === 0), w.exists('two-owners'), w.exists(lock)],
      [true, false, false],
    );
  }
  await until(() => w.processes().length === 0);
});
