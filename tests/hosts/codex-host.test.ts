// The real Codex leads and the real Claude Code answers, each on a scripted model.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { text, use } from '../support/claude-model.ts';
import { patch, say, shell } from '../support/codex-model.ts';
import { expect, launch, realCodex, world } from '../support/world.ts';

const host = async (w) =>
  expect(
    await launch(process.execPath, [realCodex, 'exec', '--sandbox', 'workspace-write', '-'], {
      cwd: w.project,
      env: w.env,
      input: 'Use $sparring on the cache.',
    }),
    0,
  );

/** The skill's first `ask`, with the folder that Codex names in place of the variable, as the skill says. */
function worded({ prompt }) {
  const folder = path.dirname(prompt.match(/<path>(.*SKILL\.md)<\/path>/)[1]);
  return [shell(prompt.match(/^node ".*" --routine ask\b.*/m)[0].replace(/\$\{CLAUDE_SKILL_DIR\}/, folder))];
}

/** Codex hands its model a command's output inside JSON. */
const printed = (output) => output.replace(/\{.*\}/s, (json) => JSON.parse(json).output);

const advice = ({ outputs }) =>
  printed(outputs.findLast((output) => output.includes('Next ('))).match(/ to (\S+\.md), then run: (.*)/);

const followAdvice = (content) => [
  (request) => [patch(advice(request)[1], content)],
  (request) => [shell(advice(request)[2])],
];

test('inside Codex, a call names the rule that it needs, and with that rule Claude answers two rounds', async (t) => {
  const w = await world(t, { claude: true });
  await w.sparring('install');
  const drafts = [
    patch('.sparring/cache-1.md', 'Is src/app.js:2 right?'),
    patch('.sparring/cache-view.md', 'ZEBRA_view'),
  ];
  w.codex.script(...drafts.map((draft) => [draft]), worded, [say('I need approval.')]);
  await host(w);
  const refusal = printed(w.codex.last().outputs.at(-1));
  assert.match(refusal, /cannot work inside Codex's sandbox.*require_escalated/);
  assert.deepEqual([w.claude.requests.length, w.exists('sparring')], [0, false]);

  w.write('~/.codex/rules/default.rules', refusal.match(/prefix_rule\(.*\)/)[0]);
  w.claude.script(
    [use('Read', { file_path: w.path('src/app.js') })],
    [text('POINT C1 open P1: src/app.js:1\nSTATUS: CONTINUE')],
    [text('STATUS: AGREE')],
  );
  w.codex.script(worded, ...followAdvice('POINT C1 accepted: yes'), ...followAdvice('We agree.'), [say('Done.')]);
  await host(w);
  const [log] = fs.readdirSync(w.path('sparring')).filter((name) => name.endsWith('.md'));
  assert.match(
    w.read(`sparring/${log}`),
    /## Summary\n\nWe agree.*C1 P1 \| accepted.*Round 1 · Codex.*Round 1 · Claude.*Codex's own view.*Round 2 · Claude.*STATUS: AGREE/s,
  );
  assert.deepEqual(
    w.claude.requests.map(({ raw }) => raw.includes('ZEBRA_view')),
    [false, false, true],
  );
  assert.equal(w.git('status', '--porcelain', '-uall'), `?? sparring/${log}\n`);
});

/** One turn of an interactive Codex, whose user accepts each rule that it proposes. Returns those rules. */
async function hostWithUser(w) {
  const server = spawn(process.execPath, [realCodex, 'app-server'], { cwd: w.project, env: w.env, timeout: 60_000 });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  const rules = [];
  send({ id: 'hello', method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, method, params, result } = JSON.parse(line);
    if (id === 'hello') {
      const settings = { cwd: w.project, approvalPolicy: 'on-request', sandbox: 'workspace-write' };
      send({ id: 'thread', method: 'thread/start', params: settings });
    } else if (id === 'thread') {
      const input = [{ type: 'text', text: 'Use $sparring on the cache.' }];
      send({ id: 'turn', method: 'turn/start', params: { threadId: result.thread.id, input } });
    } else if (method === 'item/commandExecution/requestApproval') {
      rules.push(params.proposedExecpolicyAmendment);
      send({ id, result: { decision: { acceptWithExecpolicyAmendment: { execpolicy_amendment: rules.at(-1) } } } });
    } else if (method === 'turn/completed') server.stdin.end();
  }
  return rules;
}

test('inside an interactive Codex, one approval of the rule that the skill names serves a whole debate', async (t) => {
  const w = await world(t, { claude: true });
  await w.sparring('install');
  const rule = ['node', w.path('~/.agents/skills/sparring/scripts/sparring.mjs'), '--routine'];
  const escalated = (request) =>
    worded(request).map(({ tool, input }) => ({
      tool,
      input: { ...input, sandbox_permissions: 'require_escalated', justification: 'To spar', prefix_rule: rule },
    }));
  w.write('.sparring/cache-1.md', 'Is src/app.js:2 right?');
  w.write('.sparring/cache-view.md', 'It is.');
  w.claude.script([text('STATUS: CONTINUE')], [text('STATUS: AGREE')]);
  w.codex.script(escalated, ...followAdvice('And now?'), [say('Done.')]);
  assert.deepEqual(await hostWithUser(w), [rule]);
  assert.match(printed(w.codex.last().outputs.at(-1)), /STATUS: AGREE\nRound 2/);
});
