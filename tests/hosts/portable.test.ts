// What must hold on every runtime and platform. It needs neither git nor a real CLI, so it also runs on wine.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { build, PLAN } from '../support/feature.ts';
import { SAVED_AS } from '../support/forms.ts';
import { expect, fakeCodex, isAlive, isWindows, until, world } from '../support/world.ts';

const LOCK = 'talk/.sparring/debate.lock';
const windowsOnly = { skip: !isWindows && 'Windows only' };
const nodeOnly = { skip: /deno/.test(process.env.TEST_RUNTIME ?? '') && 'Deno gives a child no file as stdin' };
const fakeWorld = (t) => world(t, { fake: true, git: false, folder: '项目 one' });

async function expectAllGone(w) {
  const pids = w.fakeCalls().flatMap((call) => call.pids);
  await until(() => !pids.some(isAlive), 'every process to end');
}

test('a debate in CJK paths, from a UTF-16 message, with citations', async (t) => {
  const w = await fakeWorld(t);
  w.write('文档/设计.md', SAVED_AS['UTF-16LE']('标题\n第二行\n'));
  w.fakeTurns(
    { reply: `见文档/设计.md:2，以及 \`${w.path('src/app.js')}:1\` 和 src\\app.js:2。\nSTATUS: CONTINUE` },
    { reply: 'STATUS: AGREE' },
  );
  const first = await w.sparring(
    'ask',
    '--topic',
    '缓存 "设计" %PATH%',
    '--message-file',
    w.draft(SAVED_AS['UTF-16LE']('问题 🙂\n')),
    '--json',
  );
  const { log, citations } = expect(first, 0).json;
  assert.deepEqual(
    citations.map((each) => `${each.path}:${each.line} ${each.result}`),
    ['文档/设计.md:2 found', 'src/app.js:1 found', 'src/app.js:2 found'],
  );
  expect(
    await w.sparring('ask', '--log', log, '--message-file', '-', '--detach', { input: '同意吗？' }),
    0,
    /Next \(wrap-up\)/,
  );
  assert.match(w.read(log), /缓存 "设计" %PATH%.*问题 🙂.*2\| 第二行.*同意吗/s);
  const [opening, resumed] = w.fakeCalls();
  assert.equal(/cmd \/c type FILE/.test(opening.prompt), isWindows);
  assert.ok(resumed.args.includes('resume') && resumed.args.includes('approval_policy="never"'));
});

test('a reply sent a byte at a time, among lines that are not JSON, is intact', async (t) => {
  const w = await fakeWorld(t);
  const reply = 'a\u2028b 🙂 中\u2029\nSTATUS: AGREE';
  w.fakeTurns({ reply, dribble: true });
  assert.equal(expect(await w.ask('Hi', '--json'), 0).json.reply, reply);
});

test('a turn that is cut off is no verdict, and one that lingers is not waited for', async (t) => {
  const w = await fakeWorld(t);
  w.fakeTurns({ reply: 'STATUS: AGREE', cutOff: true }, { reply: 'STATUS: AGREE', linger: true });
  expect(await w.ask('Hi'), 2, /^STATUS: FAILED/);
  expect(await w.ask('Hi'), 0, /^STATUS: AGREE/);
  await expectAllGone(w);
});

test('slow but steady events are left alone', async (t) => {
  const w = await fakeWorld(t);
  w.fakeTurns({ beats: 20 });
  expect(await w.ask('Hi', '--idle-timeout', '2.5'), 0);
});

test('another thread id coming back is a lost thread, rebuilt once', async (t) => {
  const w = await fakeWorld(t);
  w.fakeTurns(
    { reply: 'Pelican.\nSTATUS: CONTINUE' },
    { thread: randomUUID(), reply: 'STATUS: AGREE' },
    { reply: 'STATUS: CONTINUE' },
  );
  await w.ask('Hi');
  expect(await w.ask('Again'), 0, /^STATUS: CONTINUE.*rebuilt/s);
  assert.deepEqual(
    w.fakeCalls().map((call) => /Pelican/.test(call.prompt)),
    [false, false, true],
  );
});

test('a rejected trimming flag is dropped, but a safety flag never is', async (t) => {
  const w = await fakeWorld(t);
  const rejecting = (key) => ({ stderr: `Error: unknown configuration field \`${key}\` for -c/--config` });
  w.fakeTurns(rejecting('features.goals'), {}, rejecting('features.apps'), {});
  expect(await w.ask('Hi'), 0);
  expect(await w.ask('Hi'), 2, /Next \(stop\).*0\.0\.1-fake.*features\.apps/s);
  assert.deepEqual(
    w.fakeCalls().map((call) => call.args.includes('features.goals=false')),
    [true, false, true],
  );
});

// On Windows a detached child leaves the job, and only `taskkill /T`, which wine lacks, can find it.
const stubborn = { hang: true, children: isWindows ? [{}] : [{}, { detached: true }] };

test('a timeout leaves no process, not even one that ignores SIGTERM', async (t) => {
  const w = await fakeWorld(t);
  w.fakeTurns(stubborn);
  expect(await w.ask('Hi', '--timeout', '3'), 2, /timed out after 3 s/);
  assert.equal(w.fakeCalls().length, 1);
  await expectAllGone(w);
});

test('SIGTERM ends the agent and records the round', { skip: isWindows && 'Windows has no SIGTERM' }, async (t) => {
  const w = await fakeWorld(t);
  w.fakeTurns(stubborn);
  const asking = w.ask('Hi');
  await until(() => w.fakeCalls().length === 1);
  asking.child.kill('SIGTERM');
  expect(await asking, 2, /cancelled/);
  assert.deepEqual([w.fakeCalls()[0].pids.filter(isAlive), w.exists(LOCK)], [[], false]);
});

test('a detached round outlasts its command; wait replays it, and cancel ends it', async (t) => {
  const w = await fakeWorld(t);
  w.fakeTurns({ beats: 10, reply: 'Late.\nSTATUS: CONTINUE' }, stubborn);
  const left = await w.sparring(
    'ask',
    '--topic',
    'Long',
    '--message-file',
    w.draft('Hi'),
    '--detach',
    '--max-wait',
    '0',
    '--json',
  );
  const { log, next } = expect(left, 0).json;
  assert.equal(next, 'wait');
  const waited = expect(await w.sparring('wait', '--log', log), 0, /Late/);
  assert.equal((await w.sparring('wait', '--log', log)).stdout, waited.stdout);

  expect(
    await w.sparring('ask', '--log', log, '--message-file', w.draft('Hi'), '--detach', '--max-wait', '0'),
    0,
    /Round 2 is still running.*\nNext \(wait\): .* wait --log/,
  );
  await until(() => w.fakeCalls().length === 2);
  expect(await w.sparring('status', '--log', log), 0, /Running: yes/);
  expect(await w.sparring('wait', '--log', log, '--max-wait', '0.1'), 0, /still running/);
  expect(await w.sparring('cancel', '--log', log), 0, /Round 2 is cancelled/);
  await expectAllGone(w);
  expect(await w.sparring('wait', '--log', log), 2, /cancelled/);
  expect(await w.sparring('cancel', '--log', log), 0, /No round is running/);
  expect(await w.sparring('ask', '--log', log, '--message-file', 'nope.md', '--detach'), 1, /does not exist/);
});

test('after a hard kill, the next call goes on and nothing is left', async (t) => {
  const w = await fakeWorld(t);
  w.fakeTurns(stubborn);
  const doomed = w.ask('Hi');
  await until(() => w.fakeCalls().length === 1);
  doomed.child.kill('SIGKILL');
  await doomed;
  expect(await w.ask('Again'), 0, /Round 2/);
  await expectAllGone(w);
});

const anHourAgo = new Date(Date.now() - 3_600_000);
const STALE_LOCKS = {
  'a dead owner': (w) => w.write(LOCK, { pid: 2 ** 22 + 4, started: '2026-01-01T00:00:00' }),
  'an empty file': (w) => w.write(LOCK, ''),
  'a reused pid': (w) => fs.utimesSync(w.write(LOCK, { pid: process.pid, agent: process.pid }), anHourAgo, anHourAgo),
  'a silent owner in another namespace': (w) =>
    fs.utimesSync(w.write(LOCK, { pid: 2, space: 'other' }), anHourAgo, anHourAgo),
  'a crash during a takeover': (w) => [LOCK, `${LOCK}.takeover`].map((name) => w.write(name, { pid: 2 ** 22 + 4 })),
};
for (const [name, leave] of Object.entries(STALE_LOCKS)) {
  test(`a lock left by ${name} is taken over`, async (t) => {
    const w = await fakeWorld(t);
    await w.sparring('start', '--topic', 'Topic', '--log', w.log);
    leave(w);
    expect(await w.ask('Hi'), 0);
    assert.deepEqual(
      fs.readdirSync(w.path('talk/.sparring')).filter((file) => file.includes('lock')),
      [],
    );
  });
}

test('a lock is respected if its owner lives, or cannot be seen but has a heartbeat', async (t) => {
  const w = await fakeWorld(t);
  await w.sparring('start', '--topic', 'Topic', '--log', w.log);
  for (const owner of [{ pid: process.pid }, { pid: 2 ** 22 + 4, space: 'other' }]) {
    const file = w.write(LOCK, owner);
    const heartbeat = setInterval(() => fs.utimesSync(file, new Date(), new Date()), 200);
    expect(await w.ask('Hi').finally(() => clearInterval(heartbeat)), 1, /debate\.lock/);
  }
});

test('a log that an editor holds open still gets the reply', async (t) => {
  const w = await fakeWorld(t);
  await w.sparring('start', '--topic', 'Topic', '--log', w.log);
  const editor = fs.openSync(w.log, 'r');
  w.fakeTurns({ beats: 4, reply: 'Written anyway.\nSTATUS: CONTINUE' });
  expect(await w.ask('Hi'), 0);
  assert.match(fs.readFileSync(editor, 'utf8'), /Written anyway/);
  fs.closeSync(editor);
});

test('a sealed view leaves the project while Codex works, even without a sandbox that hides files', async (t) => {
  const w = await fakeWorld(t);
  w.fakeTurns({ beats: 5 });
  const asking = w.ask('Hi', '--position-file', w.write('view.md', 'My view'));
  await until(() => w.fakeCalls().length === 1);
  assert.ok(!w.exists('view.md'));
  expect(await asking, 0);
  assert.equal(w.read('view.md'), 'My view');
});

test("only npm's .cmd shim is there, under %APPDATA% and not on PATH", windowsOnly, async (t) => {
  const w = await fakeWorld(t);
  const npm = path.join(w.env.APPDATA, 'npm');
  w.write(
    path.join(npm, 'node_modules/@openai/codex/bin/codex.js'),
    `import(${JSON.stringify(`file:///${fakeCodex}`)});`,
  );
  w.write(
    path.join(npm, 'codex.cmd'),
    '@ECHO off\r\nIF EXIST "%dp0%\\node.exe" (SET "_prog=%dp0%\\node.exe")\r\n"%_prog%"  "%dp0%\\node_modules\\@openai\\codex\\bin\\codex.js" %*\r\n',
  );
  w.write('codex.exe', 'a project must not supply it');
  for (const PATH of [w.env.PATH, `${npm};${w.env.PATH}`]) {
    const env = { CODEX_BIN: '', PATH };
    expect(await w.sparring('doctor', { env }), 0, /0\.0\.1-fake.*warn {2}sandbox hides secrets/s);
    expect(await w.ask('Hi', { env }), 0);
  }
  assert.ok(w.fakeCalls()[0].args.includes('web_search="disabled"'));
});

test('Git Bash paths are understood, and consents go under %APPDATA%', windowsOnly, async (t) => {
  const w = await fakeWorld(t);
  const bash = (file) => file.replace(/^(\w):/, (_, drive) => `/${drive.toLowerCase()}`).replaceAll('\\', '/');
  w.write('.env', 'x');
  const args = [
    'ask',
    '--topic',
    'T',
    '--project',
    bash(w.project),
    '--log',
    bash(w.log),
    '--message-file',
    bash(w.draft('Hi')),
  ];
  expect(await w.sparring(...args), 1, /\.env.*stay readable/);
  expect(await w.sparring('allow', 'secrets'), 0);
  expect(await w.sparring(...args), 0);
  assert.ok(w.exists(w.log) && w.exists(path.join(w.env.APPDATA, 'claude-codex-skills/consents.json')));
});

test('handoff works on a hand-written UTF-16 folder from a subfolder, with a check in the system shell', async (t) => {
  const w = await fakeWorld(t);
  const save = SAVED_AS['UTF-16LE'];
  w.write('specs/问候.md', save('内容\n'));
  w.write(
    'handoff/plan-ready.json',
    save(JSON.stringify({ spec_file: 'specs\\问候.md', tasks: [{ id: '一', desc: '第一' }] })),
  );
  const inSubfolder = { cwd: w.path('src') };
  expect(await w.handoff('--plain', inSubfolder), 0, /^plan-ready\n$/);
  expect(await w.handoff('next', inSubfolder), 0, /内容.*Task 一: 第一/s);
  expect(await w.handoff('task', '一', inSubfolder), 0, /Every task is done/);

  w.write('handoff/review-notes.md', save('## P0 阻塞\n- 崩溃\n'));
  w.write('handoff/review-fixes.json', save('{}'));
  expect(await w.handoff('fixed', 'P0-1', '--note', '已修复 "x"'), 0);
  expect(await w.handoff('polished'), 0, /polish-done/);
  expect(await w.handoff('review', 'pass'), 1, /needs git/);

  expect(await w.handoff('allow', 'check', 'echo "a b"&& exit 3'), 0);
  expect(await w.handoff('check'), 2, /<check-output>\n"?a b"?\n/);
  expect(await w.handoff('reset'), 0, /Phase: init/);
});

test('each script installs its own folder, and the copy runs', async (t) => {
  const w = await fakeWorld(t);
  for (const name of ['sparring', 'handoff']) expect(await w[name]('install'), 0, /Installed/);
  for (const script of [
    '~/.claude/skills/sparring/scripts/sparring.mjs',
    '~/.agents/skills/codex-claude-handoff/scripts/handoff.mjs',
  ]) {
    expect(await w.run(w.path(script), ['status']), 0);
  }
});

test("Codex gets Windows' sandbox where the user's config names none", windowsOnly, async (t) => {
  const w = await fakeWorld(t);
  expect(await w.ask('Hi'), 0);
  w.write('~/.codex/config.toml', '[windows]\nsandbox = "elevated"\n');
  expect(await w.ask('Hi'), 0);
  assert.deepEqual(
    w.fakeCalls().map(({ args }) => args.filter((word) => word.startsWith('windows.sandbox'))),
    [['windows.sandbox="unelevated"'], ['windows.sandbox="elevated"']],
  );
});

const PRINTED = [
  ['.\\gradlew.bat test', '".\\gradlew.bat test"', '".\\gradlew.bat test"'],
  ["echo it's", `"echo it's"`, `"echo it's"`],
  [`echo "it's"`, `'echo "it''s"'`, `'echo "it'\\''s"'`],
];

test('a printed command keeps its backslashes and apostrophes, for PowerShell and for Bash', async (t) => {
  const w = await fakeWorld(t);
  for (const [check, inPowerShell, inBash] of PRINTED) {
    const printed = async (env) => (await w.handoff('--routine', 'allow', 'check', check, { env })).stderr.trim();
    assert.ok((await printed({})).endsWith(`allow check ${isWindows ? inPowerShell : inBash}`), await printed({}));
    assert.ok((await printed({ MSYSTEM: 'MINGW64' })).endsWith(`allow check ${inBash}`));
  }
});

test(
  "the builder's commands work where a child cannot be given a pipe, as in Codex on Windows",
  nodeOnly,
  async (t) => {
    const w = await world(t, { fake: true, git: !isWindows });
    const noPipes = w.write(
      '../no-pipes.cjs',
      `const processes = require('child_process');
    for (const name of ['spawn', 'spawnSync']) {
      const real = processes[name];
      processes[name] = (file, args, options) => {
        if ([options?.stdio ?? 'pipe'].flat().includes('pipe')) throw new Error(name + ' EPERM');
        return real(file, args, options);
      };
    }
    require('module').syncBuiltinESMExports();`,
    );
    w.write(PLAN.spec_file, '# Greeting\n');
    w.write('handoff/plan-ready.json', PLAN);
    Object.assign(w.env, { CODEX_THREAD_ID: 'a', NODE_OPTIONS: `--require ${JSON.stringify(noPipes)}` });
    expect(await w.handoff('task', '1'), 0, /Task 2/);
    // Wine has no git, which `built` needs.
    if (!isWindows) expect(await build(w), 0, /build-done/);
  },
);

test('a person asks in one line with saved defaults, goes on, and uninstalls', async (t) => {
  const w = await fakeWorld(t);
  expect(await w.sparring('defaults', '--effort', 'medium'), 0);
  expect(await w.handoff('defaults', '--global', '--reviewer', 'both'), 0, /--reviewer both/);
  expect(await w.sparring('ask', '缓存安全吗?', '--attach', 'README.md'), 0);
  expect(await w.sparring('ask', '--continue', 'And "now"?', '--attach', 'README.md'), 0);
  const [first, second] = w.fakeCalls();
  assert.match(first.prompt, /(?=.*缓存安全吗)(?=.*Synthetic project)/s);
  assert.match(second.args.join(' '), /resume.*medium/);
  assert.doesNotMatch(second.prompt, /Synthetic project/);
  for (const name of ['sparring', 'handoff'])
    for (const command of ['install', 'uninstall']) expect(await w[name](command), 0);
  assert.deepEqual(
    ['sparring', 'codex-claude-handoff'].filter((name) => w.exists(`~/.claude/skills/${name}`)),
    [],
  );
});
