// Each failure has its own cause and next step, and costs no more than it must.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { hang, refuse, say } from '../support/codex-model.ts';
import { build, plan, reject, steps } from '../support/feature.ts';
import { planning, runWorld } from '../support/turns.ts';
import { commandOf, expect, launch, scriptOf, until, world } from '../support/world.ts';

test('a thread that the account can no longer read is replaced by a fresh one', async (t) => {
  const w = await world(t);
  await w.ask('FIRST QUESTION');
  const error = { code: 'invalid_encrypted_content', message: 'The encrypted content could not be verified.' };
  const before = w.codex.last().body.prompt_cache_key;
  w.codex.fallback = ({ body }) => (body.prompt_cache_key === before ? [refuse(400, error)] : [say('STATUS: AGREE')]);
  expect(await w.ask('Again'), 0, /STATUS: AGREE/);
  assert.match(w.codex.last().prompt, /FIRST QUESTION/);
});

test('three plain rate limits are waited out', async (t) => {
  const w = await world(t);
  const limited = [refuse(429, { message: 'Rate limit reached.' })];
  w.codex.script(limited, limited, limited, [say('STATUS: AGREE')]);
  expect(await w.ask('Hi'), 0, /STATUS: AGREE/);
});

const REFUSALS = [
  [
    400,
    { message: "The 'gpt-5' model is not supported when using Codex with a ChatGPT account." },
    /\(model\).*another model/,
  ],
  [429, { type: 'usage_not_included' }, /\(plan\).*upgrade/],
  [402, { message: 'Insufficient balance.' }, /\(plan\).*add credit/],
  [
    403,
    { code: 'unsupported_country_region_territory', message: 'Country, region, or territory not supported' },
    /\(region\).*VPN/,
  ],
];
for (const [status, error, advice] of REFUSALS) {
  test(`a ${status} of ${error.message ?? error.type} stops with its own remedy`, async (t) => {
    const w = await world(t);
    w.codex.fallback = [refuse(status, error)];
    assert.match(expect(await w.ask('Hi'), 2, advice).all, /Next \(stop\)/);
  });
}

test('a Codex that something else kills is reported as killed', { skip: process.platform !== 'linux' }, async (t) => {
  const w = await world(t);
  w.codex.script([hang]);
  const asking = w.ask('Hi');
  await until(() => w.codex.requests.length > 0);
  const codex = w.processes().find((pid) => fs.readlinkSync(`/proc/${pid}/exe`).endsWith('/codex'));
  process.kill(Number(codex), 'SIGKILL');
  expect(await asking, 2, /\(killed\): it was ended by SIGKILL.*memory/);
});

test('a key that the user declined in Claude Code is not billed, and doctor says what is used', async (t) => {
  const w = await runWorld(t);
  const login = { accessToken: 'dummy-subscription', expiresAt: Date.now() + 8.64e7, scopes: ['user:inference'] };
  w.write('~/.claude/.credentials.json', { claudeAiOauth: { ...login, subscriptionType: 'max' } });
  expect(await w.handoff('doctor'), 0, /claude sign-in: the key in ANTHROPIC_API_KEY/);
  w.write('~/.claude.json', { customApiKeyResponses: { approved: [], rejected: ['dummy-claude-key'] } });
  expect(await w.handoff('doctor'), 0, /claude sign-in: the max subscription/);
  w.claude.script(...planning(w));
  await steps(w, ['run', 'Greet', '--until', 'plan-ready']);
  const { headers } = w.claude.last();
  assert.deepEqual([headers.authorization, headers['x-api-key']], ['Bearer dummy-subscription', undefined]);
});

test('endless input is refused, and Ctrl+C ends a wait for input', async (t) => {
  const w = await world(t, { fake: true });
  const endless = ['-c', 'yes | "$@" ask --topic T --message-file -', 'sh', process.execPath, scriptOf('sparring')];
  expect(await launch('/bin/sh', endless, { cwd: w.project, env: w.env }), 1, /limit/);
  const waiting = w.handoff('plan', '--file', '-');
  await sleep(1000);
  waiting.child.kill('SIGINT');
  t.after(() => waiting.child.kill('SIGKILL'));
  await until(() => waiting.child.signalCode === 'SIGINT');
  await plan(w);
});

test('an empty round record is named, with no stack trace', async (t) => {
  const w = await world(t, { fake: true });
  await w.ask('Hi');
  const records = fs
    .readdirSync(w.path('talk/.sparring'), { recursive: true })
    .filter((name) => /\d\.json$/.test(name));
  assert.equal(records.length, 1);
  w.write(`talk/.sparring/${records[0]}`, {});
  expect(await w.sparring('wait', '--log', w.log), 1, /\d\.json/);
});

test("a run's next command keeps its answer and timeouts, and at a terminal is not detached", async (t) => {
  const w = await runWorld(t, { fake: true });
  await plan(w);
  w.fakeTurns({ reply: 'Which?\nSTATUS: NEED_USER' }, { stderr: 'connection refused' });
  await steps(w, 'run');
  const run = `"${process.execPath}" "${scriptOf('handoff')}" run --answer Blue --timeout 77 --detach`;
  const { all } = await launch('script', ['-qec', run, '/dev/null'], { cwd: w.project, env: w.env });
  const [next] = all.match(/Next.*/);
  assert.match(next, /--timeout 77/);
  assert.doesNotMatch(next, /--detach/);
  await w.handoff('run');
  assert.match(w.fakeCalls()[2].prompt, /<user>\nBlue/);
});

test('once every finding is answered, --dry-run shows the review and not a turn of the builder', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  await build(w);
  await reject(w, '- [P1] wrong');
  await steps(w, ['fixed', 'P1-1', '--note', 'It is right']);
  assert.doesNotMatch((await steps(w, ['run', '--dry-run'])).stdout, /You are Codex, the builder/);
  assert.equal(w.codex.requests.length, 0);
});

test('a write that runs out of room fails, and leaves the file as it was', async (t) => {
  const w = await world(t, { fake: true });
  await w.ask('Hi');
  // The limit on a file's size cuts a write short, as a full disk does. sh counts it in blocks of 512 bytes.
  const limited = (name, ...args) =>
    launch('/bin/sh', ['-c', 'ulimit -f 100; exec "$@"', 'sh', ...commandOf(name), ...args], {
      cwd: w.project,
      env: w.env,
    });
  const rules = 'A rule of the project.\n'.repeat(5000);
  w.write('CLAUDE.md', rules);
  expect(await limited('handoff', 'init', '--claude-md'), 1, /free space/);
  assert.equal(w.read('CLAUDE.md'), rules);
  assert.equal(w.git('status', '--porcelain'), '?? CLAUDE.md\n?? talk/\n');

  const log = w.read(w.log);
  expect(await limited('sparring', 'note', '--log', w.log, '--message-file', w.draft(rules)), 1, /free space/);
  assert.equal(w.read(w.log), log);
});

test('a replaced file keeps its link and its permissions', async (t) => {
  const w = await world(t, { fake: true });
  fs.chmodSync(w.write('AGENTS.md', 'Ours\n'), 0o664);
  fs.symlinkSync('AGENTS.md', w.path('CLAUDE.md'));
  await steps(w, ['init', '--claude-md']);
  assert.match(w.read('AGENTS.md'), /^Ours\n\n#/);
  assert.deepEqual(
    [fs.readlinkSync(w.path('CLAUDE.md')), fs.statSync(w.path('AGENTS.md')).mode & 0o777],
    ['AGENTS.md', 0o664],
  );
});

test('what Codex leaves behind in another process group is ended', {
  skip: process.platform !== 'linux',
}, async (t) => {
  const w = await world(t, { fake: true });
  w.fakeTurns({ shell: 'bash -c "set -m; sleep 20 & touch begun"' });
  expect(await w.ask('Hi'), 0);
  await sleep(200);
  assert.deepEqual([w.exists('begun'), w.processes()], [true, []]);
});
