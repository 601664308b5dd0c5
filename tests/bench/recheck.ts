import { plan, steps } from '../support/feature.ts';
import { doing, finding, runWorld, verdict } from '../support/turns.ts';
import { expect, launch, realCodex, world } from '../support/world.ts';

const QUESTION = 'Review this change.';

const CHANGE = Array.from(
  { length: 820 },
  (_, index) => `export const limit${index} = (value) => value < ${index + 1000};\n`,
).join('');

/** For each request of one thread, its bytes without the instructions, tools and items that an earlier one carried. */
function newBytes(requests) {
  const carried = new Set();
  return requests.map(({ body, bytes }) => {
    const parts = [body.instructions, body.tools, ...body.input].filter(Boolean).map((part) => JSON.stringify(part));
    const repeated = parts.filter((part) => carried.has(part));
    for (const part of parts) carried.add(part);
    return bytes - Buffer.byteLength(repeated.join(''));
  });
}

/** A 40 KB change is reviewed, gets a small fix, and is reviewed again: by two plain calls, and in one discussion. */
export async function measureRecheck(owner) {
  const w = await world(owner);
  w.write('~/.codex/config.toml', `openai_base_url = "${w.codex.url}"\n[analytics]\nenabled = false\n`);
  w.env.CODEX_API_KEY = 'dummy';
  const [plain, rounds] = [[], []];
  for (const content of [CHANGE, CHANGE.replace('value < 1400', 'value <= 1400')]) {
    w.git('add', w.write('src/limits.js', content));
    const input = `${QUESTION}\n\n${w.git('diff', 'HEAD')}`;
    const args = [realCodex, 'exec', '--json', '--sandbox', 'read-only', '-'];
    expect(await launch(process.execPath, args, { cwd: w.project, env: w.env, input }), 0);
    plain.push(w.codex.last().bytes);
    expect(await w.ask(QUESTION, '--diff'), 0);
    rounds.push(w.codex.last());
  }
  return { change: CHANGE.length, plain, sparring: newBytes(rounds) };
}

/** The size of each review's request in a run, which begins afresh each time, for the same change and fix. */
export async function measureReviews(owner) {
  const w = await runWorld(owner);
  await plan(w);
  w.write('src/greet.js', CHANGE);
  await steps(w, ['task', '1'], ['task', '2'], 'built');
  w.claude.script(verdict('fixes', finding('P1', 'Off by one at src/greet.js:401')), verdict('pass'));
  w.codex.script(...doing("sed -i 's/value < 1400/value <= 1400/' src/greet.js"));
  await steps(w, 'run');
  return w.claude.requests.map((request) => request.bytes);
}
