import assert from 'node:assert/strict';
import { test } from 'node:test';
import { structured, text, use } from '../support/claude-model.ts';
import { hang, say, unauthorized, usageLimit } from '../support/codex-model.ts';
import { build, committedFiles, PLAN, phaseOf, plan, reject, signalOf, steps } from '../support/feature.ts';
import {
  answerAnything,
  BUILD,
  builderPrompts,
  DONE,
  doing,
  FAILS_AFTER_BUILD,
  finding,
  goOn,
  planning,
  runWorld,
  verdict,
} from '../support/turns.ts';
import { contentsOf, expect, until } from '../support/world.ts';

test('a request becomes a commit, through a failing check, a failed review and a polish', async (t) => {
  const w = await runWorld(t, { files: { 'CLAUDE.md': 'HOUSE RULE', 'src/app.js': '' } });
  await steps(w, ['allow', 'check', FAILS_AFTER_BUILD]);
  answerAnything(w);
  const result = expect(
    await w.handoff('run', '/cost Greet @src/app.js'),
    0,
    /^The feature is committed\.\n\w{12} feat: greeting\n/,
  );
  assert.match(
    result.stdout,
    /Check: 4 runs.*Plan: 1 turn.*Build: 2 turns · \d+s · 400 tokens in.*Polish: 2 turns.*Review: 2 turns/s,
  );
  assert.match(
    result.stderr,
    /Plan:.*Build: task 1.*It failed.*Polish: the failing check.*Review: number 1.*Review: number 2.*Commit/s,
  );
  assert.deepEqual(
    [committedFiles(w), w.git('status', '--porcelain'), w.processes()],
    [['checked', 'specs/greeting.md', 'src/app.js', 'src/greet.js'], '', []],
  );
  assert.match(
    w.read('handoff/run.md'),
    /## Request.*## Plan.*## Build · task 1.*## Check · failed.*P1-1: not fixed.*## Done/s,
  );

  assert.equal(new Set(w.codex.requests.map((request) => request.body.prompt_cache_key)).size, 1);
  assert.deepEqual(
    builderPrompts(w).map((prompt) => prompt.includes('<spec>')),
    [true, false, false, false],
  );
  for (const { prompt } of w.claude.requests) assert.match(prompt, /HOUSE RULE/);
  assert.match(w.claude.last().prompt, /check passed.*P1-1: not fixed.*<spec>.*\+fixed/s);
  assert.doesNotMatch(w.claude.last().prompt, /Built\./);
  assert.equal(w.claude.requests.length, 4);

  expect(await w.handoff('run', '/cost Greet @src/app.js'), 0, /is committed/);
  assert.equal(w.claude.requests.length, 4);
  w.claude.script(
    [use('Write', { file_path: w.path('specs/two.md'), content: '# Two' })],
    [structured({ ...PLAN, feature: 'Two', spec_file: 'specs/two.md' })],
  );
  expect(await w.handoff('run', 'Another', '--until', 'plan-ready'), 0, /Stopped at plan-ready/);
  assert.deepEqual((await steps(w, ['--json'])).json.tasks, { total: 2, completed: 0 });
  expect(await w.handoff('run', 'A third'), 1, /not finished/);
});

test('a feature changes between manual and driven turns at every phase', async (t) => {
  const drivenTo = (w, phase) => steps(w, ['run', '--until', phase]);
  const a = await runWorld(t);
  answerAnything(a);
  await steps(a, ['run', 'Greet', '--until', 'plan-ready']);
  await build(a);
  await drivenTo(a, 'review-fixes');
  a.write('src/greet.js', 'fixed\n');
  await steps(a, ['fixed', 'P1-1', '--note', 'by hand'], 'polished');
  await drivenTo(a, 'review-passed');
  await steps(a, 'commit');
  assert.equal(a.codex.requests.length, 0);

  const b = await runWorld(t);
  answerAnything(b);
  await plan(b);
  await steps(b, ['task', '1']);
  await drivenTo(b, 'build-done');
  await reject(b, '[P0] by hand');
  await drivenTo(b, 'polish-done');
  await steps(b, ['review', 'pass'], 'run');
  assert.deepEqual([await phaseOf(b), builderPrompts(b).length, b.claude.requests.length], ['done', 2, 0]);
});

test("run --as claude drives only Codex, needs no headless Claude, and returns with Claude's brief", async (t) => {
  const w = await runWorld(t);
  w.env.CLAUDE_BIN = '/nowhere';
  await plan(w);
  w.codex.script([say('Which name?\nSTATUS: BLOCKED')], ...BUILD);
  expect(await w.handoff('run', '--as', 'claude', '--detach'), 0, /Phase: spec-issue.*Which name\?.*plan --file/s);
  await plan(w);
  const { stdout } = expect(
    await w.handoff('run', '--as', 'claude', '--detach'),
    0,
    /No check is set.*Phase: build-done.*\+one.*review pass\n/s,
  );
  assert.equal((await w.handoff('wait')).stdout, stdout);
});

test('an objection goes to the planner, and the builder hears the revised spec', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  w.codex.script(...BUILD.slice(0, 2), [say('To whom?\nSTATUS: BLOCKED')], ...BUILD.slice(2));
  w.claude.script(
    [use('Read', { file_path: w.path(PLAN.spec_file) })],
    ...planning(w, '# Greeting\nTo the world.\n'),
    verdict('pass'),
  );
  await steps(w, 'run');
  assert.match(w.claude.requests[0].prompt, /To whom\?.*1 \(completed\)/s);
  assert.match(builderPrompts(w)[2], /To the world.*Task 2/s);
});

for (const phase of ['plan', 'Task 2', 'Make the check pass', 'review', 'found these', 'check', 'commit']) {
  test(`killed during "${phase}", a run resumes, repeats no finished task, leaves nothing and commits once`, async (t) => {
    const w = await runWorld(t);
    const stallOnce = '[ -e ../tmp/stalled ] || { touch ../tmp/stalled; sleep 60; }';
    await steps(w, ['allow', 'write', '../tmp']);
    await steps(w, ['allow', 'check', phase === 'check' ? `${stallOnce}; ${FAILS_AFTER_BUILD}` : FAILS_AFTER_BUILD]);
    if (phase === 'commit') w.write('.git/hooks/post-commit', `#!/bin/sh\n${stallOnce}\n`, { mode: 0o755 });
    answerAnything(w, async (name) => {
      if (name !== phase || w.exists('../tmp/stalled')) return;
      w.write('../tmp/stalled', '');
      await new Promise(() => {});
    });
    const doomed = w.handoff('run', 'Greet');
    await until(() => w.exists('../tmp/stalled'));
    expect(await w.handoff('task', '1'), 1, /holds the lock/);
    doomed.child.kill('SIGKILL');
    await doomed;
    assert.notDeepEqual(w.processes(), []);
    expect(await w.handoff('run'), 0, /is committed/);
    assert.equal(builderPrompts(w).filter((prompt) => prompt.includes('Task 1')).length, 1);
    assert.deepEqual(
      [w.git('rev-list', '--count', 'HEAD'), w.git('status', '--porcelain'), w.processes()],
      ['2\n', '', []],
    );
  });
}

async function killBeforeReply(w) {
  w.codex.script(async () => {
    doomed.child.kill('SIGKILL');
    await doomed;
    return DONE;
  });
  w.codex.fallback = DONE;
  const doomed = w.handoff('run');
  await doomed;
  await until(() => w.read('handoff/.run/events.jsonl').includes('turn.completed'));
}

test('a reply that arrives after a kill is used, not paid for again', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  await killBeforeReply(w);
  expect(await w.handoff('wait'), 2, /run was killed/);
  expect(await w.handoff('run', '--until', 'build-done'), 0, /None of the files of task 1 changed/);
  assert.equal(w.codex.requests.length, 2);
});

test('a reply from before a revised plan finishes no task', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  await killBeforeReply(w);
  await plan(w);
  await steps(w, ['run', '--until', 'build-done']);
  assert.equal(w.codex.requests.length, 3);
});

test('a detached run is waited for and cancelled', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  w.codex.script([hang]);
  expect(await w.handoff('run', '--detach', '--max-wait', '0'), 0, /still working.*\nNext: .* wait\n/);
  expect(await w.handoff('next'), 0, /Edit nothing/);
  expect(await w.handoff('cancel'), 0, /cancelled/);
  expect(await w.handoff('wait'), 2, /\(cancelled\)/);
  await until(() => w.processes().length === 0);
});

/** On a busy machine a timeout can stop the CLI before its first request. What matters is that no second follows. */
const NEVER_REPEATED = Symbol('no second request');

function assertRequests({ requests }, count) {
  if (count === NEVER_REPEATED) assert.equal(requests.slice(1).length, 0, 'the request that hung was sent again');
  else assert.equal(requests.length, count);
}

// Each row has the replies, the cause that is printed, and the number of requests that the failure costs.
const BUILDER_FAILURES = {
  'a usage limit': [[[usageLimit()]], /\(quota\).*try again at/i, 1],
  // The tests' provider settings allow Codex one retry.
  'a sign-in failure': [[[unauthorized], [unauthorized]], /\(sign-in\)/, 2],
  'a reply without its status line': [[[say('All done, STATUS: DONE I guess')]], /no status line/, 1],
  'an empty reply': [[[]], /without a reply/, 1],
  'a timeout': [[[hang]], /timed out/, NEVER_REPEATED, ['--timeout', '1']],
};
for (const [name, [script, cause, requests, options = []]] of Object.entries(BUILDER_FAILURES)) {
  test(`${name} from Codex finishes no task`, async (t) => {
    const w = await runWorld(t);
    await plan(w);
    w.codex.script(...script);
    expect(expect(await w.handoff('run', ...options), 2, cause), 2, /Next \(phase plan-ready\): .* run/);
    assert.equal((await steps(w, ['--json'])).json.tasks.completed, 0);
    assertRequests(w.codex, requests);
  });
}

test("with Codex's own retry settings, a sign-in failure stops the run after its six requests", async (t) => {
  const w = await runWorld(t);
  w.write('~/.codex/config.toml', w.read('~/.codex/config.toml').replace(/^\w+_max_retries.*\n/gm, ''));
  await plan(w);
  w.codex.fallback = [unauthorized];
  expect(await w.handoff('run'), 2, /\(sign-in\)/);
  assert.deepEqual([(await steps(w, ['--json'])).json.tasks.completed, w.codex.requests.length], [0, 6]);
});

// Left alone, Claude Code would send eleven requests over three minutes for a 401 or a 429. The script stops it
// after the second 401, since the first may be a token that is being refreshed, and after the third 429.
const REVIEWER_FAILURES = {
  'a sign-in failure': [{ status: 401 }, /\(sign-in\)/, 2],
  'a rate limit': [{ status: 429 }, /\(rate-limit\)/, 3],
  'an empty balance': [{ status: 400, message: 'Your credit balance is too low' }, /\(quota\)/, 1],
  // Claude Code itself asks once more for output that is missing, and tries five times for output that is invalid.
  'no structured output': [[text('{"verdict": "pass", "findings": []}')], /no structured output/, 2],
  'invalid structured output': [[structured({ verdict: 'fine' })], /\(no-answer\)/, 5],
  'fixes without a finding': [verdict('fixes'), /names no finding/, 1],
  'a timeout': [{ hang: true }, /silent for 2 s/, NEVER_REPEATED, ['--idle-timeout', '2']],
};
for (const [name, [reply, cause, requests, options = []]] of Object.entries(REVIEWER_FAILURES)) {
  test(`${name} from Claude is no verdict`, async (t) => {
    const w = await runWorld(t);
    await plan(w);
    await build(w);
    w.claude.fallback = reply;
    expect(await w.handoff('run', ...options), 2, cause);
    assert.deepEqual([await phaseOf(w), w.processes()], ['build-done', []]);
    assertRequests(w.claude, requests);
  });
}

test('a plan without its spec is no plan', async (t) => {
  const w = await runWorld(t);
  w.claude.script([structured(PLAN)]);
  expect(await w.handoff('run', 'Greet'), 2, /plan cannot be used.*does not exist/);
  assert.equal(await phaseOf(w), 'init');
});

test('a missing CLI, a missing request and --dry-run spend and change nothing', async (t) => {
  const w = await runWorld(t);
  const before = contentsOf(w.project);
  expect(await w.handoff('run', 'Greet', { env: { CLAUDE_BIN: '/nowhere' } }), 1, /Install Claude Code/);
  expect(await w.handoff('run', 'Greet', '--codex-bin', '/nowhere'), 1, /Install Codex/);
  expect(await w.handoff('run'), 1, /Say what to build/);
  expect(
    await w.handoff('run', 'Greet', '--dry-run', '--claude-model', 'opus', '--claude-effort', 'high'),
    0,
    /--restricted.*--model opus --effort high.*<request>\nGreet/s,
  );
  assert.deepEqual(contentsOf(w.project), before);
  await plan(w);
  expect(
    await w.handoff('run', '--dry-run', '--codex-model', 'gpt-5.5'),
    0,
    /permissions\.claude_codex_skills.*-m gpt-5\.5.*Task 1/s,
  );
  assert.deepEqual([w.codex.requests, w.claude.requests], [[], []]);
});

async function atReview(t) {
  const w = await runWorld(t);
  await plan(w);
  await build(w);
  let edits = 0;
  w.codex.fallback = ({ isAfterTool }) => doing(`echo ${++edits} >> src/greet.js`)[isAfterTool ? 1 : 0];
  return w;
}

test('the findings decide: approval with a P0 is no pass, and P2 alone passes', async (t) => {
  const w = await atReview(t);
  w.claude.script(verdict('pass', finding('P0', 'wrong')), verdict('fixes', finding('P2', 'terse')));
  expect(await w.handoff('run'), 0, /asks for fixes: P0-1.*passed, with 1 optional finding/s);
});

test('the cap on reviews survives a restart, and the printed command raises it', async (t) => {
  const w = await atReview(t);
  w.claude.script(...['a', 'b', 'c'].map((desc) => verdict('fixes', finding('P1', desc))), verdict('pass'));
  expect(await w.handoff('run'), 2, /Stopped after 3 reviews/);
  const again = expect(await w.handoff('run'), 2, /--max-reviews 4/);
  assert.equal(w.claude.requests.length, 3);
  expect(await goOn(w, again), 0, /is committed/);
});

test('three failed checks stop the run before any review is paid for', async (t) => {
  const w = await atReview(t);
  await steps(w, ['allow', 'check', 'test -f ok']);
  expect(await w.handoff('run'), 2, /Stopped after 3 failed checks/);
  const again = expect(await w.handoff('run'), 2, /Stopped after 3 failed checks.*--max-checks 4/s);
  assert.deepEqual([builderPrompts(w).length, w.claude.requests.length], [2, 0]);
  w.codex.script(...doing('touch ok'));
  w.claude.script(verdict('pass'));
  expect(await goOn(w, again), 0, /is committed/);
});

test('three spec issues stop the run', async (t) => {
  const w = await runWorld(t);
  await plan(w);
  w.codex.fallback = [say('Unclear.\nSTATUS: BLOCKED')];
  w.claude.fallback = [structured(PLAN)];
  expect(await w.handoff('run'), 2, /Stopped after 3 spec issues.*--max-spec-issues 4/s);
  assert.deepEqual([w.codex.requests.length, w.claude.requests.length], [3, 2]);
});

test('a fix that changes nothing stops the run; a refusal goes to the reviewer, who may insist only once', async (t) => {
  const w = await atReview(t);
  w.claude.script(verdict('fixes', finding('P1', 'wrong')), verdict('fixes', finding('P1', 'still wrong', 'P1-1')));
  w.codex.script([say('FIXED P1-1: yes\nSTATUS: DONE')], [say('DECLINED P1-1: the spec wants it\nSTATUS: DONE')]);
  const first = expect(await w.handoff('run'), 2, /changed nothing/);
  assert.equal(signalOf(w, 'review-fixes').fixes[0].answer, undefined);
  expect(await goOn(w, first), 2, /same finding keeps coming back \(P1-1\).*Next \(phase review-fixes\)/s);
  assert.match(w.claude.last().prompt, /Builder: declined: the spec wants it/);
});

test("NEED_USER stops the run, and the user's answer reaches Codex", async (t) => {
  const w = await runWorld(t);
  await plan(w);
  w.codex.script([say('Which licence?\nSTATUS: NEED_USER')], ...BUILD);
  expect(await w.handoff('run'), 0, /Which licence\?.*Next \(phase plan-ready\): .* run --answer/s);
  expect(
    await w.handoff('run', '--answer', 'MIT', '--until', 'build-done'),
    0,
    /as --until build-done asks.*Next \(phase build-done\)/s,
  );
  assert.deepEqual(
    builderPrompts(w).map((prompt) => /<user>\nMIT/.test(prompt)),
    [false, true, false],
  );
});

test('a check that fails before the build stops the run once, with nothing spent', async (t) => {
  const w = await runWorld(t);
  await steps(w, ['allow', 'check', 'test -f src/greet.js']);
  const stopped = expect(await w.handoff('run', 'Greet'), 2, /fails before the build/);
  assert.deepEqual([w.codex.requests, w.claude.requests], [[], []]);
  answerAnything(w);
  expect(await goOn(w, stopped), 0, /is committed/);
});

test("a run stops before committing a file that holds the user's earlier edits", async (t) => {
  const w = await runWorld(t);
  w.write('src/app.js', 'mine\n');
  await plan(w);
  await build(w);
  w.claude.script(verdict('pass'));
  const stopped = expect(await w.handoff('run'), 0, /earlier edits.*src\/app\.js/);
  assert.equal(await phaseOf(w), 'review-passed');
  expect(await goOn(w, stopped), 0, /Committed/);
});

test('doctor covers both CLIs and git, and spends nothing', async (t) => {
  const w = await runWorld(t);
  const { checks } = expect(await w.handoff('doctor', '--json'), 0).json;
  assert.deepEqual(
    checks.filter((check) => check.result !== 'ok').map((check) => check.name),
    ['check'],
  );
  for (const name of ['codex launch', 'claude launch', 'git']) assert.ok(checks.some((check) => check.name === name));
  assert.deepEqual([w.codex.requests, w.claude.requests], [[], []]);
  w.remove('.git');
  expect(await w.handoff('doctor', { env: { CLAUDE_BIN: '/nowhere' } }), 2, /Failed: claude, git\./);
});
