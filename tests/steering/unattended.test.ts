import assert from 'node:assert/strict';
import { test } from 'node:test';
import { usageLimit } from '../support/codex-model.ts';
import { plan, steps } from '../support/feature.ts';
import { BUILD, goOn, planning, runWorld, verdict } from '../support/turns.ts';
import { expect, launch, scriptOf, until, world } from '../support/world.ts';
import { statusOf } from './support.ts';

const untilWaiting = (w) => until(async () => /^Waiting/.test((await statusOf(w)).run?.doing));

test('--wait-for-quota goes on by the clock, which a suspended laptop moves at once', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  const clock = w.write(
    '../clock.cjs',
    `const { now } = Date, woken = ${JSON.stringify(w.path('../woken'))};
     Date.now = () => now() + (require('fs').existsSync(woken) ? 2 * 3600_000 : 0);`,
  );
  w.codex.script([usageLimit()], ...BUILD);
  const args = ['--require', clock, scriptOf('handoff'), 'run', '--wait-for-quota', '--until', 'build-done'];
  const run = launch(process.execPath, args, { cwd: w.project, env: w.env });
  await untilWaiting(w);
  const { running, run: facts } = await statusOf(w);
  assert.deepEqual([running, w.codex.requests.length], [true, 1]);
  assert.ok(Math.abs(Date.parse(facts.resets_at) - Date.now() - 3600_000) < 120_000);
  w.write('../woken', '');
  expect(await run, 0, /Stopped at build-done/);
});

test('a wait for quota can be cancelled or killed, and status says when the run can go on', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  w.codex.fallback = [usageLimit()];
  const assertStopped = async (reason) => {
    const { run } = await statusOf(w);
    assert.deepEqual([run.stopped, Date.parse(run.resets_at) > Date.now()], [reason, true]);
  };
  expect(await w.handoff('run'), 2, /\(quota\)/);
  await assertStopped('failed');

  const cancelled = w.handoff('run', '--wait-for-quota');
  await untilWaiting(w);
  await steps(w, 'cancel');
  expect(await cancelled, 2, /cancelled.*run --wait-for-quota/s);

  const doomed = w.handoff('run', '--wait-for-quota');
  await untilWaiting(w);
  doomed.child.kill('SIGKILL');
  await doomed;
  await assertStopped('killed');
  w.codex.script(...BUILD);
  await steps(w, ['run', '--until', 'build-done']);
});

test('--max-tokens stops between turns, and status has the reason, the tokens and the cost', async (t) => {
  const w = await runWorld(t);
  w.claude.script(...planning(w), verdict('pass'));
  w.codex.script(...BUILD);
  const stopped = expect(await w.handoff('run', 'Greet', '--max-tokens', '2000'), 2, /Stopped after 2,200 tokens/);
  const { run, tokens, cost_usd } = await statusOf(w);
  assert.deepEqual([run.stopped, tokens, cost_usd > 0, w.codex.requests.length], ['cap', 2200, true, 0]);
  expect(await goOn(w, stopped), 0, /is committed/);
});

test("defaults are the user's own: the command line goes first, then the repository's, then the global ones", async (t) => {
  const w = await runWorld(t);
  await plan(w);
  const command = async (...more) =>
    (await steps(w, ['--routine', 'run', '--dry-run', '--json', ...more])).json.command.join(' ');
  expect(await w.handoff('--routine', 'defaults', '--max-reviews', '9'), 1, /needs the user's approval/);
  expect(await w.handoff('defaults', '--codex-bin', '/bin/sh'), 1, /Unknown option/);
  expect(await w.handoff('defaults', '--max-reviews', '0'), 1, /whole number/);
  await steps(w, ['defaults', '--global', '--codex-model', 'everywhere', '--codex-effort', 'low']);
  await steps(w, ['defaults', '--codex-model', 'here'], ['defaults', '--wait-for-quota']);
  expect(await w.handoff('defaults'), 0, /--codex-model here --wait-for-quota\n.*--codex-model everywhere/);
  assert.match(await command(), /effort="low".*-m here/);
  assert.match(await command('--codex-model', 'typed'), /-m typed/);

  w.git('clone', '-q', '.', '../clone');
  w.git('worktree', 'add', '-q', '../linked');
  const savedIn = async (folder) => (await w.handoff('defaults', '--json', { cwd: w.path(folder) })).json.repository;
  assert.deepEqual([await savedIn('../clone'), (await savedIn('../linked'))['codex-model']], [{}, 'here']);
  await steps(w, ['defaults', '--clear']);
  assert.match(await command(), /-m everywhere/);
  await steps(w, ['defaults', '--clear', '--global']);
  assert.doesNotMatch(await command(), / -m /);
});

test('sparring has defaults too, which never change a discussion that has begun', async (t) => {
  const w = await world(t, { fake: true });
  expect(await w.sparring('defaults', '--model', 'saved'), 0);
  expect(await w.sparring('start', '--topic', 'A'), 0, /Model: saved/);
  expect(await w.sparring('start', '--topic', 'B', '--log', w.log, '--model', 'typed'), 0);
  expect(await w.sparring('ask', '--log', w.log, '--message-file', w.draft('Hi'), '--dry-run'), 0, /-m typed/);
  expect(await w.sparring('--routine', 'defaults'), 1);
});

test("--wait-for-quota also sleeps through a Claude subscription's limit", async (t) => {
  const w = await runWorld(t);
  delete w.env.ANTHROPIC_API_KEY;
  const login = {
    accessToken: 'dummy',
    expiresAt: Date.now() + 8.64e7,
    scopes: ['user:inference'],
    subscriptionType: 'max',
  };
  w.write('~/.claude/.credentials.json', { claudeAiOauth: login });
  const limited = () => ({
    status: 429,
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': String(Math.floor(Date.now() / 1000) + 6),
    },
  });
  w.claude.script(limited, ...planning(w));
  expect(
    await w.handoff('run', 'Greet', '--wait-for-quota', '--until', 'plan-ready'),
    0,
    /Waiting for the usage limit/,
  );
});
