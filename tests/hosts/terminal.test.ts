import assert from 'node:assert/strict';
import { test } from 'node:test';
import { build, plan, reject, steps } from '../support/feature.ts';
import { expect, launch, scriptOf, world } from '../support/world.ts';

const linuxOnly = { skip: process.platform !== 'linux' && "needs util-linux's script" };

/** Runs a script on a pseudo-terminal. */
function onTerminal(w, name, args, env = {}) {
  const command = `"${process.execPath}" "${scriptOf(name)}" ${args}`;
  return launch('script', ['-qec', command, '/dev/null'], { cwd: w.project, env: { ...w.env, ...env } });
}

test('on a terminal, status is a progress view in colour, unless NO_COLOR is set', linuxOnly, async (t) => {
  const w = await world(t, { fake: true });
  await plan(w);
  const view = /✓ Spec {2}✓ Plan {2}▶ Build.*Tasks: 0 of 2 done/s;
  assert.ok(expect(await onTerminal(w, 'handoff', ''), 0, view).stdout.includes('\x1b[1m'));
  assert.ok(!expect(await onTerminal(w, 'handoff', '', { NO_COLOR: '1' }), 0, view).stdout.includes('\x1b'));
});

test('status has a message before any plan, and no tick on a review that failed', linuxOnly, async (t) => {
  const w = await world(t, { fake: true });
  assert.match(JSON.parse((await steps(w, 'status')).stdout).message, /No feature/);
  await plan(w);
  await build(w);
  await reject(w, '- [P1] wrong');
  expect(await onTerminal(w, 'handoff', '', { NO_COLOR: '1' }), 0, /✓ Build {2}✗ Review {2}▶ Polish/);
});

for (const flags of ['', '--detach']) {
  test(`on a terminal, ask ${flags} shows what Codex is doing and for how long`, linuxOnly, async (t) => {
    const w = await world(t, { fake: true });
    w.fakeTurns({ beats: 3 });
    expect(
      await onTerminal(w, 'sparring', `ask --topic T --message-file README.md ${flags}`),
      0,
      /Round 1 · \d+s · ls.*STATUS: CONTINUE/s,
    );
  });
}
