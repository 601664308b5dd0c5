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
