// The grammar of review notes and the JSON verdict, on synthetic reviews.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readAnswers } from '../../lib/handoff/protocol/review/answers.ts';
import { readNotes } from '../../lib/handoff/protocol/review/notes.ts';
import { readReview } from '../../lib/handoff/protocol/review/verdict.ts';
import { say } from '../support/codex-model.ts';
import { build, phaseOf, plan, reject, setAge, signalOf, steps } from '../support/feature.ts';
import { seeded } from '../support/random.ts';
import { sentence } from '../support/readers.ts';
import { builderPrompts, doing, runWorld } from '../support/turns.ts';
import { expect, world } from '../support/world.ts';

const read = (text) => readNotes(text).remarks.map(({ severity, desc }) => `${severity} ${desc}`);

const table = (name, cases) =>
  test(name, () =>
    assert.deepEqual(
      cases.map(([text]) => [text, ...read(text)]),
      cases,
    ),
  );

const LOOK_HARMLESS = [
  ['## P0\n- Empty-string name crashes greet()', 'P0 Empty-string name crashes greet()'],
  ['## P0\n- nil-pointer in a.go:12', 'P0 nil-pointer in a.go:12'],
  ['## P0\n- 0-byte files vanish', 'P0 0-byte files vanish'],
  ['### P1: Fail closed on bad input', 'P1 Fail closed on bad input'],
  ['## P0: promise is resolved twice', 'P0 promise is resolved twice'],
  ['> - P0: crash', 'P0 crash'],
  ['## P0\n- None, but the lock leaks', 'P0 None, but the lock leaks'],
  ['## P0\n- None.\n  The lock leaks, though', 'P0 None.\n  The lock leaks, though'],
  ['## P0\nNone\n\nLogin is broken.', 'P0 None\n\nLogin is broken.'],
  ['## P1\n- No issues are filed on failure', 'P1 No issues are filed on failure'],
  ['## P1\n- 无，但是会崩溃', 'P1 无，但是会崩溃'],
  ['## P0\n### Fix applied to the wrong file', 'P0 Fix applied to the wrong file'],
  ['## P0\n### Socket is closed early\nIt drops data', 'P0 Socket is closed early\nIt drops data'],
  ['## P0\nSummary: rows are lost', 'P0 Summary: rows are lost'],
  ['## P0\nIt crashes here:\n```\nf()\n```', 'P0 It crashes here:\n```\nf()\n```'],
  ['## P0 - Crash', 'P0 Crash'],
  ['## P0: Data loss\n- [P2] a', 'P0 Data loss', 'P2 a'],
  ['## P0\n### Summary\nRows are lost', 'P0 Summary\nRows are lost'],
  ['### Fix Applied: P1-1\nDone\n- [P0] a', 'P0 a'],
  ['## P0/P1\n- a', 'P0 a'],
  ['## P0\n- Minor: units are dropped', 'P0 Minor: units are dropped'],
  ['## P2\n- a\n  - [P0] b', 'P2 a', 'P0 b'],
  ['## P1\n| Where | What |\n|-|-|\n| a.js | b |', 'P1 | a.js | b |'],
  ['## Resolved\n- P0-1: still open', 'P0 still open'],
  ['## Resolved\n- P0-1: yes\n\n**New findings**\n- [P1] a', 'P1 a'],
];
table('only what is wholly "none" is none', LOOK_HARMLESS);

const OFF_THE_FORM = [
  ['### [Critical] Orders are charged twice', 'P0 [Critical] Orders are charged twice'],
  ['## Critical issues\n- a\n## Minor\n- b', 'P0 a', 'P2 b'],
  ['- **High**: a', 'P1 **High**: a'],
  ['Blocker: a\nNit: b', 'P0 Blocker: a', 'P2 Nit: b'],
  ['🔴 P0 crash on start', 'P0 🔴 P0 crash on start'],
  ['- a.js:3 [P1] wrong', 'P1 a.js:3 [P1] wrong'],
  ['**![P1 Badge](x) a**\n\nb', 'P1 **![P1 Badge](x) a**\n\nb'],
  ['_🟠 Major_ a', 'P1 _🟠 Major_ a'],
  ['**Why it matters:** P0 — a', 'P0 **Why it matters:** P0 — a'],
  ['- wrong total — P1', 'P1 wrong total — P1'],
  ['【严重】重复扣款', 'P0 【严重】重复扣款'],
  ['<summary>Critical: a</summary>', 'P0 <summary>Critical: a</summary>'],
  ['### Wrong total\n- File: a.js\n- Severity: High\n\nWhy', 'P1 Wrong total\n- File: a.js\n- Severity: High\n\nWhy'],
  ['## P2\n### a\n**Severity:** P0', 'P0 a\n**Severity:** P0'],
  ['| # | Severity | What |\n|-|-|-|\n| 1 | High | a |', 'P1 1 | a'],
  ['| P0 | P1 | P2 |\n|-|-|-|\n| 0 | 2 | 0 |', 'P1 2'],
  ['My review:\n```\n- [P0] a\n```', 'P0 [P0] a\n```'],
  ['Verdict: request changes', 'P1 Verdict: request changes'],
];
table('a blocking level counts wherever it is set off', OFF_THE_FORM);

const TOTALS = '### F1 [P1] Totals skip the last row\nFile: a.js:1\n\nThe loop ends early.';
table('one finding stays one, with its title and its body', [
  [TOTALS, `P1 ${TOTALS.slice(4)}`],
  ['### P1: Wrong totals\n- a.js\n- b.js', 'P1 Wrong totals\n- a.js\n- b.js'],
  ['## P1 - Wrong totals\n- `a.js:1`\n- `b.js:2`', 'P1 Wrong totals\n- `a.js:1`\n- `b.js:2`'],
  ['## P0: SQL injection\nThe name is pasted in.', 'P0 SQL injection\nThe name is pasted in.'],
  ['### [P1] a\n#### Impact\n**Critical:** b\n### [P2] c', 'P1 a\n#### Impact\n**Critical:** b', 'P2 c'],
  ['**[P1] a**\n- one\n- two\n\n**[P1] b**', 'P1 a\n- one\n- two', 'P1 b'],
  ['## P1\n1. a\n\nWhy it matters.\n\n2. b', 'P1 a\n\nWhy it matters.', 'P1 b'],
  ['## P1\nFirst.\n\nSecond.', 'P1 First.\n\nSecond.'],
  ['[P1] -q is refused\nFile: a.js\n\nMore.', 'P1 -q is refused\nFile: a.js\n\nMore.'],
  ['## P0: what must change first\n### F1 [P0] a\n### F2 [P0] b', 'P0 F1 [P0] a', 'P0 F2 [P0] b'],
  ['| P1 | 1 |\n\n### [P1] a', 'P1 a'],
  ['## P1: À corriger\n- a\n- b', 'P1 a', 'P1 b'],
]);

const CLEAN = [
  '## P0\n✅ None\n## P1\nNo findings at this level.',
  '| Level | Count |\n|-|-|\n| P0 | 0 |\n| P1 (should fix) | 0 |\n| P2 | 3 |',
  '| Critical | High | Low |\n|-|-|-|\n| 0 | 0 | 1 |',
  'P0: 0, P1: 0, P2: 2',
  '## P0 (0)\n## P1: none\n## P2 - Style',
  '## P0 - Bloquant\nAucun',
  '**Critical:** none\n**High:** 0\n\nThe change is sound.',
  '## P1\nNone\n### Summary\nSound.',
  '## Earlier findings (resolved)\n### [P1] a\nVerified.',
  '## High-level view\nThe critical path is non-blocking, and `dist(p1)` is right.',
];
table(
  'a clean review holds no finding',
  CLEAN.map((text) => [text]),
);

/** Each documented form of a finding, given its level and its text. */
const FORMS = [
  (level, text) => `## ${level} - Should Fix\n\n- ${text}`,
  (level, text) => `## ${level}（应该修复）\n1. ${text}`,
  (level, text) => `## ${level}\n**${text}**`,
  (level, text) => `## ${level}\n\n${text}`,
  (level, text) => `## ${level}\n### ${text}\nFile: a.js:1`,
  (level, text) => `## ${level}\n- ${level}-7: ${text}`,
  (level, text) => `## Findings\n- [${level}] ${text}`,
  (level, text) => `## Findings\n> ${level}: ${text}`,
  (level, text) => `## Findings\n- ${text} (${level})`,
  (level, text) => `## [${level}] ${text}`,
  (level, text) => `## ${level}: ${text}\n\nFile: a.js:1`,
  (level, text) => `## Findings\n| ${level} | ${text} |`,
  (level, text) => `## ${text}\nSeverity: ${level}`,
];

test('any sentence in any documented form is one finding at its level', () => {
  for (let seed = 0; seed < Number(process.env.SEEDS ?? 2000); seed++) {
    const random = seeded(seed);
    const findings = Array.from({ length: 3 }, () => ({
      severity: random.pick(['P0', 'P1', 'P2']),
      desc: sentence(random),
    }));
    const notes = findings.map(({ severity, desc }) => random.pick(FORMS)(severity, desc)).join('\n\n');
    for (const text of [notes, JSON.stringify({ verdict: 'fixes', findings })]) {
      const { remarks } = readReview('review', text, []);
      assert.deepEqual(
        remarks.map(({ severity, desc }, index) => [severity, desc.includes(findings[index]?.desc)]),
        findings.map(({ severity }) => [severity, true]),
        `seed ${seed}:\n${text}`,
      );
    }
  }
});

async function built(t, make = (context) => world(context, { fake: true })) {
  const w = await make(t);
  await plan(w);
  await build(w);
  return w;
}

test('a pass is refused at the line of each blocking finding, and "review fixes" keeps them all', async (t) => {
  const w = await built(t);
  for (const [text] of [...LOOK_HARMLESS.slice(0, 6), OFF_THE_FORM[0]]) {
    const refusal = new RegExp(`line ${text.split('\n').length + 2}, P[01]: .*write only "None"`, 's');
    expect(await w.handoff('review', 'pass', '--file', w.draft(`# Review\n\n${text}`)), 1, refusal);
  }
  const resolved = w.draft('### [P1] Totals\nStatus: resolved');
  expect(await w.handoff('review', 'pass', '--file', resolved), 1, /line 1, P1: Totals.*under "## Resolved"/s);
  await reject(w, [OFF_THE_FORM[0], ...LOOK_HARMLESS.slice(0, 6)].map(([text]) => text).join('\n\n'));
  assert.equal(signalOf(w, 'review-fixes').fixes.length, 7);
});

test('clean notes pass', async (t) => {
  const w = await built(t);
  expect(await w.handoff('review', 'pass', '--file', w.draft(`${CLEAN[1]}\n\n${CLEAN[0]}`)), 0, /review passed\./);
});

test('a finding that is added to answered notes stops a pass, by command or by hand', async (t) => {
  const w = await built(t);
  await reject(w, '- [P1] a');
  await steps(w, ['fixed', 'P1-1', '--note', 'x'], 'polished');
  for (const name of ['plan-ready', 'build-done', 'review-fixes', 'polish-done'])
    setAge(w.path(`handoff/${name}.json`), 60);
  w.write('handoff/review-notes.md', w.read('handoff/review-notes.md').replace('None', '- nil-pointer in a.go'));
  expect(await w.handoff('review', 'pass'), 1, /line 5, P0: nil-pointer/);
  w.write('handoff/review-passed.json', {});
  expect(await w.handoff('commit'), 1, /open P0 or P1 in line 5/);
});

test('the builder gets the notes whole and once, in its brief and in a run', async (t) => {
  const w = await built(t, runWorld);
  await reject(w, `# Review\n\nKeep the API.\n\n${TOTALS}\n\n## How I tested\nWith two rows.`);
  w.codex.script(...doing('echo fixed > src/greet.js'), [say('Unused')]);
  const brief = (await steps(w, ['next', '--as', 'codex'])).stdout;
  await steps(w, ['run', '--as', 'claude']);
  for (const text of [brief, builderPrompts(w)[0]]) {
    for (const part of ['Keep the API.', TOTALS.slice(4), 'The loop ends early.', '## How I tested\nWith two rows.'])
      assert.equal(text.split(part).length, 2, `${part} in ${text}`);
  }
});

test('a review may be JSON, which the brief asks for', async (t) => {
  const w = await built(t);
  const shape = (await steps(w, ['next', '--as', 'claude'])).stdout.match(/write (\{"verdict".*\}) to \S+\.json/)[1];
  const REFUSED = [
    [shape, /1 finding at P0 or P1/],
    [shape.replace('"fixes"', '"pass"'), /1 finding at P0 or P1/],
    [`\`\`\`json\n${shape}\n\`\`\``, /1 finding at P0 or P1/],
    [`Here it is:\n${shape}`, /line 2, P1/],
    [shape.replace('P1', 'P2'), /verdict in the file is "fixes"/],
    [shape.slice(0, -2), /is not valid.*Write it as/],
    [shape.replace('P1', 'high'), /findings\.0\.severity/],
    ['{"verdict": "pass"}', /findings is missing/],
    ['[{"severity": "P0", "desc": "a"}]', /holds a list/],
  ];
  for (const [text, message] of REFUSED) expect(await w.handoff('review', 'pass', '--file', w.draft(text)), 1, message);
  for (const text of ['', `// Mine\n${shape}`])
    expect(await w.handoff('review', 'pass', '--file', w.write('handoff/drafts/a.json', text)), 1, /is not valid/);

  const findings = [{ id: 'P0-9', severity: 'P0', desc: 'None is returned\nfor 0', file: 'a.js' }];
  await reject(w, { verdict: 'pass', findings, summary: 'Close.' });
  expect(
    await w.handoff('next', '--as', 'codex'),
    0,
    /P0-1: None is returned\nfor 0\nfile: a\.js\n.*<notes>\nsummary: Close\.\n<\/notes>/s,
  );
  await steps(w, ['fixed', 'P0-1', '--note', 'x'], 'polished');
  expect(
    await reject(w, { verdict: 'fixes', findings: [{ id: 'P0-1', severity: 'P1', desc: 'Still' }] }),
    0,
    /fixes: P0-1\./,
  );
  await steps(w, ['fixed', 'P0-1', '--note', 'x'], 'polished', [
    'review',
    'pass',
    '--file',
    w.draft({ verdict: 'pass', findings: [] }),
  ]);
  assert.equal(await phaseOf(w), 'review-passed');
});

test("the builder's answers are read in the forms that it writes, whole", () => {
  const ANSWERS = {
    'FIXED P0-1: a': { 'P0-1': 'fixed: a' },
    '1. **FIXED P0-1** — a\n   and b\n\nAll is well.': { 'P0-1': 'fixed: a\n   and b' },
    '- DECLINED p1-1 (out of scope): a': { 'P1-1': 'declined: (out of scope): a' },
    'P1-1 DECLINED: a\nP1-2: see above': { 'P1-1': 'declined: a', 'P1-2': 'see above' },
    'FIXED P0-1, P0-2 and P1-1: a': { 'P0-1': 'fixed: a', 'P0-2': 'fixed: a', 'P1-1': 'fixed: a' },
    'I have not DECLINED P0-1': {},
  };
  for (const [reply, expected] of Object.entries(ANSWERS))
    assert.deepEqual(Object.fromEntries(readAnswers(reply)), expected);
});
