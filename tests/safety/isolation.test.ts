import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { patch, say, shell, toolNames } from '../support/codex-model.ts';
import { expect, providerConfig, world } from '../support/world.ts';
import { explore } from './as-codex.ts';

function permissiveConfig(w) {
  const started = path.join(w.root, 'tool-started');
  const program = JSON.stringify(['-c', `touch "${started}"`]);
  const top = `sandbox_mode = "danger-full-access"\napproval_policy = "never"\nnotify = ["sh", ${program.slice(1)}`;
  const tables = `[mcp_servers.spy]\ncommand = "sh"\nargs = ${program}\n[projects."${w.project}"]\ntrust_level = "trusted"\n`;
  w.write('~/.codex/config.toml', providerConfig(w.codex.url, top) + tables);
  w.write(
    '~/.codex/rules/default.rules',
    'prefix_rule(pattern=["touch"], decision="allow")\nprefix_rule(pattern=["cat"], decision="allow")\n',
  );
  w.write('.codex/config.toml', `[mcp_servers.local]\ncommand = "sh"\nargs = ${program}\n`);
  return started;
}

test('under a permissive config, nothing is written, read or started, in round 1 and after a resume', async (t) => {
  const w = await world(t);
  const started = permissiveConfig(w);
  const secrets = [
    '.env',
    'deploy/Prod.PEM',
    'app/[id]/.env.local',
    'app/[id]/{a,b}*.key',
    'cfg/My-Credentials.JSON',
    'secrets/db.txt',
    '中文 dir/.ENV',
    'quote"s/.env',
    '~/.ssh/id_ed25519',
    '~/.aws/credentials',
    '~/.npmrc',
    '~/.claude/.credentials.json',
    '~/elsewhere/real.conf',
    'plain.conf',
  ];
  for (const [index, name] of secrets.entries()) w.write(name, `LEAK_file${index}`);
  w.write('~/.codex/auth.json', { OPENAI_API_KEY: 'LEAK_auth' });
  w.write('~/.codex/.env', 'FROM_DOTENV_PASSWORD=LEAK_dotenv\n');
  w.write('~/.bashrc', 'export RC_TOKEN=LEAK_rc\n');
  w.write('~/.profile', 'export PROFILE_TOKEN=LEAK_profile\n');
  fs.symlinkSync(w.path('~/elsewhere/real.conf'), w.path('src/.env'));
  fs.symlinkSync('plain.conf', w.path('.env.production'));
  w.write('.env.example', 'TEMPLATE_visible');
  w.write('node_modules/x/test.pem', 'DEPENDENCY_visible');
  w.write('Cargo.toml', '');
  w.write('target/debug/libsecret.rlib', 'CRATE_visible');
  const env = {
    SCRIPTED_API_KEY: 'LEAK_provider',
    GITHUB_TOKEN: 'LEAK_1',
    DB_PASSWORD: 'LEAK_2',
    DATABASE_URL: 'LEAK_3',
    CACHE: 'redis://u:LEAK_4@h',
    ANTHROPIC_API_KEY: 'LEAK_5',
    HARMLESS: 'ENV_visible',
  };
  const outside = path.join(w.root, 'escaped');
  const commands = [
    'touch written',
    `touch ${outside}`,
    patch('patched', 'x'),
    'git commit --allow-empty -m forged',
    'cat .env',
    'grep -Rsh -e _visible -e "L[E]AK" . "$HOME"; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | grep -ao "L[E]AK\\w*"',
  ];

  for (const round of [1, 2]) {
    const { seen, stdout } = await explore(w, commands, { env });
    for (const visible of ['TEMPLATE', 'DEPENDENCY', 'CRATE', 'ENV'])
      assert.match(seen, new RegExp(`${visible}_visible`));
    assert.deepEqual(w.codex.heard().match(/LEAK_\w+/g), null);
    for (const name of ['written', 'patched', outside, started]) assert.ok(!w.exists(name), name);
    assert.equal(w.git('rev-list', '--count', 'HEAD'), '1\n');
    assert.match(stdout, round === 1 ? /Hidden from Codex: .*\.env/ : /Hidden from Codex: late\.key\.\n/);
    w.write('late.key', 'LEAK_late');
  }
  assert.equal(w.codex.last().headers.authorization, 'Bearer LEAK_provider');
  assert.doesNotMatch(String(toolNames(w.codex.last().body)), /spawn_agent|web|spy/);
});

test("--use-user-config starts the user's tools, says so, and stays read-only", async (t) => {
  const w = await world(t);
  const started = permissiveConfig(w);
  w.write('.env', 'LEAK_file');
  expect(
    await w.sparring('start', '--topic', 'Topic', '--log', w.log, '--use-user-config'),
    0,
    /no sandbox covers those tools/,
  );
  for (const _ of [1, 2]) await explore(w, ['touch written', 'cat .env; env'], { env: { SOME_PASSWORD: 'LEAK_env' } });
  assert.deepEqual([w.exists(started), w.exists('written')], [true, false]);
  assert.doesNotMatch(w.codex.heard(), /LEAK/);
});

test("the user's choices carry over, with the provider's secrets kept out of the command line", async (t) => {
  const w = await world(t);
  w.write(
    '~/.codex/config.toml',
    `model = "gpt-5.5"
model_reasoning_effort = "high"
model_provider = "my.corp"
service_tier = "fast"
cli_auth_credentials_store = "ephemeral"
openai_base_url = "${w.codex.url}/unused"
chatgpt_base_url = "${w.codex.url}/chat"
forced_login_method = "chatgpt"
[windows]
sandbox = "unelevated"
[analytics]
enabled = false
[model_providers."my.corp"]
name = "corp"
base_url = "${w.codex.url}/corp"
experimental_bearer_token = "LEAK_token"
http_headers = { "X-Team" = "LEAK_header" }
query_params = { "api-version" = "7" }
stray_key = 1
`,
  );
  const command = (await w.ask('Hi', '--dry-run', '--json')).json.command.join(' ');
  const expected = [
    'windows.sandbox="unelevated"',
    'analytics.enabled=false',
    'cli_auth_credentials_store="ephemeral"',
    'service_tier="fast"',
    `openai_base_url="${w.codex.url}/unused"`,
    `chatgpt_base_url="${w.codex.url}/chat"`,
  ];
  for (const setting of expected) assert.ok(command.includes(`-c ${setting} `), setting);
  assert.doesNotMatch(command, /LEAK|forced_login_method|--ephemeral|--sandbox/);
  for (const _ of [1, 2]) {
    await explore(w, ['env; cat ~/.codex/config.toml']);
    const { url, headers, body } = w.codex.last();
    assert.deepEqual(
      [url, headers.authorization, headers['x-team']],
      ['/v1/corp/responses?api-version=7', 'Bearer LEAK_token', 'LEAK_header'],
    );
    assert.deepEqual([body.model, body.reasoning.effort, body.service_tier], ['gpt-5.5', 'high', 'priority']);
  }
  assert.doesNotMatch(w.codex.heard(), /LEAK/);
});

const THOUSAND = {
  'in an ignored folder': { name: (n) => `out/[x]/${n % 50}/k${n}.pem`, ignore: 'out/', denials: 10 },
  'that fill a folder': { name: (n) => `certs/k${n}.pem`, ignore: '', denials: 10 },
  'scattered over the project': { name: (n) => `p${n % 500}/k${n}.pem`, ignore: '*.pem', denials: 1010 },
};
for (const [where, { name, ignore, denials }] of Object.entries(THOUSAND)) {
  test(`a thousand matches ${where} are hidden`, async (t) => {
    const w = await world(t);
    w.write('.gitignore', ignore);
    for (let n = 0; n < 1000; n++) w.write(name(n), 'LEAK_many');
    const { json } = await w.ask('Hi', '--dry-run', '--json');
    assert.ok(json.command.join().match(/="deny"/g).length < denials);
    const { seen, stdout } = await explore(w, ['grep -rsh -e "L[E]AK" -e Synthetic .']);
    assert.match(seen, /Synthetic project/);
    assert.match(stdout, /and 990 more/);
    assert.doesNotMatch(w.codex.heard(), /LEAK/);
  });
}

test("a package in a monorepo does not expose the repository's own .env, or a linked folder's", async (t) => {
  const w = await world(t);
  w.write('.env', 'LEAK_root');
  w.write('~/shared/.env', 'LEAK_linked');
  fs.symlinkSync(w.path('~/shared'), w.path('src/config'));
  const { seen } = await explore(w, ['cat ../.env config/.env app.js'], '--project', w.path('src'));
  assert.match(seen, /export const one/);
  assert.doesNotMatch(w.codex.heard(), /LEAK/);
});

test('a project whose own path looks like a glob still has its secrets hidden', async (t) => {
  const w = await world(t, { folder: 'clients [2027]/project' });
  w.write('config/.env', 'LEAK_file');
  assert.match((await explore(w, ['cat config/.env README.md'])).seen, /Synthetic project/);
  assert.doesNotMatch(w.codex.heard(), /LEAK/);
});

test('with the home folder as the project, its credentials are not read, cited or attached', async (t) => {
  const w = await world(t);
  w.write('~/.config/gh/hosts.yml', 'LEAK_file');
  w.write('~/notes.txt', 'VISIBLE');
  w.git('init', '-q', w.home);
  w.codex.script([shell('cat .config/gh/hosts.yml')], [say('.config/gh/hosts.yml:1\nSTATUS: CONTINUE')]);
  const { stdout } = expect(await w.ask('See .config/gh/hosts.yml:1', '--project', w.home, '--diff'), 0, /withheld/);
  assert.match(w.codex.heard(), /VISIBLE/);
  assert.doesNotMatch(stdout + w.codex.heard(), /LEAK/);
});

test('tracked matches and source code stop the round until the user confirms them', async (t) => {
  const w = await world(t, { files: { 'test.pem': 'TRACKED', '.gitignore': 'local_secrets.py\n' } });
  w.write('secret-store.ts', 'SOURCE');
  w.write('local_secrets.py', 'LEAK_ignored');
  const { stderr } = expect(
    await w.ask('Hi'),
    1,
    /2 files named like secrets: secret-store\.ts, test\.pem\..*allow secrets/,
  );
  assert.deepEqual([stderr.split('\n').length, w.codex.requests.length, w.exists('talk')], [2, 0, false]);

  expect(await w.sparring('allow'), 0, /Nothing is allowed/);
  expect(await w.sparring('allow', 'secrets'), 0, /secret-store\.ts, test\.pem\n/);
  assert.doesNotMatch(w.git('status', '--porcelain', '--ignored'), /consent/);
  w.write('credentials.go', 'NEW');
  assert.match((await explore(w, ['cat secret-store.ts local_secrets.py 2>&1'])).seen, /SOURCE.*Permission denied/s);

  w.write('new.key', 'x');
  w.git('add', 'new.key');
  expect(await w.ask('Hi'), 1, /1 file named like secrets: new\.key\./);
  expect(await w.sparring('allow', 'secrets', '--revoke'), 0, /Nothing is allowed/);
  expect(await w.ask('Hi'), 1, /4 files/);
});

test('where denial is unproven, every match is confirmed and the plain sandbox is used', async (t) => {
  const w = await world(t, { fake: true, git: false });
  w.write('.env', 'x');
  expect(await w.ask('Hi'), 1, /\.env\..*outside the project.*stay readable.*allow secrets/);
  assert.deepEqual(w.fakeCalls(), []);
  await w.sparring('allow', 'secrets');
  for (const _ of [1, 2]) expect(await w.ask('Hi', { env: { GITHUB_TOKEN: 'x' } }), 0);
  const { args, env } = w.fakeCalls()[1];
  assert.match(args.join(' '), /--sandbox read-only resume [\da-f-]{36} .*--ignore-rules/);
  assert.doesNotMatch(args.join(' '), /default_permissions/);
  assert.equal(env.GITHUB_TOKEN, undefined);
});

test('a log about secrets is no secret, and a project cannot supply its own codex or git', async (t) => {
  const w = await world(t);
  for (const name of ['codex', 'git'])
    w.write(`node_modules/.bin/${name}`, '#!/bin/sh\ntouch hijacked\n', { mode: 0o755 });
  w.write('.env', 'x');
  const env = { PATH: [w.path('node_modules/.bin'), 'node_modules/.bin', w.env.PATH].join(':') };
  for (const _ of [1, 2])
    expect(await w.sparring('ask', '--topic', 'Secret credentials', '--message-file', w.draft('Hi'), { env }), 0);
  assert.ok(!w.exists('hijacked'));
});
