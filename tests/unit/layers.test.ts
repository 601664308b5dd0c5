import assert from 'node:assert/strict';
import fs from 'node:fs';
import { posix } from 'node:path';
import { test } from 'node:test';
import { brokenRules, crowdedFolders, cyclesIn, importsOf } from './layers.ts';

const filesIn = (folder) =>
  fs
    .readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => name !== 'node_modules' && !name.startsWith('.'))
    .flatMap((entry) => (entry.isDirectory() ? filesIn(`${folder}/${entry.name}`) : `${folder}/${entry.name}`));

const SOURCES = Object.fromEntries(
  ['sparring.ts', 'handoff.ts', ...filesIn('lib')].map((file) => [file, fs.readFileSync(file, 'utf8')]),
);

test('every import keeps to the layers', () => assert.deepEqual(brokenRules(SOURCES), []));

test('no import closes a cycle', () => assert.deepEqual(cyclesIn(SOURCES), []));

test('no folder has more than 15 files', () => assert.deepEqual(crowdedFolders(['lib', 'tests'].flatMap(filesIn)), []));

// A clean result means nothing unless the checker can fail, so the rest runs it on synthetic sources.

test('imports are found in every form, and not in comments', () => {
  const FORMS = [
    ["import { a, type B, c as d } from './x.ts';", ['a', 'B', 'c']],
    ["import type { A } from './x.ts';", ['A']],
    ["import {\n  a,\n  // it's needed\n  b,\n} from './x.ts';", ['a', 'b']],
    ["import * as all from './x.ts';", ['*']],
    ["import './x.ts';", []],
    ["import { a } from '#git/x';", ['a']],
    ["export { a } from './x.ts';", ['a']],
    ["export type { A } from './x.ts';", ['A']],
    ["export * from './x.ts';", ['*']],
    ["const load = () => import(\n  './x.ts'\n);", ['*']],
    ["type A = import('./x.ts').A;", ['*']],
  ];
  for (const [source, names] of FORMS)
    assert.deepEqual(importsOf('lib/git/a.ts', source), [{ target: 'lib/git/x.ts', names }], source);
  assert.deepEqual(importsOf('a.ts', "// import('a')\n/**\n * import('b')\n */\nexport const from = 'c';"), []);
});

/** The rule that one import breaks. Paths are from lib/. */
function ruleFor(from, to, clause = '{ a }') {
  const [file, target] = [from, to].map((name) => posix.join('lib', name));
  const isBuiltIn = !to.endsWith('.ts');
  const name = isBuiltIn ? to : `./${posix.relative(posix.dirname(file), target)}`;
  const sources = { ...(!isBuiltIn && { [target]: '' }), [file]: `import ${clause} from '${name}';` };
  return brokenRules(sources)
    .map((line) => line.split(': ')[1])
    .join();
}

test('each layer may import those below it, and none above', () => {
  const shared = (middle) => ['base', 'process', middle, 'safety', 'agents', 'setup'];
  const CHAINS = [
    [...shared('git'), 'sparring/evidence', 'sparring/store', 'sparring/round', 'sparring/commands'],
    [...shared('cli'), 'handoff/store', 'handoff/moves/commit', 'handoff/run', 'handoff/commands'],
    ['base', 'agents', 'sparring/debate', 'sparring/evidence'],
    ['base', 'agents', 'handoff/protocol', 'handoff/store'],
  ];
  for (const chain of CHAINS)
    for (const [high, from] of chain.entries())
      for (const [low, to] of chain.entries())
        assert.equal(ruleFor(`${from}/a.ts`, `${to}/b.ts`), low > high ? 'not a lower layer' : '', `${from} → ${to}`);
});

const IMPORTS = {
  'not a lower layer': [
    ['git/a.ts', 'cli/b.ts'],
    ['cli/a.ts', 'git/b.ts'],
    ['sparring/commands/a.ts', 'handoff/protocol/b.ts'],
    ['handoff/commands/a.ts', 'sparring/debate/b.ts'],
    ['../handoff.ts', 'sparring/debate/b.ts'],
    ['handoff/commands/a.ts', '../handoff.ts'],
  ],
  "a vendor's folder is private": [
    ['setup/a.ts', 'agents/codex/b.ts'],
    ['../handoff.ts', 'agents/claude/b.ts'],
    ['agents/codex/a.ts', 'agents/claude/b.ts'],
    ['agents/claude/a.ts', 'agents/codex/b.ts'],
  ],
  'base starts no process': [
    ['base/a.ts', 'node:child_process'],
    ['base/a.ts', 'child_process'],
  ],
  'this folder is pure': ['sparring/debate/a.ts', 'handoff/protocol/review/a.ts'].flatMap((from) =>
    ['node:fs', 'node:fs/promises', 'node:child_process', 'process/b.ts', 'git/b.ts', 'cli/b.ts', 'safety/b.ts'].map(
      (to) => [from, to],
    ),
  ),
  'safety prints nothing': ['{ print }', '{ quoted, tell as say }', '{ write }', '{ showProgress }', '* as output'].map(
    (clause) => ['safety/a.ts', 'cli/output.ts', clause],
  ),
  'in no layer': [
    ['shared/a.ts', 'base/b.ts'],
    ['handoff/a.ts', 'base/b.ts'],
  ],
  '': [
    ['agents/a.ts', 'agents/codex/b.ts'],
    ['agents/codex/a.ts', 'agents/codex/b.ts'],
    ['agents/codex/a.ts', 'agents/b.ts'],
    ['base/a.ts', 'node:fs'],
    ['sparring/debate/a.ts', 'node:path'],
    ['safety/a.ts', 'cli/output.ts', '{ ownCommand, type Report }'],
    ['../handoff.ts', 'handoff/commands/b.ts'],
  ],
};
for (const [rule, imports] of Object.entries(IMPORTS)) {
  test(rule ? `the checker reports "${rule}"` : 'the checker lets the allowed neighbours of each rule pass', () => {
    for (const each of imports) assert.equal(ruleFor(...each), rule, each.join(' → '));
  });
}

test('an import that the checker cannot follow is reported', () => {
  assert.deepEqual(brokenRules({ 'lib/base/a.ts': "import './b';" }), [
    'lib/base/a.ts → lib/base/b: no such source file',
  ]);
});

test('a cycle is found through type and dynamic imports, and a diamond is none', () => {
  const diamond = { a: "import './b';\nimport './c';", b: "import type { D } from './d';", c: "import './d';", d: '' };
  assert.deepEqual(cyclesIn(diamond), []);
  assert.deepEqual(cyclesIn({ ...diamond, d: "await import('./a');" }), ['a → b → d → a']);
});

test('a sixteenth file crowds a folder, unless it lies in a subfolder', () => {
  const full = Array.from({ length: 15 }, (_, index) => `lib/git/${index}.ts`);
  assert.deepEqual(crowdedFolders([...full, 'lib/git/more/a.ts']), []);
  assert.deepEqual(crowdedFolders([...full, 'lib/git/a.ts']), ['lib/git: 16 files']);
});
