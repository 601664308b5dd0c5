import { say } from '../support/codex-model.ts';
import { answerAnything, runWorld } from '../support/turns.ts';
import { launch, realCodex } from '../support/world.ts';
import { owner, ratio, table } from './measure.ts';
import { measureRecheck, measureReviews } from './recheck.ts';

async function recheck() {
  const { change, plain, sparring } = await measureRecheck(owner);
  const row = (name, [review, again]) => [
    name,
    review,
    again,
    review + again,
    ratio(plain[0] + plain[1], review + again),
  ];
  table(
    `Bytes that are new on their thread, for a change of ${change} bytes and then a small fix`,
    ['', 'Review', 'Re-check', 'Both', 'Times fewer'],
    [row('Two plain `codex exec` reviews', plain), row('Sparring with `--diff`', sparring)],
  );
}

async function reviews() {
  const [first, second] = await measureReviews(owner);
  table(
    'Reviews in a run, for the same change and fix',
    ['First, bytes', 'Second, bytes', 'Times fewer'],
    [[first, second, ratio(first, second)]],
  );
}

export async function bytes() {
  const w = await runWorld(owner);
  w.write('~/.codex/config.toml', `openai_base_url = "${w.codex.url}"\n[analytics]\nenabled = false\n`);
  w.env.CODEX_API_KEY = 'dummy';
  await launch(process.execPath, [realCodex, 'exec', '--json', '--sandbox', 'read-only', '-'], {
    cwd: w.project,
    env: w.env,
    input: 'Hi',
  });
  const plain = w.codex.last().bytes;
  const reply = `${'A sentence of the answer. '.repeat(40)}See src/app.js:1 and src/app.js:2.\nSTATUS: CONTINUE`;
  w.codex.fallback = [say(reply)];
  const rows = [['Plain `codex exec --sandbox read-only`', plain, '']];
  const { stdout } = await w.ask('Hi', '--detach');
  rows.push(['Sparring, round 1', w.codex.last().bytes, ratio(w.codex.last().bytes, plain)]);
  await w.ask('Hi');
  rows.push(['Sparring, round 2', w.codex.last().bytes, ratio(w.codex.last().bytes, plain)]);
  answerAnything(w);
  const run = await w.handoff('run', 'Greet');
  rows.push(['Builder, first task', w.codex.requests[3].bytes, ratio(w.codex.requests[3].bytes, plain)]);
  rows.push(['Planner', w.claude.requests[0].bytes, ''], ['Reviewer', w.claude.requests[2].bytes, '']);
  table('Request size', ['', 'Bytes', 'Over plain Codex'], rows);
  console.log(
    `\nA round costs the host one Write and one command. For a reply of ${reply.length} bytes with two citations, it prints ${Buffer.byteLength(stdout)}.`,
  );
  console.log(
    `A whole run of two tasks and two reviews is one command, and prints ${Buffer.byteLength(run.all)} bytes.`,
  );
  await recheck();
  await reviews();
}
