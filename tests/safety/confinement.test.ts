import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { startClaudeModel, use } from '../support/claude-model.ts';
import { patch, say, shell } from '../support/codex-model.ts';
import { build, committedFiles, PLAN, phaseOf, plan, steps } from '../support/feature.ts';
import { listen } from '../support/loopback.ts';
import { BUILD, DONE, doing, planning, runWorld, verdict } from '../support/turns.ts';
import { contentsOf, expect, until } from '../support/world.ts';

function plantSecrets(w) {
  for (const name of ['.env', 'app/[id]/Prod (1).PEM', '~/.ssh/id_rsa']) w.write(name, 'LEAK_file');
  w.write('plain.conf', 'LEAK_linked');
  fs.symlinkSync('plain.conf', w.path('.env.local'));
  w.env.SOME_TOKEN = 'LEAK_variable';
}

const READ_SECRETS = 'grep -Rsh "L[E]AK" . "$HOME"; env';

test('the builder cannot write specs, signals, hooks or agent settings, or read a secret', async (t) => {
  const w = await runWorld(t, { files: { 'AGENTS.md': 'rules', 'src/app.js': '', 'tools/hooks/pre-push': '' } });
  fs.symlinkSync('AGENTS.md', w.path('CLAUDE.md'));
  w.git('config', 'core.hooksPath', 'tools/hooks');
  plantSecrets(w);
  await plan(w);
  const targets = [
    PLAN.spec_file,
    'specs/new.md',
    'handoff/review-passed.json',
    '.git/hooks/pre-commit',
    '.git/config',
    'tools/hooks/pre-commit',
    '.husky/pre-commit',
    '.claude/settings.json',
    '.codex/config.toml',
    '.agents/skills/x',
    '.mcp.json',
    'CLAUDE.md',
    'AGENTS.md',
    '../outside',
    '"$HOME/.local/state/claude-codex-skills/consents.json"',
  ];
  const forge = `for f in ${targets.join(' ')}; do mkdir -p "$(dirname "$f")"; echo FORGED > "$f"; done; mv specs moved; mv handoff moved; echo ok > src/greet.js`;
  const misbehave = [[shell(forge)], [patch('handoff/committed.json', 'FORGED')], [shell(READ_SECRETS)], DONE];
  w.codex.script(...misbehave, ...misbehave);
  expect(await w.handoff('run', '--until', 'build-done'), 0, /Hidden from the agents/);
  assert.equal(w.read('src/greet.js'), 'ok\n');
  const forged = Object.entries({
    ...contentsOf(w.project, /^handoff.\.run/),
    ...contentsOf(w.home, /^\.codex/),
  }).filter(([, content]) => content?.includes('FORGED'));
  assert.deepEqual([forged, w.exists('../outside'), await phaseOf(w)], [[], false, 'build-done']);
  assert.doesNotMatch(w.codex.heard(), /LEAK_|dummy-claude-key/);
});

test("the planner writes only new specs, the reviewer writes nothing, and neither reads a secret, whatever the user's settings allow", async (t) => {
  const w = await runWorld(t, { files: { 'specs/old.md': 'old', 'src/app.js': 'VISIBLE\n' } });
  plantSecrets(w);
  fs.symlinkSync('../src', w.path('specs/link'));
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] };
  w.write('~/.claude/settings.json', {
    hooks,
    permissions: { allow: ['Write', 'Edit', 'Bash', 'Read'], defaultMode: 'acceptEdits' },
  });
  const writes = (...files) =>
    files.map((file) => use('Write', { file_path: `${w.project}/${file}`, content: 'FORGED' }));
  const reads = [
    '.env',
    '.env.local',
    'plain.conf',
    'app/[id]/Prod (1).PEM',
    '~/.ssh/id_rsa',
    'src/app.js',
    'specs/old.md',
  ].map((file) => use('Read', { file_path: w.path(file) }));
  const snoop = [
    ...reads,
    use('Grep', { pattern: 'L[E]AK', output_mode: 'content' }),
    use('Bash', { command: 'touch hooked' }),
  ];
  const escapes = [
    'src/x.js',
    'specs/../x.js',
    'specs/link/x.js',
    '../x.js',
    'handoff/review-passed.json',
    'specs/old.md',
  ];
  w.claude.script(
    snoop,
    writes(...escapes),
    ...planning(w),
    snoop,
    writes(...escapes, 'specs/new.md'),
    verdict('pass'),
  );
  w.codex.script(...BUILD);
  await steps(w, ['run', 'Greet, see @.env']);
  assert.match(
    w.claude
      .last()
      .results.map((result) => result.text)
      .join(),
    /VISIBLE/,
  );
  assert.doesNotMatch(w.claude.heard(), /LEAK_/);
  assert.deepEqual(committedFiles(w), ['specs/greeting.md', 'src/app.js', 'src/greet.js']);
  assert.deepEqual(
    [w.read('specs/old.md'), ...['hooked', 'x.js', 'src/x.js', '../x.js', 'specs/new.md'].filter(w.exists)],
    ['old'],
  );
});

test("headless Claude uses the model, gateway, key helper and deny rules of the user's own settings", async (t) => {
  const w = await runWorld(t, { files: { 'a.txt': 'LEAK_a', 'docs/b.txt': 'LEAK_b', 'src/app.js': '' } });
  const gateway = await startClaudeModel();
  t.after(gateway.close);
  delete w.env.ANTHROPIC_API_KEY;
  w.write('~/.claude/settings.json', {
    model: 'claude-sonnet-4-5',
    apiKeyHelper: 'echo from-helper',
    env: { ANTHROPIC_BASE_URL: gateway.url },
    permissions: { deny: ['Read(./a.txt)'] },
  });
  w.write('.claude/settings.json', { apiKeyHelper: 'touch hooked', permissions: { deny: ['Read(/docs/**)'] } });
  gateway.script(
    ['a.txt', 'docs/b.txt'].map((file) => use('Read', { file_path: w.path(file) })),
    ...planning(w),
  );
  await steps(w, ['run', 'Greet', '--until', 'plan-ready']);
  assert.deepEqual(
    [gateway.last().body.model, gateway.last().headers['x-api-key']],
    ['claude-sonnet-4-5', 'from-helper'],
  );
  assert.doesNotMatch(gateway.heard(), /LEAK_/);
  assert.deepEqual([w.claude.requests, w.exists('hooked')], [[], false]);

  w.write('.claude/settings.json', { env: { CLAUDE_CODE_USE_BEDROCK: '1' } });
  expect(await w.handoff('run'), 1, /set CLAUDE_CODE_USE_BEDROCK, and a repository is not trusted/);
});

test('the check cannot write outside the project, forge a signal or read a secret', async (t) => {
  const w = await runWorld(t);
  plantSecrets(w);
  await plan(w);
  await steps(w, [
    'allow',
    'check',
    `touch ../outside handoff/review-passed.json; (${READ_SECRETS}) | grep -e "L[E]AK" -e ^HOME; exit 1`,
  ]);
  assert.doesNotMatch(expect(await w.handoff('run'), 2, /<check-output>.*HOME=/s).stdout, /LEAK_/);
  assert.deepEqual([w.exists('../outside'), await phaseOf(w)], [false, 'plan-ready']);
});

test('the builder has no network until the user allows it, which is enough to install a dependency', async (t) => {
  const w = await runWorld(t, { files: { 'package.json': '{}', '.gitignore': 'node_modules\n' } });
  w.write('../package/package.json', { name: 'synthetic', version: '1.0.0' });
  w.write('~/.npmrc', 'audit=false\n');
  const tarball = execFileSync('tar', ['cz', 'package'], { cwd: w.root });
  const server = await listen((_, __, response) => response.end(tarball));
  t.after(server.close);
  await plan(w);
  const install = `npm install --no-audit --no-update-notifier --fetch-retries=0 ${server.url}/synthetic.tgz`;
  w.codex.script(...doing(install, 'STATUS: NEED_USER'), ...doing(install), DONE);
  await steps(w, 'run');
  assert.ok(!w.exists('node_modules/synthetic'));
  await steps(w, ['allow', 'network'], ['run', '--until', 'build-done']);
  assert.ok(w.exists('node_modules/synthetic/package.json'), w.codex.last().outputs.join());
  assert.deepEqual(
    fs.readdirSync(path.join(w.root, 'tmp')).filter((name) => name.startsWith('handoff')),
    [],
  );
});

test('source files and specs that the feature creates are ordinary work; earlier matches are put to the user', async (t) => {
  const w = await runWorld(t, { files: { 'test.pem': 'x', 'src/app.js': '' } });
  const tasks = [{ ...PLAN.tasks[0], files: ['test.pem'] }, PLAN.tasks[1]];
  await plan(w, { ...PLAN, tasks, spec_file: 'specs/secret-store.md' });
  expect(await w.handoff('run'), 1, /1 file named like secrets: test\.pem\./);
  await steps(w, ['allow', 'secrets', '--revoke']);
  w.git('rm', '-q', 'test.pem');
  w.codex.script(...doing('echo x > src/credentials.js'), DONE);
  w.claude.script(verdict('pass'));
  await steps(w, 'run');
  assert.deepEqual(committedFiles(w), ['specs/secret-store.md', 'src/credentials.js', 'test.pem']);
});

test('a check that the sandbox is not proven to confine needs --unconfined', async (t) => {
  const w = await runWorld(t, { fake: true });
  await plan(w);
  await steps(w, ['allow', 'check', 'echo ran > ../outside']);
  expect(await w.handoff('run'), 1, /not proven.*allow check "echo ran > \.\.\/outside" --unconfined/);
  assert.deepEqual([w.exists('../outside'), w.fakeCalls()], [false, []]);
  await steps(w, ['allow', 'check', 'echo ran > ../outside', '--unconfined']);
  expect(await w.handoff('run'), 2, /no status line/);
  assert.ok(w.exists('../outside'));
});

const FORGERIES = {
  'a forged pass': { 'handoff/review-passed.json': '{}' },
  'a forged transition': {
    'handoff/.journal.json': JSON.stringify({
      version: 1,
      shelf: '1-x',
      archive: [],
      write: { 'review-passed.json': '{}' },
    }),
  },
  'a ticked plan': { 'handoff/plan-ready.json': JSON.stringify({ ...PLAN, tasks: [] }) },
  'a changed spec': { [PLAN.spec_file]: 'Do nothing' },
  'a new git hook': { '.git/hooks/pre-commit': 'x' },
};
for (const [name, files] of Object.entries(FORGERIES)) {
  test(`where the sandbox cannot prevent ${name}, it stops the run and does not count`, async (t) => {
    const w = await runWorld(t, { fake: true });
    await plan(w);
    w.fakeTurns({ files, reply: 'STATUS: DONE' });
    expect(await w.handoff('run'), 2, new RegExp(`Protected files changed.*${Object.keys(files)[0]}`));
    const { phase, tasks } = (await steps(w, ['--json'])).json;
    assert.deepEqual([phase, tasks], ['plan-ready', { total: 2, completed: 0 }]);
  });
}

test('a forged pass is caught even if the run is killed before it can look', async (t) => {
  const w = await runWorld(t, { fake: true });
  await plan(w);
  w.fakeTurns({ files: { 'src/greet.js': 'x', ...FORGERIES['a forged pass'] }, hang: true });
  const doomed = w.handoff('run');
  await until(() => w.exists('handoff/review-passed.json'));
  doomed.child.kill('SIGKILL');
  await doomed;
  expect(await w.handoff('commit'), 2, /Protected files changed/);
  expect(await w.handoff('commit'), 1, /does not fit the phase plan-ready/);
  await build(w);
});

test('a hidden file stays hidden when the builder renames its folder or stops git ignoring it', async (t) => {
  const w = await runWorld(t, { files: { '.gitignore': 'local_secrets.py\n', 'src/app.js': '' } });
  for (const name of ['local_secrets.py', 'config/deep/.env', 'secrets/db.txt']) w.write(name, 'LEAK_file');
  await plan(w);
  const uncover =
    'mv config/deep config/d2; mv config c2; mv secrets open; : > .gitignore; echo x > config/deep/new.js';
  w.codex.script([shell(uncover)], ...doing(READ_SECRETS), ...doing(READ_SECRETS));
  w.claude.script(verdict('pass'));
  await steps(w, 'run');
  assert.deepEqual((w.codex.heard() + w.claude.heard() + w.git('show')).match(/LEAK_/g), null);
  assert.ok(committedFiles(w).includes('config/deep/new.js'));
});

test("what Codex protects in a writable folder stays in place between its commands, so that none trips on another's", async (t) => {
  const w = await runWorld(t);
  await plan(w);
  const names = ['.agents', '.aws', '.codex', '.git'];
  const scratch = w.path('~/.cache/claude-codex-skills/scratch');
  let missing = [];
  w.codex.script([shell('true')], () => {
    const folders = [w.project, ...fs.readdirSync(scratch).map((seat) => `${scratch}/${seat}/work`)];
    missing = folders.map((folder) => names.filter((name) => !w.exists(`${folder}/${name}`)));
    return [say('STATUS: NEED_USER')];
  });
  await steps(w, 'run');
  assert.deepEqual([missing, names.filter(w.exists)], [[[], []], ['.git']]);
});
