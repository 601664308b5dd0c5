import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { structured } from '../support/claude-model.ts';
import { hang } from '../support/codex-model.ts';
import { PLAN } from '../support/feature.ts';
import { BUILD, planning, runWorld, verdict } from '../support/turns.ts';
import { scriptOf, until } from '../support/world.ts';

const skip = spawnSync('tmux', ['-V']).status !== 0 && 'needs tmux';

test('in tmux, a person follows a run, answers, interrupts and revises, and reads each message once', {
  skip,
}, async (t) => {
  const w = await runWorld(t);
  const env = { ...w.env, LANG: 'C.UTF-8' };
  const tmux = (...args) =>
    execFileSync('tmux', ['-S', w.path('../tmux'), ...args], { cwd: w.project, env, encoding: 'utf8' });
  tmux('new-session', '-d', '-x', '200', '-y', '60', 'env', 'PS1=ready> ', 'sh');
  t.after(() => tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p', '-J').trimEnd();
  const type = (words) => tmux('send-keys', `clear; node "${scriptOf('handoff')}" ${words}`, 'Enter');
  async function see(pattern) {
    await until(() => pattern.test(screen()) && screen().endsWith('ready>')).catch(() =>
      assert.fail(`no ${pattern} in:\n${screen()}`),
    );
    const rows = screen()
      .split('\n')
      .map((row) => row.trim())
      .filter(Boolean);
    assert.deepEqual(rows, [...new Set(rows)]);
    assert.doesNotMatch(screen(), /the user/i);
  }

  type('');
  await see(/Or from here: .* run "what to build"/);
  w.write('id_rsa', 'dummy');
  w.commitAll();
  type('run Greet');
  await see(/If you agree, run/);
  w.remove('id_rsa');
  w.commitAll();

  w.claude.script(
    [structured({ question: 'In which language?' })],
    ...planning(w),
    [structured(PLAN)],
    verdict('pass'),
  );
  type('run Greet');
  await see(/In which language\?.*--answer "your answer"/s);
  w.codex.script([hang], ...BUILD);
  type('run --answer Welsh');
  await until(() => /Build · \d+s/.test(screen()) && w.codex.requests.length > 0);
  tmux('send-keys', 'C-c');
  await see(/\(cancelled\).*Next \(phase plan-ready\)/s);
  type('status');
  await see(/▶ Build.*So far: .* tokens.*\(cancelled\)/s);
  type('run --revise Louder');
  await see(/Revised "Greeting".*The feature is committed/s);
  assert.equal(screen().split('feat: greeting').length, 2);
});
