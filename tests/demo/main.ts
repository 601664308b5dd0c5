// Both skills, through the real Codex and the real Claude Code. The models are scripted, so no account is needed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { structured, use } from '../support/claude-model.ts';
import { patch, pause, say, shell, tokens } from '../support/codex-model.ts';
import { finding, verdict } from '../support/turns.ts';
import { world } from '../support/world.ts';

const cleanups = [];
const owner = { after: (cleanup) => cleanups.push(cleanup) };
const title = (text) => console.log(`\n━━ ${text} ━━\n`);

/** Runs a command as a person would, with its output on this terminal. */
async function show(w, script, ...args) {
  console.log(`$ ${script} ${args.map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ')}`);
  assert.equal((await w[script](...args, { stdio: 'inherit', env: { NO_COLOR: process.env.NO_COLOR } })).code, 0);
  console.log();
}

const CACHE = `const entries = new Map();

export async function cached(key, load) {
  if (entries.has(key)) return entries.get(key);
  const value = await load(key);
  entries.set(key, value);
  return value;
}
`;

async function debate() {
  const w = await world(owner, { files: { 'src/cache.js': CACHE } });
  w.write('.env', 'API_KEY=synthetic\n');
  w.write(
    '.sparring/question.md',
    'We want to put `cached` (src/cache.js:3) in front of the price service. What could go wrong under load?',
  );
  w.write('.sparring/view.md', 'The map never evicts (src/cache.js:6), so memory is the one risk that I see.');
  w.write(
    '.sparring/answer.md',
    'POINT C1 accepted: confirmed, so we will store the promise\n\nPOINT C2 disputed: there is no such file, and nothing else writes to the map',
  );
  w.codex.script(
    [pause(400), shell('cat -n src/cache.js')],
    [
      pause(400),
      tokens(9200, 310),
      say(
        'The hit path is sound. Misses are not.\n\nPOINT C1 open: concurrent misses each call `load`, since the entry is set only after the await (src/cache.js:4-6)\n\nPOINT C2 open: the warm-up at src/warm.js:12 may overwrite fresh entries\n\nSTATUS: CONTINUE',
      ),
    ],
    [
      pause(400),
      tokens(9900, 120),
      say(
        'POINT C2 withdrawn: I assumed that file without reading it\n\nI missed eviction, and you are right about it. Also drop a promise that rejects.\n\nSTATUS: AGREE',
      ),
    ],
  );
  w.write(
    '.sparring/summary.md',
    'Agreed: store the promise, drop it if it rejects, and cap the map. Nothing is left open.',
  );
  const log = ['--log', 'sparring/cache.md'];
  title('sparring: a debate with a read-only Codex');
  await show(
    w,
    'sparring',
    'ask',
    '--topic',
    'Is the cache safe under load?',
    ...log,
    '--message-file',
    '.sparring/question.md',
    '--position-file',
    '.sparring/view.md',
  );
  await show(w, 'sparring', 'ask', ...log, '--message-file', '.sparring/answer.md');
  await show(w, 'sparring', 'note', ...log, '--message-file', '.sparring/summary.md');
  title('The log');
  console.log(w.read('sparring/cache.md'));
  if (process.env.DEMO_LOG) fs.copyFileSync(w.path('sparring/cache.md'), process.env.DEMO_LOG);
}

const slug = (...steps) =>
  `export const slug = (title) =>\n  title\n${steps.map((step) => `    .${step}`).join('\n')};`;
const [LOWER, DASHES, TRIM] = ['toLowerCase()', "replace(/[^a-z0-9]+/g, '-')", "replace(/^-|-$/g, '')"];
const ACCENTS = "normalize('NFD').replace(/\\p{M}/gu, '')";
const slugTests = (
  cases,
) => `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { slug } from '../src/slug.js';\n
${Object.entries(cases)
  .map(([given, wanted]) => `test('${given}', () => assert.equal(slug('${given}'), '${wanted}'));`)
  .join('\n')}`;

async function feature() {
  const files = {
    'package.json': '{ "name": "blog", "type": "module", "scripts": { "test": "node --test" } }\n',
    'src/words.js': "export const words = (text) => text.split(' ').length;\n",
    'test/words.test.js':
      "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { words } from '../src/words.js';\n\ntest('words', () => assert.equal(words('a b'), 2));\n",
  };
  const w = await world(owner, { files, claude: true });
  const tasks = [
    { id: 1, desc: 'Write slug()', files: ['src/slug.js'] },
    { id: 2, desc: 'Test it', files: ['test/slug.test.js'], depends_on: [1] },
  ];
  w.claude.script(
    [
      use('Write', {
        file_path: w.path('specs/slug.md'),
        content:
          '# Turn titles into slugs\n\nLower case, one dash between words, none at the ends. Accents are dropped.\n',
      }),
    ],
    [structured({ feature: 'Slugs', spec_file: 'specs/slug.md', tasks })],
    verdict('fixes', {
      ...finding('P1', '"Café" becomes "caf"; the spec drops only the accent (src/slug.js:4)'),
      repro: `node -e 'import("./src/slug.js").then(({ slug }) => process.exit(+(slug("Café") !== "cafe")))'`,
    }),
    verdict('pass'),
  );
  const turn = (reply, ...edits) => [[pause(400), ...edits], [say(`${reply}\n\nSTATUS: DONE`)]];
  const cases = { 'Hello, World!': 'hello-world' };
  w.codex.script(
    ...turn('I wrote slug().', patch('src/slug.js', slug(LOWER, DASHES))),
    ...turn('I added a test.', patch('test/slug.test.js', slugTests(cases))),
    ...turn('A dash was left at the end.', patch('src/slug.js', slug(LOWER, DASHES, TRIM))),
    ...turn(
      'FIXED P1-1: accents are stripped first, with a test',
      patch('src/slug.js', slug(ACCENTS, LOWER, DASHES, TRIM)),
      patch('test/slug.test.js', slugTests({ ...cases, Café: 'cafe' })),
    ),
  );
  title('handoff: from one line to a reviewed commit');
  await show(w, 'handoff', 'allow', 'check', 'node --test');
  await show(w, 'handoff', 'run', 'Add a function that turns a title into a URL slug');
  assert.match(w.read('handoff/run.md'), /P1-1: reproduced.*P1-1: after the fix, it no longer reproduces/s);
  title('The commit, and its tests in a fresh clone');
  console.log(w.git('show', '--stat', '--format=%h %B'));
  w.git('clone', '-q', '.', '../clone');
  execFileSync(process.execPath, ['--test', '--test-reporter=spec'], {
    cwd: w.path('../clone'),
    env: w.env,
    stdio: 'inherit',
  });
}

try {
  await debate();
  await feature();
  console.log('\nBoth CLIs were real. Both models were scripted, and the projects synthetic.');
} finally {
  for (const cleanup of cleanups) cleanup();
}
