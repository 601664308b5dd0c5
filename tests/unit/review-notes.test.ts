// The grammar of review notes and the JSON verdict, on synthetic reviews.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readAnswers } from '../../lib/handoff/protocol/review/answers.ts';
import { readNotes } from '../../lib/handoff/protocol/review/notes.ts';
import { readReview } from '../../lib/handoff/protocol/review/verdict.ts';
import { seeded } from '../support/random.ts';
import { sentence } from '../support/readers.ts';
import { CLEAN, LOOK_HARMLESS, OFF_THE_FORM, TOTALS } from '../support/reviews.ts';

const read = (text) => readNotes(text).remarks.map(({ severity, desc }) => `${severity} ${desc}`);

const table = (name, cases) =>
  test(name, () =>
    assert.deepEqual(
      cases.map(([text]) => [text, ...read(text)]),
      cases,
    ),
  );

table('only what is wholly "none" is none', LOOK_HARMLESS);

table('a blocking level counts wherever it is set off', OFF_THE_FORM);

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

const NOTES = {
  '## P0 - Blocking\n- a\n- b\n## P1 - Should Fix\n* c\n## P2 - Style\n+ d': 'P0 a; P0 b; P1 c; P2 d',
  '### Bloquant (P0)\n1. a\n2) b': 'P0 a; P0 b',
  '##P1问题\n- a': 'P1 a',
  '**P0 - Blocking**\n- a\n\nP1:\n- b\n\nP2 Stil\n---\n- c': 'P0 a; P1 b; P2 c',
  '- P0\n  - a\n- P1\n  - b': 'P0 a; P1 b',
  '- [P1] a\n1. **[P0]** b\n**P2**: c\nP1: d\n- 【P1】e\n- f (P0)': 'P1 a; P0 b; P2 c; P1 d; P1 e; P0 f (P0)',
  '| Level | Finding |\n|---|---|\n| P1 | a |': 'P1 a',
  '## P0\n- a\n  more\n  - detail\n```\n- [P1] code\n```\n- b': 'P0 a; P0 b',
  '## P1\n**1. a**\nmore\n\n**2. b**': 'P1 **1. a**; P1 **2. b**',
  '## P1\n**a** is wrong\n\n**b** too\n\n**Overall** fine': 'P1 **a** is wrong; P1 **b** too',
  '## P1\n**a**\n- File: x\n\n**Fix:** y\n\n**b**': 'P1 **a**; P1 **b**',
  '## P0\nThere are no P0 issues.\n## P1\n**None**': '',
  '```markdown\n## P0\n\x1b[31m- a\x1b[0m\n```\n': 'P0 a',
  '## P0\n### a\ntext\n- detail\n### b': 'P0 a; P0 b',
  '### [P1] a\ntext\n### P0-2: b': 'P1 a; P0 b',
  '## P0\nThe login is broken.': 'P0 The login is broken.',
  '## P0\nThese must go:\n- a': 'P0 a',
  '## P0\n- None of the handlers check auth\n- No input validation\n- 没有校验输入\n- 无法启动':
    'P0 None of the handlers check auth; P0 No input validation; P0 没有校验输入; P0 无法启动',
  '## P1\n- [ ] a\n## Summary\n- fine': 'P1 a',
  '## P1 - Must be fixed\n- a': 'P1 a',
  '## P0\n- a\n### Fix Applied\n- b\n## P1\n- c': 'P0 a; P1 c',
  '## P0\nNone\n## P1\n- None.\n## P2\n_(none)_': '',
  '## P0\n无\n## P1\n- 无。\n## P2\n暂无问题': '',
  '## P0\nNo blocking issues found.\n## P1\nN/A\n\nAll good.\n## P2\n-': '',
  'P0: none\nP1: 0': '',
  'There are no P0 or P1 issues.\nP1 issues were all fixed.\n- I checked for P0 problems': '',
  '## No P0 found\n- checked the tests': '',
  '## Resolved\n- P0-1: verified': '',
};
test('notes are read as reviewers write them', () => {
  const read = (text) =>
    readNotes(text)
      .remarks.map(({ severity, desc }) => `${severity} ${desc.split('\n')[0]}`)
      .join('; ');
  assert.deepEqual(Object.fromEntries(Object.keys(NOTES).map((text) => [text, read(text)])), NOTES);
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
