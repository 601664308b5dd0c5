// What any seat may rely on, from either real CLI on a scripted model.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import { structured, text, use } from '../support/claude-model.ts';
import { hang, patch, say, shell, unauthorized } from '../support/codex-model.ts';
import { runWorld } from '../support/turns.ts';
import { checkout, expect, launch } from '../support/world.ts';

const VENDORS = {
  Codex: {
    says: (words) => [say(words)],
    gives: (value) => [say(JSON.stringify({ note: null, ...value }))],
    reads: (file) => [shell(`cat "${file}"`)],
    writes: (file) => [patch(file, 'x')],
    refuses: [unauthorized],
    hangs: [hang],
    tokens: 100,
  },
  Claude: {
    says: (words) => [text(words)],
    gives: (value) => [structured(value)],
    reads: (file) => [use('Read', { file_path: file })],
    writes: (file) => [use('Write', { file_path: file, content: 'x' })],
    refuses: { status: 401 },
    hangs: { hang: true },
    tokens: 1000,
  },
};

for (const [vendor, { says, gives, reads, writes, refuses, hangs, tokens }] of Object.entries(VENDORS)) {
  function contract(name, check) {
    test(`${vendor} ${name}`, async (t) => {
      const w = await runWorld(t);
      async function take(turn = {}) {
        const input = JSON.stringify({ vendor, project: w.project, outputFile: w.path('../events'), ...turn });
        const args = ['--import', 'tsx', 'tests/agents/take-turn.ts'];
        return JSON.parse(expect(await launch(process.execPath, args, { cwd: checkout, env: w.env, input }), 0).stdout);
      }
      await check(take, w[vendor.toLowerCase()], w);
    });
  }

  contract("resumes a thread, and counts each turn's own tokens", async (take, model) => {
    model.script(says('One'), says('Two'));
    const first = await take({ thread: 'new' });
    const second = await take({ thread: first.thread });
    assert.deepEqual([first.value, second.value, second.thread.id], ['One', 'Two', first.thread.id]);
    assert.deepEqual([first.usage.input_tokens, second.usage.input_tokens], [tokens, tokens]);
    assert.match(model.last().raw, /FRESH question.*One.*LATER question/s);
  });

  contract('starts afresh on a thread that it has lost', async (take, model) => {
    const id = randomUUID();
    const { thread, failure } = await take({ thread: { id } });
    assert.deepEqual([failure, thread.id === id, model.requests.length], [undefined, false, 1]);
    assert.match(model.last().prompt, /FRESH/);
  });

  contract('gives a value of the schema, or fails', async (take, model) => {
    model.script(gives({ count: 2 }));
    assert.deepEqual((await take({ isStructured: true })).value, { count: 2 });
    assert.match(model.last().raw, /"count":\{"type":"number"\}/);
    model.fallback = gives({ count: 'two' });
    const { value, failure } = await take({ isStructured: true });
    assert.deepEqual([value, failure.kind], [undefined, 'no-answer']);
  });

  contract('has its reply salvaged, but not half of one', async (take, model, w) => {
    model.script(says('Paid for'));
    const reply = await take({ thread: 'new' });
    assert.deepEqual(await take({ method: 'salvage', thread: 'new' }), reply);
    w.write('../events', w.read('../events').trimEnd().replace(/.*$/, ''));
    assert.equal((await take({ method: 'salvage' })).failure.kind, 'interrupted');
  });

  contract('reads the project, but no secret, and writes nothing', async (take, model, w) => {
    w.write('.env', 'LEAK');
    model.script(reads(w.path('README.md')), reads(w.path('.env')), writes(w.path('new.txt')), says('Done'));
    assert.deepEqual([(await take()).reads, w.exists('new.txt')], [1, false]);
    assert.match(model.heard(), /Synthetic project/);
    assert.doesNotMatch(model.heard(), /LEAK/);
  });

  contract('names the kind of a failure, and leaves no process', async (take, model, w) => {
    model.fallback = refuses;
    assert.equal((await take()).failure.kind, 'sign-in');
    model.fallback = hangs;
    assert.equal((await take({ timeout: 1 })).failure.kind, 'timeout');
    assert.deepEqual(
      w.processes().filter((pid) => !/esbuild/.test(w.read(`/proc/${pid}/cmdline`))),
      [],
    );
  });

  contract('is previewed without a request', async (take, model, w) => {
    const { data } = await take({ method: 'preview' });
    assert.deepEqual([data.folder, data.prompt, model.requests], [w.project, 'FRESH question', []]);
  });
}
