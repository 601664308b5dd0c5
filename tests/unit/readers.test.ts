// Tables and seeded property tests for the pure readers of model text.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { contained, inline } from '../../lib/base/markdown.ts';
import { readStatus } from '../../lib/base/status-line.ts';
import { frame } from '../../lib/base/text.ts';
import { readMoves } from '../../lib/sparring/debate/moves.ts';
import { afterLead, afterPartner, isSettled } from '../../lib/sparring/debate/points.ts';
import { findMentions } from '../../lib/sparring/evidence/mentions.ts';
import { seeded } from '../support/random.ts';
import { HOSTILE_PIECES, READERS, sentence } from '../support/readers.ts';
import { render } from '../support/render.ts';

const statusOf = (reply) => readStatus(reply, ['AGREE', 'CONTINUE', 'NEED_USER']).status;

test('a status counts only as a closing line of its own', () => {
  const counts = [
    'STATUS: AGREE',
    'x\r\nstatus: agree\r\n\r\n',
    '**STATUS: AGREE**',
    '**STATUS:** `AGREE`',
    '__STATUS: AGREE__',
    'STATUS：AGREE。',
    '  STATUS:AGREE.',
    '```\ncode\n```\nSTATUS: AGREE',
    'STATUS: CONTINUE\nSTATUS: AGREE',
  ];
  const doesNot = [
    '',
    '> STATUS: AGREE',
    '"STATUS: AGREE"',
    'Not STATUS: AGREE',
    'STATUS: NOT AGREE',
    'STATUS: DISAGREE',
    'STATUS: AGREE?',
    'STATUS: AGREE if fixed',
    'STATUS: AGREE | CONTINUE',
    '~~STATUS: AGREE~~',
    '```\nSTATUS: AGREE\n```',
    '~~~\nSTATUS: AGREE',
    '````\n```\nSTATUS: AGREE',
    'x\n\n    STATUS: AGREE',
    'STATUS: AGREE\nBut wait.',
    '- STATUS: AGREE',
  ];
  for (const reply of counts) assert.equal(statusOf(reply), 'AGREE', reply);
  for (const reply of doesNot) assert.equal(statusOf(reply), undefined, reply);
  for (const reply of ['STATUS: NEED_USER', '_status: need user_']) assert.equal(statusOf(reply), 'NEED_USER');
});

test('a status may have a reason or a question, which is kept, but an approval may have no hedge', () => {
  const read = (reply) => readStatus(reply, ['AGREE', 'DONE', 'CONTINUE', 'BLOCKED', 'NEED_USER']);
  for (const [reply, status, body] of [
    ['a\nSTATUS: NEED_USER — keep the old API?', 'NEED_USER', 'a\nkeep the old API?'],
    ['a\nSTATUS: NEED_USER\nKeep the old API?', 'NEED_USER', 'a\nKeep the old API?'],
    ['**STATUS: NEED_USER**：保留旧接口吗？', 'NEED_USER', '保留旧接口吗？'],
    ['STATUS: BLOCKED: two names\n\n- a\n- b', 'BLOCKED', 'two names\n\n- a\n- b'],
    ['STATUS: CONTINUE (C2 is not settled)', 'CONTINUE', '(C2 is not settled)'],
    ['a\nSTATUS: AGREE (no objection is left)', 'AGREE', 'a\n(no objection is left)'],
    ['STATUS: AGREE（没有异议）', 'AGREE', '（没有异议）'],
    ['STATUS: DONE - 12 tests, no failures', 'DONE', '12 tests, no failures'],
  ])
    assert.deepEqual(read(reply), { status, body });
  for (const reply of [
    'STATUS: AGREE (if the lock is fixed)',
    'STATUS: AGREE — but the cache leaks',
    'STATUS: AGREE (with reservations)',
    'STATUS: AGREE, mostly',
    'STATUS: AGREE（前提是先修复）',
    "STATUS: DONE (I couldn't run it)",
    'STATUS: DONE: not really',
    'STATUS: DONE (partially)',
    'STATUS: AGREED-ISH',
    'STATUS: CONTINUE (or AGREE)',
    'STATUS: BLOCKED\nSTATUS: DONE, I guess',
  ])
    assert.deepEqual(read(reply), { status: undefined, body: reply });
});

const C1 = [{ id: 'C1', state: 'open', text: 'races' }];

test('a point keeps its asides, and a line that does not parse is put back', () => {
  const outcome = ({ points, unread }) => [
    points.at(-1).id,
    points.at(-1).claude ?? points.at(-1).text,
    points.at(-1).state,
    unread,
  ];
  for (const [line, text] of [
    ['POINT C2 open (P1): data loss', '(P1) data loss'],
    ['POINT C2 (nit) open: x', '(nit) x'],
    ['[P1] POINT C2 open: x', '[P1] x'],
    ['POINT C2 open（次要）：x', '（次要） x'],
    ['🔴 **POINT C2 [major] open:** x', '[major] x'],
    ['POINT C2 open, minor: x', 'minor: x'],
    ['### POINT C2 open\n\nx', 'x'],
    [`POINT C2 open: ${'x'.repeat(5000)}`, 'x'.repeat(5000)],
    ['POINT C3 open: a\nPOINT C3 open: x', 'x'],
  ])
    assert.deepEqual(outcome(afterPartner(C1, line)), ['C2', text, 'open', []], line);
  assert.deepEqual(outcome(afterLead(C1, 'POINT C1 accepted, with a caveat: x')), [
    'C1',
    'with a caveat: x',
    'accepted',
    [],
  ]);

  for (const [apply, lines] of [
    [
      afterPartner,
      [
        'POINT C2: x',
        'POINT 2 open: x',
        'POINT C2 新增：x',
        'Also, POINT C2 open: x',
        '> POINT C2 open: x',
        '| POINT C2 | open | x |',
        'C2 open: x',
        'POINT C2 disputed: x',
        'POINT C1 withdrawn, if you add a test: x',
      ],
    ],
    [
      afterLead,
      [
        'POINT C1 partly accepted: x',
        'POINT C1 accepted (in part): x',
        'POINT C1 rejected: x',
        'POINT C9 accepted: x',
        'POINT C1 withdrawn: x',
      ],
    ],
  ])
    for (const line of lines) assert.deepEqual(apply(C1, line), { points: C1, unread: [line] });
  for (const line of [
    'Point taken.',
    'On POINT C1, see below.',
    '> POINT C1 open: races',
    'POINTER is null',
    '```\nPOINT origin;\n```',
  ])
    assert.deepEqual(afterPartner(C1, line), { points: C1, unread: [] });
});

test('any sentence in any documented form of point is tracked whole', () => {
  const FORMS = [
    'POINT @ #: ',
    '- **POINT @ #:** ',
    '1. POINT @ # — ',
    'POINT @ # (P1): ',
    'POINT @ (nit) #: ',
    '[P1] POINT @ #: ',
    'POINT @ #（次要）：',
    'POINT @ #, with a caveat: ',
  ];
  for (let seed = 0; seed < 1000; seed++) {
    const random = seeded(seed);
    let points = [];
    for (const [apply, state, field] of [
      [afterPartner, 'open', 'text'],
      [afterLead, 'disputed', 'claude'],
      [afterPartner, random.pick(['held', 'withdrawn']), 'codex'],
    ]) {
      const said = [sentence(random), sentence(random), sentence(random)];
      const text = said
        .map(
          (each, index) =>
            random
              .pick(FORMS)
              .replace('@', `C${index + 1}`)
              .replace('#', state) + each,
        )
        .join('\n');
      const tally = apply(points, text);
      ({ points } = tally);
      assert.deepEqual(
        [points.map((point, index) => [point.state, point[field].endsWith(said[index])]), tally.unread],
        [said.map(() => [state, true]), []],
        `seed ${seed}:\n${text}`,
      );
    }
  }
});

test('point lines are read through their decoration, but not inside prose or quotes', () => {
  const read = (line) =>
    readMoves(line)
      .map(({ id, state, text }) => `${id} ${state} ${text}`)
      .join();
  const lines = [
    'POINT C1 open: why',
    '- POINT C1 open: why',
    '2. **POINT C1 open:** why',
    '**POINT C1 open**: why',
    '`POINT C1 open`: why',
    'point c1 OPEN：why',
    '### POINT C1 (open): why',
    'POINT C-1 open — why',
    'POINT C1: open - why',
  ];
  for (const line of lines) assert.equal(read(line), 'C1 open why', line);
  for (const line of [
    '> POINT C1 withdrawn: x',
    'I will not say POINT C1 withdrawn: x',
    'POINT C1 withdrawn would be wrong',
    'POINT C1 not accepted: x',
  ])
    assert.equal(read(line), '', line);
});

test('whatever is said, no point is lost or reworded, and each side makes only its own moves', () => {
  for (let seed = 0; seed < 200; seed++) {
    const random = seeded(seed);
    const line = () =>
      `${random.pick(['', '', '> ', '```\n'])}POINT C${random.below(4)} ${random.pick(['open', 'held', 'withdrawn', 'accepted', 'disputed'])}: t${random.below(99)}\n`;
    let points = [];
    for (let turn = 0; turn < 20; turn++) {
      const [apply, own] =
        turn % 2 ? [afterLead, ['accepted', 'disputed']] : [afterPartner, ['open', 'held', 'withdrawn']];
      const next = apply(points, line() + line() + line()).points;
      assert.equal(new Set(next.map((point) => point.id)).size, next.length);
      if (apply === afterLead) assert.equal(next.length, points.length);
      for (const [index, before] of points.entries()) {
        assert.deepEqual([next[index].id, next[index].text], [before.id, before.text], `seed ${seed}`);
        assert.ok([before.state, ...own].includes(next[index].state), `seed ${seed}`);
        if (apply === afterPartner && isSettled(before)) assert.equal(next[index].state, before.state);
      }
      points = next;
    }
  }
});

test('in any noise, a closing status and a citation are still found, and a frame cannot be closed', () => {
  for (let seed = 0; seed < 1000; seed++) {
    const noise = seeded(seed).text(HOSTILE_PIECES, 40);
    for (const read of Object.values(READERS)) read(noise);
    assert.equal(statusOf(`${noise}\nNo.`), undefined);
    assert.equal(statusOf(`${noise.replace(/[`~]/g, '')}\n\nSTATUS: CONTINUE`), 'CONTINUE', `seed ${seed}`);
    const last = [...findMentions(`${noise}\nsee src/z.ts:77`)].at(-1);
    assert.deepEqual([last.guess, last.line], ['src/z.ts', 77], `seed ${seed}`);
    const framed = frame('tag', noise);
    assert.equal(framed.split(framed.slice(framed.lastIndexOf('\n') + 1)).length, 2);
  }
});

test('contained text renders without a heading, HTML or an image, and leaves the page after it alone', () => {
  for (let seed = 0; seed < Number(process.env.SEEDS ?? 3000); seed++) {
    const text = seeded(seed).text(HOSTILE_PIECES, 5 + (seed % 30));
    for (const page of [contained(text), `| a |\n| - |\n| ${inline(text)} |`, `> ⚠ ${inline(text)}`]) {
      const html = render(`${page}\n\n## End`);
      assert.deepEqual(
        html.match(/<(h\d|img|x|!|\?)[^>]*>?|href="javascript/g),
        ['<h2>'],
        `seed ${seed}: ${JSON.stringify(text)}\n${page}`,
      );
      assert.ok(html.endsWith('<h2>End</h2>\n'));
    }
  }
});
