import assert from 'node:assert/strict';
import { test } from 'node:test';
import { say, shell } from '../support/codex-model.ts';
import { expect, providerConfig, until, world } from '../support/world.ts';

test('each side answers the points of the other, and an open P2 holds nothing up', async (t) => {
  const w = await world(t);
  const detail = 'it races\n  1. start two writers\n  2. read the file';
  w.codex.script(
    [say(`POINT A1 disputed: it is freed\nPOINT C1 open P1: ${detail}\n\nPOINT C2 open P2: a name\nSTATUS: AGREE`)],
    [say('POINT A1 accepted: I see it now\nSTATUS: AGREE')],
  );
  const first = expect(await w.ask('POINT A1 open P0: it leaks (src/app.js:1)', '--json'), 0).json;
  assert.match(w.codex.last().prompt, /POINT C1 open P1.*POINT A1 accepted.*A1 P0 \(accept or dispute it\)/s);
  assert.equal(first.next, 'reply');
  assert.deepEqual(first.points[1], { id: 'C1', state: 'open', severity: 'P1', text: detail });

  expect(
    await w.ask('POINT C1 accepted: yes\nPOINT A1 held: not on errors'),
    0,
    /C2 open P2: a name\n\nNext \(wrap-up\)/,
  );
  assert.match(w.codex.last().prompt, /A1 P0 \(Claude holds it: not on errors\)/);
});

test('Codex may experiment in its scratch folder, and the log keeps its commands with their exit codes', async (t) => {
  const w = await world(t);
  w.codex.script(
    [shell('cp src/app.js "$TMPDIR"')],
    [shell('grep three "$TMPDIR/app.js"')],
    [say('I reproduced it.\nSTATUS: CONTINUE')],
  );
  expect(await w.ask('Well?'), 0, /2 commands run/);
  assert.match(w.codex.requests[0].prompt, /may run the tests, and experiments in \$TMPDIR/);
  assert.match(w.read(w.log), /Commands that Codex ran.*\[exit 0\] cp src\/app\.js .*\n\[exit 1\] grep three /s);
});

test('a second opinion takes one round, though the view was never delivered', async (t) => {
  const w = await world(t);
  w.codex.script([say('POINT C1 open P1: it races\nSTATUS: CONTINUE')]);
  const { stdout } = expect(await w.ask('Is src/app.js:1 right?', '--rounds', '1', '--position', 'ZEBRA_view'), 0);
  assert.match(stdout, /^Next \(wrap-up\): that is Codex's opinion\. .* note --log/m);
  assert.doesNotMatch(w.codex.heard(), /ZEBRA_/);
  assert.match(w.read(w.log), /ZEBRA_view/);
});

for (const [source, setting, options, effort] of [
  ['nothing', '', [], 'high'],
  ['config.toml', 'model_reasoning_effort = "medium"', [], 'medium'],
  ['the call', 'model_reasoning_effort = "medium"', ['--effort', 'low'], 'low'],
]) {
  test(`where ${source} sets the effort it is ${effort}, and the log says so`, async (t) => {
    const w = await world(t);
    w.write('~/.codex/config.toml', providerConfig(w.codex.url, setting));
    expect(await w.ask('Hi', ...options), 0);
    assert.equal(w.codex.last().body.reasoning.effort, effort);
    assert.match(w.read(w.log), new RegExp(`^\\*\\*Round 1\\*\\* .* effort: ${effort}$`, 'm'));
  });
}

test("the log's path is printed while round 1 is still running", async (t) => {
  const w = await world(t);
  let heard = '';
  w.codex.script(async () => {
    await until(() => heard.includes(`Log: ${w.log}\n`));
    return [say('STATUS: CONTINUE')];
  });
  const running = w.ask('Hi', '--detach');
  running.child.stderr.on('data', (chunk) => {
    heard += chunk;
  });
  expect(await running, 0, /^STATUS: CONTINUE/);
});

test('--commit attaches a commit or a range, without secrets or uncommitted work', async (t) => {
  const w = await world(t);
  for (const [name, content] of [
    ['.env', 'LEAK_env'],
    ['a.js', 'FIRST\n'],
  ])
    w.write(name, content);
  w.commitAll();
  for (const name of ['.env', 'README.md']) w.remove(name);
  w.write('b.js', 'SECOND\n');
  w.commitAll();
  w.write('a.js', 'UNCOMMITTED\n');
  const attached = async (ref) => {
    expect(await w.ask('Look', `--commit=${ref}`), 0);
    return w.codex.last().prompt.match(/^[+-](FIRST|SECOND|# Synthetic)|1 secret left out|already have/gm);
  };
  assert.deepEqual(await attached('HEAD~1'), ['1 secret left out', '+FIRST']);
  assert.deepEqual(await attached('HEAD~2..HEAD'), ['-# Synthetic', '+FIRST', '+SECOND']);
  assert.deepEqual(await attached('HEAD~2'), ['+# Synthetic']);
  assert.deepEqual(await attached('HEAD~2..'), ['already have']);
  assert.doesNotMatch(w.codex.heard(), /LEAK|UNCOMMITTED/);
  for (const ref of ['nope', '--output=x', 'nope..HEAD'])
    expect(await w.ask('Look', `--commit=${ref}`), 1, /neither a commit/);
  expect(await w.ask('Look', '--commit', 'HEAD..HEAD'), 1, /changes no file/);
});

test('an attached document is numbered and can be cited from anywhere, and a range arrives whole up to 200 lines', async (t) => {
  const w = await world(t);
  const plan = w.write('~/plans/plan.md', Array.from({ length: 300 }, (_, index) => `step ${index + 1}\n`).join(''));
  w.write('~/plans/other.md', 'LEAK_other');
  w.codex.script(
    [say(`plan.md:11-60, ${plan}:301 and \`${w.path('~/plans/other.md')}:1\`\nSTATUS: CONTINUE`)],
    [say('plan.md:1-300\nSTATUS: CONTINUE')],
  );
  const first = expect(
    await w.ask('Look', '--attach', plan),
    0,
    /no-line.*withheld.*\n11\| step 11\n.*\n60\| step 60\n/s,
  );
  assert.match(w.codex.last().prompt, /<attachment>\n1\| step 1\n.*\n300\| step 300\n/s);
  assert.doesNotMatch(first.all, /LEAK/);
  expect(await w.ask('And plan.md:100-140?'), 0, /\n200\| step 200\n… to line 300\n/);
  assert.match(w.codex.last().prompt, /\n100\| step 100\n.*\n140\| step 140\n/s);
});
