import assert from 'node:assert/strict';
import { test } from 'node:test';
import { afterLead, afterPartner } from '../../lib/sparring/debate/points.ts';

const SEVERITIES = {
  'POINT C1 open P1: x': 'P1',
  '- **POINT C1 open P2:** x': 'P2',
  'POINT C1 open **p0**: x': 'P0',
  'POINT C1 open (P2): x': 'P2',
  '[P2] POINT C1 open: x': 'P2',
  'POINT C1 open: x': undefined,
  'POINT C1 open: P2 is what I would not call it': undefined,
  'POINT C1 open (P2 or P1): x': undefined,
};
for (const [line, severity] of Object.entries(SEVERITIES)) {
  test(`"${line}" has the severity ${severity}`, () =>
    assert.deepEqual(
      afterPartner([], line).points.map((point) => point.severity),
      [severity],
    ));
}

const BELOW = {
  'the rest of its paragraph': ['\nb\nc\n\nOther matter', 'a\nb\nc'],
  'a list and code': ['\n\n- b\n\n```js\nc();\n\nd();\n```\n\nOther matter', 'a\n\n- b\n\n```js\nc();\n\nd();\n```'],
  'neither the next point': ['\nPOINT C2 open: b', 'a'],
  'nor a malformed one': ['\nPOINT C2 serious: b', 'a'],
  'nor the status': ['\n**STATUS: CONTINUE**', 'a'],
  'nor a heading': ['\n## Next', 'a'],
};
for (const [what, [below, text]] of Object.entries(BELOW)) {
  test(`a point keeps ${what}`, () =>
    assert.equal(afterPartner([], `POINT C1 open P1: a${below}`).points[0].text, text));
}

// The lead speaks first, and the sides take turns. Then come the points, and how many lines of the last turn were unread.
const DEBATES = {
  "the partner accepts the lead's point": [['POINT A1 open P1: a', 'POINT A1 accepted: b'], 'A1 accepted P1', 0],
  'the lead holds it': [['POINT A1 open: a', 'POINT A1 disputed: b', 'POINT A1 held: c'], 'A1 held', 0],
  'the lead withdraws it': [['POINT A1 open: a', 'POINT A1 disputed: b', 'POINT A1 withdrawn: c'], 'A1 withdrawn', 0],
  'the lead cannot accept it': [['POINT A1 open: a', '', 'POINT A1 accepted: c'], 'A1 open', 1],
  'the partner cannot withdraw it': [['POINT A1 open: a', 'POINT A1 withdrawn: b'], 'A1 open', 1],
  "the lead cannot open a point with the partner's letter": [['POINT C1 open: a'], '', 1],
  'an id that the partner has taken loses no point': [
    ['', 'POINT A1 open: a', 'POINT A1 open: b'],
    'A1 open, A2 open',
    0,
  ],
  'only its author lowers a severity': [['', 'POINT C1 open P1: a', 'POINT C1 disputed P2: b'], 'C1 disputed P1', 0],
  'its author does': [['', 'POINT C1 open P1: a', 'POINT C1 disputed: b', 'POINT C1 held P2: c'], 'C1 held P2', 0],
};
for (const [name, [turns, expected, unread]] of Object.entries(DEBATES)) {
  test(name, () => {
    const end = turns.reduce(({ points }, turn, index) => (index % 2 ? afterPartner : afterLead)(points, turn), {
      points: [],
    });
    const fates = end.points.map(({ id, state, severity }) => [id, state, severity].filter(Boolean).join(' '));
    assert.deepEqual([fates.join(', '), end.unread.length], [expected, unread]);
  });
}
