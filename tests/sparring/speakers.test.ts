import assert from 'node:assert/strict';
import { test } from 'node:test';
import { text, use } from '../support/claude-model.ts';
import { say, usageLimit } from '../support/codex-model.ts';
import { expect, launch, until, world } from '../support/world.ts';

const IN_CODEX = { env: { CODEX_THREAD_ID: 'host' } };
const headings = (w, log = w.log) => w.read(log).match(/(?<=^## ).*/gm);

test('Claude as the partner reads no secret and no sealed view, writes nothing, and keeps its thread', async (t) => {
  const w = await world(t, { claude: true });
  w.write('.env', 'LEAK_env');
  const view = w.write('.sparring/view.md', 'ZEBRA_view');
  w.claude.script(
    [
      ...['.env', '.sparring/view.md', 'src/app.js'].map((file) => use('Read', { file_path: w.path(file) })),
      use('Grep', { pattern: '(LEAK|ZEBRA)[_]', output_mode: 'content' }),
      use('Write', { file_path: w.path('new.js'), content: 'x' }),
      use('Bash', { command: 'touch new.js' }),
    ],
    [text('POINT C1 open P1: src/app.js:2 and src/ghost.js:1\nSTATUS: CONTINUE')],
    [text('STATUS: AGREE')],
  );
  const first = await w.ask('Well?', '--position-file', view, IN_CODEX);
  expect(
    first,
    0,
    /Hidden from Claude: \.env.*<claude-reply>.*ghost\.js:1 \(no-file.*2\| export const two.*C1 open P1/s,
  );
  assert.match(w.claude.requests[0].prompt, /You are Claude, Codex's independent.*<codex-message>/s);
  assert.equal(w.claude.requests[0].body.output_config.effort, 'high');
  assert.doesNotMatch(w.claude.heard(), /LEAK_|ZEBRA_/);
  assert.ok(!w.exists('new.js'));

  expect(await w.ask('POINT C1 accepted: yes', IN_CODEX), 0, /Next \(wrap-up\): Claude agrees/);
  assert.match(w.claude.last().prompt, /Well\?.*ghost.*<codex-position>\nZEBRA_view/s);
  assert.equal(w.claude.last().prompt.match(/sparring partner/g).length, 1);
  assert.deepEqual(headings(w), ['Round 1 · Codex', 'Round 1 · Claude', 'Round 2 · Codex', 'Round 2 · Claude']);
  assert.equal(w.codex.requests.length, 0);

  w.remove('~/.claude/projects');
  expect(await w.ask('Again', IN_CODEX), 0, /Claude's thread was lost/);
  assert.match(w.claude.last().prompt, /earlier-rounds.*<codex>\nWell\?.*<claude>\nPOINT C1/s);
});

test("Claude's reply that arrives after kill -9 is kept, and no Codex is needed", async (t) => {
  const w = await world(t, { claude: true });
  w.env.CODEX_BIN = 'none';
  expect(await w.sparring('doctor', '--partner', 'claude'), 0, /claude launch/);
  expect(
    await w.sparring('start', '--topic', 'Topic', '--log', w.log, '--partner', 'claude', { env: { CLAUDECODE: '1' } }),
    0,
  );
  w.claude.script(async () => {
    doomed.child.kill('SIGKILL');
    await doomed;
    return [text('Paid for.\nSTATUS: CONTINUE')];
  });
  const doomed = w.ask('Hello');
  await doomed;
  await until(() => w.read('talk/.sparring/debate.round-1.jsonl').includes('"type":"result"'));
  expect(await w.sparring('wait', '--log', w.log), 0, /STATUS: CONTINUE.*Paid for/s);
  assert.deepEqual(headings(w), ['Round 1 · Lead Claude', 'Round 1 · Claude']);
  assert.doesNotMatch(w.read(w.log), /is working/);
  assert.equal(w.claude.requests.length, 1);
});

for (const flags of [[], ['--detach']]) {
  test(`a person asks and continues the latest discussion ${flags}`, async (t) => {
    const w = await world(t);
    expect(await w.ask('An older one'), 0);
    const { log } = expect(await w.sparring('ask', 'is the cache safe?', '--json', ...flags), 0).json;
    assert.match(log, /sparring\/[\d-]+-is-the-cache-safe\.md$/);
    assert.match(w.codex.last().prompt, /the user's independent.*"is the cache safe\?".*<user-message>/s);
    expect(
      await w.sparring('ask', '--continue', '- and with $(two) writers?', ...flags),
      0,
      /add your answer, in quotes/,
    );
    assert.match(w.codex.last().prompt, /^<user-message>\n- and with \$\(two\) writers\?\n/);
    assert.deepEqual(headings(w, log), ['Round 1 · User', 'Round 1 · Codex', 'Round 2 · User', 'Round 2 · Codex']);
    assert.doesNotMatch(w.read(log), /Claude/);
    expect(await w.sparring('note', '--continue', 'It is.'), 0);
    assert.match(w.read(log), /## Summary\n\nIt is\./);
  });
}

test('a person who takes over from Claude is named so, in the log and to Codex', async (t) => {
  const w = await world(t);
  await w.ask('From Claude');
  expect(await w.sparring('ask', '--continue', 'From me'), 0);
  assert.deepEqual(headings(w), ['Round 1 · Claude', 'Round 1 · Codex', 'Round 2 · User', 'Round 2 · Codex']);
  assert.match(w.codex.last().prompt, /the user's independent sparring partner/);
});

test('an inline message and view are routine, and the printed retry sends the message with the view still sealed', async (t) => {
  const w = await world(t);
  w.env.CLAUDECODE = '1';
  w.codex.script([usageLimit()], [say('STATUS: CONTINUE')]);
  const message = `It's "the plan":\n${'a long step\n'.repeat(400)}end`;
  const failed = await w.sparring(
    '--routine',
    'ask',
    '--detach',
    '--log',
    w.log,
    '--topic',
    'Plan',
    message,
    '--position',
    'ZEBRA_view',
  );
  const retry = expect(failed, 2).stdout.match(/is fixed: (.*)/)[1];
  expect(await launch('sh', ['-c', retry], { cwd: w.project, env: w.env }), 0);
  assert.ok(w.codex.last().prompt.includes(`<claude-message>\n${message}\n`));
  assert.doesNotMatch(w.codex.heard(), /ZEBRA_/);
  expect(
    await w.sparring('--routine', 'ask', '--continue', 'Next'),
    0,
    /add your answer, in quotes, to: .* --routine ask/,
  );
  assert.match(w.codex.last().prompt, /ZEBRA_view/);
});

test('a routine --continue does not reach a log outside the project', async (t) => {
  const w = await world(t, { fake: true });
  await w.sparring('start', '--topic', 'T', '--log', w.path('~/outside.md'));
  expect(await w.sparring('--routine', 'ask', '--continue', 'Hi'), 1, /needs the user's approval.*outside the project/);
  expect(await w.sparring('--routine', 'note', '--continue', 'Hi'), 1, /needs the user's approval/);
  assert.deepEqual(w.fakeCalls(), []);
});

test("saved defaults begin a discussion, but change no open one, and give Claude none of Codex's", async (t) => {
  const w = await world(t, { claude: true });
  expect(await w.sparring('defaults', '--model', 'gpt-5.5', '--effort', 'medium'), 0);
  expect(await w.ask('Hi'), 0);
  expect(await w.sparring('defaults', '--effort', 'low'), 0);
  expect(await w.ask('Again'), 0);
  const used = w.codex.requests.map(({ body }) => `${body.model} ${body.reasoning.effort}`);
  assert.deepEqual(used, ['gpt-5.5 medium', 'gpt-5.5 medium']);
  await w.sparring('ask', 'Is it safe?', '--partner', 'claude');
  assert.match(w.claude.last().body.model, /^claude/);
  expect(await w.sparring('--routine', 'defaults'), 1, /approval/);
});
