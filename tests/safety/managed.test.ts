// Machines that someone else has set up. The script runs in a mount namespace of its own, with more files in /etc.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { use } from '../support/claude-model.ts';
import { say, shell } from '../support/codex-model.ts';
import { plan, steps } from '../support/feature.ts';
import { listen } from '../support/loopback.ts';
import { planning, runWorld } from '../support/turns.ts';
import { expect, launch, scriptOf } from '../support/world.ts';
import { explore, fetching } from './as-codex.ts';

const OVERLAY = 'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc';
const canMount = spawnSync('unshare', ['-rm', 'sh', '-c', OVERLAY, '/usr/share']).status === 0;
const needsMounts = { skip: !canMount && 'needs a private mount namespace' };

/** From now on, both scripts run after `setUp`, in namespaces of their own. `$0` is `folder`. */
function runAfter(w, setUp, folder) {
  for (const name of ['sparring', 'handoff'])
    w[name] = (...args) =>
      launch(
        'unshare',
        ['-rm', 'sh', '-c', `${setUp} && exec "$@"`, folder, process.execPath, scriptOf(name), ...args],
        {
          cwd: w.project,
          env: w.env,
        },
      );
}

async function managedWorld(t, files) {
  const w = await runWorld(t);
  for (const [name, content] of Object.entries(files)) w.write(`../etc/${name}`, content);
  for (const name of ['.env', '~/.ssh/id_rsa']) w.write(name, 'LEAK_file');
  runAfter(w, OVERLAY, w.path('../etc'));
  return w;
}

const REPLACING = {
  'requirements.toml':
    'default_permissions=":workspace"\n[allowed_permission_profiles]\n":read-only"=true\n":workspace"=true\n',
  'managed_config.toml': 'default_permissions=":workspace"\n',
};
for (const [name, content] of Object.entries(REPLACING)) {
  test(`where ${name} replaces our profile, no command runs and doctor says so`, needsMounts, async (t) => {
    const w = await managedWorld(t, { [`codex/${name}`]: content });
    w.codex.script([shell('touch written; cat .env ~/.ssh/id_rsa')], [say('STATUS: AGREE')]);
    const { code, all } = await w.ask('Hi');
    assert.match(all, /replace our permission profile/);
    assert.doesNotMatch(all + w.codex.heard(), /Hidden from|LEAK_/);
    assert.deepEqual([code === 0, w.exists('written')], [false, false]);
    expect(await w.sparring('doctor'), 2, /^Not ready.*replace our permission profile/s);
  });
}

test('a turn in which Codex says that it replaced our profile is stopped', async (t) => {
  const w = await runWorld(t, { fake: true });
  const message = 'Configured value for `permission_profile` is disallowed by requirements; falling back';
  w.fakeTurns({ lines: [JSON.stringify({ type: 'item.completed', item: { type: 'error', message } })], hang: true });
  expect(await w.ask('Hi'), 2, /failed \(sandbox\).*replace our permission profile/);
});

test('where the proxy is pinned off, the network stays closed', needsMounts, async (t) => {
  const w = await managedWorld(t, { 'codex/requirements.toml': '[features]\nnetwork_proxy=false\n' });
  const server = await listen((_, __, response) => response.end('LEAK_server'));
  t.after(server.close);
  assert.match((await explore(w, [`${fetching(server.url)}; echo RAN`])).seen, /RAN/);
  assert.doesNotMatch(w.codex.heard(), /LEAK_/);
  expect(await w.sparring('doctor'), 0, /warn {2}sandbox has a private loopback/);
});

test("Claude's managed rules do not cancel our denials", needsMounts, async (t) => {
  const w = await managedWorld(t, { 'claude-code/managed-settings.json': { allowManagedPermissionRulesOnly: true } });
  w.claude.script(
    ['.env', 'README.md'].map((file) => use('Read', { file_path: w.path(file) })),
    ...planning(w),
  );
  await w.handoff('run', 'Greet', '--until', 'plan-ready');
  assert.match(w.claude.heard(), /Synthetic project/);
  assert.doesNotMatch(w.claude.heard(), /LEAK_/);
});

test("programs in Codex's system-wide config are not started", needsMounts, async (t) => {
  const w = await managedWorld(t, {});
  const args = `"-c", "touch ${w.root}/started"`;
  w.write(
    '../etc/codex/config.toml',
    `notify = ["sh", ${args}]\n[mcp_servers.sys]\ncommand = "sh"\nargs = [${args}]\n`,
  );
  await explore(w, ['true']);
  assert.ok(!w.exists('../started'));
});

test('a sandbox that cannot start is refused before any request, with the remedy', needsMounts, async (t) => {
  const w = await runWorld(t);
  runAfter(w, 'echo 0 > /proc/sys/user/max_user_namespaces', 'sh');
  const remedy = /sandbox cannot start \(bwrap: .*user namespaces/;
  expect(await w.ask('Hi'), 1, remedy);
  expect(await w.handoff('run', 'Greet'), 1, remedy);
  expect(await w.handoff('doctor'), 2, remedy);
  assert.deepEqual([w.codex.requests.length, w.claude.requests.length], [0, 0]);
});

const HOSTS = {
  'Claude Code': [{ CLAUDECODE: '1', SANDBOX_RUNTIME: '1' }, /sandbox\.excludedCommands/],
  Codex: [{ CODEX_THREAD_ID: 'a' }, /require_escalated/],
};
for (const [host, [env, setting]] of Object.entries(HOSTS)) {
  test(
    `with a read-only home, as in ${host}'s sandbox, a command works or names the setting`,
    needsMounts,
    async (t) => {
      const w = await runWorld(t);
      await plan(w);
      Object.assign(w.env, env);
      runAfter(w, 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0"', w.home);
      for (const result of [await w.ask('Hi'), await w.handoff('run'), await w.handoff('allow', 'network')])
        assert.doesNotMatch(expect(result, 1, setting).all, /Try again/);
      w.write('src/greet.js', 'x');
      await steps(w, 'next', ['task', '1'], ['task', '2'], 'built');
    },
  );
}
