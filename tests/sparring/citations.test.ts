import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { expect, world } from '../support/world.ts';

const numbered = (name) => Array.from({ length: 300 }, (_, index) => `${name} says ${index + 1}\n`).join('');
const FILES = [
  'src/a.ts',
  'src/deep/only.py',
  'src/index.ts',
  'lib/index.ts',
  'app/[id]/page.tsx',
  'app/(auth)/login.tsx',
  'my docs/read me.md',
  '文档/设计.md',
  'Makefile',
  'bin/run',
  '.github/ci.yml',
  'src/__init__.py',
  'src/a+b@2x.css',
];

async function project(t) {
  const w = await world(t, {
    fake: true,
    git: false,
    files: Object.fromEntries(FILES.map((name) => [name, numbered(name)])),
  });
  for (const [folder, length] of [
    ['a', 10],
    ['b', 2000],
    ['c', 30],
  ])
    w.write(`${folder}/config.ts`, 'x\n'.repeat(length));
  w.write('shaders/sky.wgsl', 'x');
  w.write('.env', 'LEAK');
  w.write('node_modules/x/.env', 'LEAK');
  w.write('~/private.txt', 'LEAK');
  w.write('plain.conf', 'LEAK');
  w.write('.git/config', 'LEAK');
  w.write('logo.png', Buffer.from('LEAK\0'));
  const links = {
    'out.txt': '~/private.txt',
    outdir: '~',
    'innocent.txt': '.env',
    '.env.local': 'plain.conf',
    'alias.ts': 'src/a.ts',
  };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(w.path(target), w.path(name));
  await w.sparring('allow', 'secrets');
  return w;
}

// Synthetic cases. ROOT stands for the project's path, and HOME for the home folder's.
const A12 = [
  'src/a.ts:12',
  '`src/a.ts:12`',
  '(src/a.ts:12)',
  '**src/a.ts:12**',
  '_src/a.ts:12_',
  'see src/a.ts:12.',
  '"src/a.ts:12",',
  "'src/a.ts:12'",
  './src/a.ts:12',
  'src/a.ts:12:5',
  'src/a.ts:12-20',
  'src/a.ts:12–20',
  'src/a.ts:L12',
  'src/a.ts#L12',
  'src/a.ts#L12-L20',
  'src/a.ts#L12C3-L14C9',
  '`src/a.ts`:12',
  'src/a.ts (line 12)',
  '`src/a.ts`, line 12',
  'src/a.ts lines 12-14',
  'src/a.ts at line 12',
  'src/a.ts L12',
  'line 12 of src/a.ts.',
  'Lines 12-13 in `src/a.ts`',
  'src/a.ts(12,5): error',
  'File "src/a.ts", line 12, in f',
  '[the lock](src/a.ts:12)',
  '[a](src/a.ts#L12)',
  '[a.ts:12](ROOT/src/a.ts:12)',
  '[a.ts:12](src/a.ts)',
  '[`a.ts`](ROOT/src/a.ts:12)',
  'ROOT/src/a.ts:12',
  'file://ROOT/src/a.ts#L12',
  'at f (ROOT/src/a.ts:12:7)',
  'src\\a.ts:12',
  '.\\src\\a.ts:12',
  'a.ts:12',
  'lib/../src/a.ts:12',
  'alias.ts:12',
  '（src/a.ts:12）',
  '见src/a.ts:12处',
  '问题：src/a.ts：12，',
  '「src/a.ts:12」',
  'src/a.ts 第 12 行',
  '`src/a.ts`的第12行',
  '【F:src/a.ts†L12-L14】',
  '| x | src/a.ts:12 |',
  '- src/a.ts:12: it races',
  'src/a.ts:12, 15 tests fail',
  'https://x.test/a then src/a.ts:12',
  'Evidence:src/a.ts:12',
  'src/a.ts:12 and again src/a.ts:12',
];

const LOOK_ALIKES = [
  'https://example.com:8080/src/a.ts:12',
  'https://github.com/o/r/blob/main/src/a.ts#L12',
  'at 12:30',
  '12:30:45',
  '2026-01-02T10:15:00',
  'localhost:3000',
  '127.0.0.1:8080',
  '[::1]:80',
  'example.com:443',
  'db.internal:5432',
  'docs.rs:443',
  'git@host.sh:22',
  'node:20',
  'Node.js:20',
  'python:3.12',
  'ghcr.io/team/app.web:12',
  'library/redis:7',
  'a ratio of 3:1',
  'v1.2.3:4',
  '{timeout:30}',
  'options.retries:3',
  'items[1:2]',
  'history.go(2)',
  'John 3:16',
  'src/a.ts',
  'src:12',
  'package.json: 3 dependencies',
  'line 12 of the file',
  'and/or:2',
  'C:12',
  'pipeline 12',
  'the L2 cache',
];

const CASES = [
  ...A12.map((text) => [text, 'src/a.ts:12 found']),
  ...LOOK_ALIKES.map((text) => [text, '']),
  ['src/a.ts:12,15-16', 'src/a.ts:12 found; src/a.ts:15 found'],
  ['(src/a.ts:12, 15)', 'src/a.ts:12 found; src/a.ts:15 found'],
  ['src/a.ts:1、Makefile:2', 'src/a.ts:1 found; Makefile:2 found'],
  ['`src/a.ts:1`, `:99`', 'src/a.ts:1 found; src/a.ts:99 found'],
  ['src/a.ts:1 and :302 (also at `:5-7`)', 'src/a.ts:1 found; src/a.ts:302 no-line; src/a.ts:5 found'],
  ['`src/a.ts:1` listens on `:8080`', 'src/a.ts:1 found'],
  ['`src/a.ts:1`\n\n`:99`', 'src/a.ts:1 found'],
  ['src/a.ts 第3至5行', 'src/a.ts:3 found'],
  ['src/a.ts 第3行到第301行', 'src/a.ts:3 no-line'],
  ['src/a.ts 第3、5行', 'src/a.ts:3 found; src/a.ts:5 found'],
  ['View.mm:5', 'View.mm:5 no-file'],
  ['sea.wgsl:5', 'sea.wgsl:5 no-file'],
  ['config.ts:1794', 'b/config.ts:1794 found'],
  ['config.ts:20-31', 'b/config.ts:20 found'],
  ['config.ts:20', 'config.ts:20 ambiguous'],
  ['deep/only.py:3', 'src/deep/only.py:3 found'],
  ['[index.ts:3](lib/index.ts)', 'lib/index.ts:3 found'],
  ['see app/[id]/page.tsx:3', 'app/[id]/page.tsx:3 found'],
  ['(app/(auth)/login.tsx:3)', 'app/(auth)/login.tsx:3 found'],
  ['[x](app/(auth)/login.tsx:3)', 'app/(auth)/login.tsx:3 found'],
  ['in my docs/read me.md:3', 'my docs/read me.md:3 found'],
  ['[x](<ROOT/my docs/read me.md:3>)', 'my docs/read me.md:3 found'],
  ['[x](my%20docs/read%20me.md#L3)', 'my docs/read me.md:3 found'],
  ['请看文档/设计.md:3。', '文档/设计.md:3 found'],
  ['请看设计.md:3', '文档/设计.md:3 found'],
  ['bin/run:3', 'bin/run:3 found'],
  ['.github/ci.yml:3', '.github/ci.yml:3 found'],
  ['__init__.py:3', 'src/__init__.py:3 found'],
  ['src/a+b@2x.css:300', 'src/a+b@2x.css:300 found'],
  ['index.ts:3', 'index.ts:3 ambiguous'],
  ['src/ghost.ts:3', 'src/ghost.ts:3 no-file'],
  ['见ghost.py:3', 'ghost.py:3 no-file'],
  ['wrong/a.ts:3', 'wrong/a.ts:3 no-file'],
  ['app/(shop)/login.tsx:3', 'app/(shop)/login.tsx:3 no-file'],
  ['ROOT/src/ghost.ts:3', 'src/ghost.ts:3 no-file'],
  ['src/a.ts:301', 'src/a.ts:301 no-line'],
  ['src/a.ts:0', 'src/a.ts:0 no-line'],
  ['src/a.ts:290-999', 'src/a.ts:290 no-line'],
  ['.env:1', '.env:1 withheld'],
  ['innocent.txt:1', '.env:1 withheld'],
  ['plain.conf:1', 'plain.conf:1 withheld'],
  ['node_modules/x/.env:1', 'node_modules/x/.env:1 withheld'],
  ['.git/config:1', '.git/config:1 withheld'],
  ['logo.png:1', 'logo.png:1 withheld'],
  ['out.txt:1', 'out.txt:1 withheld'],
  ['outdir/private.txt:1', 'outdir/private.txt:1 withheld'],
  ['~/private.txt:1', '~/private.txt:1 withheld'],
  ['`../home dir/private.txt:1`', '../home dir/private.txt:1 withheld'],
  ['`HOME/private.txt:1`', 'HOME/private.txt:1 withheld'],
  ['/etc/passwd:1', '/etc/passwd:1 withheld'],
  ['D:\\other\\a.ts:1', 'D:\\other\\a.ts:1 withheld'],
];

test('citations resolve in the forms that models write, and look-alikes do not', async (t) => {
  const { checkCitations } = await import('../../lib/sparring/evidence/citations.ts');
  const { scanSecrets } = await import('../../lib/safety/secrets/scan.ts');
  const w = await project(t);
  const scan = scanSecrets(w.project);
  const fill = (text) => text.replaceAll('ROOT', w.project).replaceAll('HOME', w.home);
  const show = (citations) => citations.map(({ path, line, result }) => `${path}:${line} ${result}`).join('; ');
  const wrong = CASES.map(([text, expected]) => ({
    text,
    expected: fill(expected),
    actual: show(checkCitations(fill(text), scan).citations),
  }));
  assert.deepEqual(
    wrong.filter(({ expected, actual }) => expected !== actual),
    [],
  );
  t.diagnostic(`${CASES.length} cases`);

  // The whole table again through the built script, from both sides.
  const everything = fill(CASES.map(([text]) => text).join('\n\n'));
  w.fakeTurns({ reply: everything });
  const { stdout } = expect(
    await w.ask(everything),
    0,
    /! src\/ghost\.ts:3 \(no-file.*! src\/a\.ts:301 \(no-line: the file ends at line 300.*12\| src\/a\.ts says 12/s,
  );
  assert.doesNotMatch(stdout + w.read(w.log) + w.fakeCalls()[0].prompt, /LEAK|root:/);
  assert.match(w.fakeCalls()[0].prompt, /<cited-lines>.*12\| src\/a\.ts says 12/s);
});

for (const count of [10, 200]) {
  test(`one call prints the lines of ${count} citations, within the output limit`, async (t) => {
    const w = await project(t);
    const cited = Array.from({ length: count }, (_, index) => index + 1);
    w.fakeTurns({
      reply: `${cited.map((line) => `A claim about src/a.ts:${line}-${line + 20}.`).join('\n')}\nSTATUS: CONTINUE`,
    });
    const { stdout } = expect(await w.ask('Hi'), 0);
    assert.match(stdout, /\nNext \(reply\).*\n$/);
    assert.ok(stdout.length < 25_000);
    for (const line of cited)
      assert.ok(new RegExp(`${line}\\| src/a\\.ts says ${line}\\s`).test(stdout), `line ${line}`);
  });
}

test('a huge reply with thousands of citations and points is cut, and says where the rest is', async (t) => {
  const w = await project(t);
  const reply = Array.from(
    { length: 3000 },
    (_, index) => `POINT C${index} open: ${'why '.repeat(30)} ghost${index}.ts:1`,
  ).join('\n');
  w.fakeTurns({ reply });
  const { stdout } = expect(
    await w.ask('Hi'),
    0,
    /first 2000 citations.*log has the whole reply.*more are not shown.*\nNext \(reply\)/s,
  );
  assert.ok(stdout.length < 25_000);
  assert.match(w.read(w.log), /POINT C2999 open/);
});
