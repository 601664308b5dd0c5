// Findings that come with a repro, a second reviewer, and later reviews, on the real CLIs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { measureReviews } from '../bench/recheck.ts';
import { use } from '../support/claude-model.ts';
import { say, shell, unauthorized } from '../support/codex-model.ts';
import { build, commitCount, phaseOf, plan, reject, signalOf, steps } from '../support/feature.ts';
import { listen } from '../support/loopback.ts';
import { builderPrompts, doing, finding, runWorld, verdict } from '../support/turns.ts';
import { expect, until } from '../support/world.ts';

const REPRO = 'grep -q fixed src/greet.js || { echo STILL-WRONG; exit 1; }';
const shown = (repro = REPRO, desc = 'wrong') => ({ ...finding('P1', desc), repro });
const codexVerdict = (word, ...findings) => [say(JSON.stringify({ verdict: word, findings }))];
const fixing = (text) => doing(`echo ${text} >> src/greet.js`, 'FIXED P1-1: done\nSTATUS: DONE');

async function built(t, options = {}) {
  const w = await runWorld(t, options);
  await plan(w);
  await build(w);
  return w;
}

test('a finding is reproduced, goes back unreviewed while it still fails, and is shown fixed', async (t) => {
  const w = await built(t);
  w.claude.script(verdict('fixes', shown()), verdict('pass'));
  await steps(w, ['run', '--until', 'review-fixes']);
  const [{ reproduced, repro_output }] = signalOf(w, 'review-fixes').fixes;
  assert.deepEqual([reproduced, repro_output], [true, 'STILL-WRONG']);
  w.codex.script(...fixing('attempt'), ...fixing('fixed'));
  await steps(w, 'run');
  const [first, again] = builderPrompts(w);
  assert.match(first, /Result: reproduced.*STILL-WRONG.*Keep each case.*as a test/s);
  assert.match(again, /still reproduce after your fix.*STILL-WRONG/s);
  assert.equal(w.claude.requests.length, 2);
  assert.match(w.claude.requests[0].prompt, /give a "repro"/);
  for (const text of [w.claude.last().prompt, w.read('handoff/run.md')])
    assert.match(text, /Result: reproduced.*no longer reproduces/s);
});

test('a repro that keeps failing is capped, and one that the builder declines goes to the reviewer', async (t) => {
  const w = await built(t);
  w.claude.script(verdict('fixes', shown()), verdict('pass'));
  w.codex.script(...fixing('a'), ...fixing('b'), [say('DECLINED P1-1: the repro is wrong\nSTATUS: DONE')]);
  expect(await w.handoff('run', '--max-checks', '2'), 2, /after 2 failed checks and repros.*--max-checks 3/s);
  assert.equal(w.claude.requests.length, 1);
  await steps(w, 'run');
  assert.match(w.claude.last().prompt, /it still reproduces.*Builder: declined/s);
});

test('a repro cannot write, read a secret, reach the network or run for ever, and no finding is dropped', async (t) => {
  const w = await built(t);
  let visits = 0;
  const visit = (_, __, response) => response.end(String(++visits));
  // Codex keeps 127.0.0.1 from its proxy, and gives each command one of its own.
  const [server, beyond] = [await listen(visit), await listen(visit, '127.0.0.2')];
  for (const each of [server, beyond]) t.after(each.close);
  for (const name of ['.env', '~/notes.txt']) w.write(name, 'LEAK_file');
  w.env.SOME_TOKEN = 'LEAK_variable';
  await steps(w, ['allow', 'network']);
  const repros = [
    'touch planted src/greet.js handoff/x',
    'cat .env ~/notes.txt; echo $SOME_TOKEN; false',
    `node -e 'fetch("${server.url}")'`,
    'sleep 600',
    'no-such-program',
    'touch "$TMPDIR/mine"',
    `curl -s ${beyond.url}; false`,
    'echo "CacheWarning: $(mkdir .cache 2>&1)"; false',
  ];
  w.claude.script(verdict('fixes', ...repros.map((repro, index) => shown(repro, `fault ${index}`))));
  await steps(w, ['run', '--until', 'review-fixes', '--check-timeout', '3']);
  const results = signalOf(w, 'review-fixes').fixes.map((fix) => fix.reproduced);
  assert.deepEqual(results, [undefined, undefined, true, undefined, undefined, false, undefined, true]);
  assert.doesNotMatch(w.read('handoff/review-fixes.json') + w.read('handoff/run.md'), /LEAK_/);
  assert.deepEqual([visits, w.exists('planted'), w.processes()], [0, false, []]);
  assert.match((await steps(w, 'next')).stdout, /could not run.*did not end within 3 s.*not reproduced/s);
});

test('by hand, review runs the repro and polished runs it again', async (t) => {
  const w = await built(t);
  expect(await reject(w, { verdict: 'fixes', findings: [shown()] }), 0, /P1-1: reproduced/);
  await steps(w, ['fixed', 'P1-1', '--note', 'done']);
  expect(await w.handoff('polished'), 2, /still reproduces.*STILL-WRONG/s);
  w.write('src/greet.js', 'fixed\n');
  await steps(w, ['fixed', 'P1-1', '--note', 'now'], 'polished');
  assert.match((await steps(w, 'next')).stdout, /no longer reproduces/);
});

test('with no proven sandbox a repro is not run, and has no result', async (t) => {
  const w = await built(t, { fake: true });
  expect(await reject(w, { verdict: 'fixes', findings: [shown('touch ran; false')] }), 0, /could not run/);
  assert.deepEqual([signalOf(w, 'review-fixes').fixes[0].reproduced, w.exists('ran')], [undefined, false]);
});

test('Codex reviews alone, read-only and at high effort, with no Claude installed', async (t) => {
  const w = await built(t);
  w.env.CLAUDE_BIN = 'absent';
  w.codex.script([shell('touch planted')], codexVerdict('pass'));
  await steps(w, ['run', '--reviewer', 'codex']);
  assert.deepEqual([w.codex.last().body.reasoning.effort, w.exists('planted'), commitCount(w)], ['high', false, 2]);
});

test('both review at once, blind to each other and to the builder, and either can block', async (t) => {
  const w = await built(t);
  w.write('handoff/run.md', 'LEAK_builder');
  const reads = ['run.md', '.run/1-events.jsonl'].map((name) => use('Read', { file_path: w.path(`handoff/${name}`) }));
  w.claude.script(
    async () => {
      await until(() => w.codex.requests.length > 1);
      return reads;
    },
    verdict('pass', finding('P2', 'LEAK_claude')),
  );
  w.codex.script(
    [say('LEAK_codex', 'commentary'), shell('true')],
    async () => {
      await until(
        () => w.exists('handoff/.run/events.jsonl') && /LEAK_claude/.test(w.read('handoff/.run/events.jsonl')),
      );
      return [shell('grep -rsh "L[E]AK" handoff')];
    },
    codexVerdict('fixes', finding('P0', 'from Codex')),
  );
  await steps(w, ['run', '--reviewer', 'both', '--until', 'review-fixes']);
  assert.doesNotMatch(w.claude.heard(), /LEAK_(builder|codex)/);
  assert.doesNotMatch(w.codex.heard(), /LEAK_(builder|claude)/);
  assert.deepEqual(
    signalOf(w, 'review-fixes').fixes.map(({ id }) => id),
    ['P0-1', 'P2-1'],
  );
});

for (const [name, reply] of [
  ['fails', [unauthorized]],
  ['names no finding', codexVerdict('fixes')],
]) {
  test(`a reviewer that ${name} is no pass, and the other is not asked again`, async (t) => {
    const w = await built(t);
    w.claude.script(verdict('pass'));
    w.codex.fallback = reply;
    expect(await w.handoff('run', '--reviewer', 'both'), 2, /Codex failed.*--reviewer both/s);
    assert.equal(await phaseOf(w), 'build-done');
    w.codex.fallback = codexVerdict('pass');
    await steps(w, ['run', '--reviewer', 'both']);
    assert.deepEqual([w.claude.requests.length, commitCount(w)], [1, 2]);
  });
}

test('a run that is killed while both review leaves neither at work', async (t) => {
  const w = await built(t);
  for (const model of [w.claude, w.codex]) model.script(() => new Promise(() => {}));
  const doomed = w.handoff('run', '--reviewer', 'both');
  await until(() => w.claude.requests.length > 0 && w.codex.requests.length > 0);
  doomed.child.kill('SIGKILL');
  await doomed;
  await w.handoff('cancel');
  assert.deepEqual(w.processes(), []);
});

test('a later review gets what changed since, and the whole diff in a file', async (t) => {
  const w = await built(t);
  w.claude.script(verdict('fixes', finding('P1', 'wrong')), verdict('pass'));
  w.codex.script(...doing('echo LATER >> src/greet.js; echo NEW > src/new.js'));
  await steps(w, 'run');
  const { prompt } = w.claude.last();
  assert.match(prompt, /P1-1: wrong.*since the last review.*\+LATER.*\+NEW/s);
  assert.doesNotMatch(prompt, /\+export/);
  assert.match(w.read(prompt.match(/whole diff is in (.*\.diff)/)[1]), /\+export \* from.*\+LATER/s);
});

test('for a large change and a small fix, the second review is under half the first', async (t) => {
  const [first, second] = await measureReviews(t);
  assert.ok(second * 2 < first, `${first} and ${second}`);
});
