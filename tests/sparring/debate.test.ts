import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hang, say, shell } from '../support/codex-model.ts';
import { expect, until, world } from '../support/world.ts';

const SEARCH = 'grep -rsh "ZEBRA[_]" . talk "$HOME"; echo searched';

for (const source of ['.sparring/view.md', 'talk/view.md', '~/view.md']) {
  test(`a position in ${source} is in no first-round request, and reaches Codex in round 2`, async (t) => {
    const w = await world(t);
    w.write('src/new.js', 'A new file');
    w.write('~/.claude/projects/p/transcript.jsonl', 'ZEBRA_view');
    const file = w.write(source, 'ZEBRA_view at src/app.js:2');
    w.codex.script([shell(SEARCH)], [say(`See ${source}:1\nSTATUS: AGREE`)], [say('STATUS: AGREE')]);
    const first = expect(await w.ask(`Question, not ${source}:1`, '--position-file', file, '--diff', '--json'), 0).json;
    assert.match(w.codex.last().outputs[0], /searched/);
    assert.doesNotMatch(w.codex.heard(), /ZEBRA_/);
    assert.equal(first.next, 'wrap-up');
    assert.match(w.read(w.log), /Round 1 · Codex.*sealed.*ZEBRA_view/s);
    assert.match(w.read(source), /ZEBRA_view/);

    expect(await w.ask('And now?'), 0, /Next \(wrap-up\)/);
    assert.match(w.codex.last().prompt, /Attack it.*<claude-position>\nZEBRA_view.*2\| export const two/s);
    await w.ask('Once more');
    assert.doesNotMatch(w.codex.last().prompt, /ZEBRA/);
  });
}

test('an inline position is in no file or process that Codex can see', async (t) => {
  const w = await world(t);
  w.codex.script([shell(`grep -ash "ZEBRA[_]" /proc/[0-9]*/cmdline; ${SEARCH}`)], [say('STATUS: CONTINUE')]);
  expect(await w.ask('Question', '--position', 'ZEBRA_view', '--detach'), 0);
  assert.match(w.codex.last().outputs[0], /searched/);
  assert.doesNotMatch(w.codex.heard(), /ZEBRA_/);
});

test('a sealed position survives a crash, and stays sealed through the retry', async (t) => {
  const w = await world(t);
  const file = w.write('view.md', 'ZEBRA_view');
  w.codex.script([hang], [shell(SEARCH)], [say('STATUS: CONTINUE')]);
  const doomed = w.ask('Question', '--position-file', file);
  await until(() => w.codex.requests.length === 1);
  doomed.child.kill('SIGKILL');
  await doomed;
  expect(await w.ask('Question', '--position-file', file), 0, /sealed view/);
  assert.doesNotMatch(w.codex.heard(), /ZEBRA_/);
  await w.ask('Next');
  assert.match(w.codex.last().prompt, /ZEBRA_view/);
});

test('agreement after every command has failed is ungrounded, and is not retried', async (t) => {
  const w = await world(t);
  w.codex.script([shell('cat /nowhere')], [say('STATUS: AGREE')]);
  expect(await w.ask('Well?'), 0, /Ungrounded.*no command of its own has succeeded.*Next \(reply\)/s);
  assert.equal(w.codex.requests.length, 2);
});

const OPEN = { reply: 'POINT C1 open: it races (src/app.js:1)\nSTATUS: CONTINUE' };
const HELD = { reply: 'POINT C1 held: it still does\nSTATUS: CONTINUE' };
const AGREE = { reply: 'STATUS: AGREE' };
const BLIND = { ...AGREE, commandError: 'bwrap: No permissions to create a new namespace' };
const MALFORMED = { reply: 'POINT C2 serious: data loss\nSTATUS: AGREE' };
const DISPUTE = 'POINT C1 disputed: the lock covers it';
const DOWN = { stderr: 'Connection failed' };

// Each round is [Claude's message, Codex's turn, the expected next step, options]. `wait` is in portable.test.ts.
const NEXT = {
  'the same failure twice': [
    [
      ['a', DOWN, 'retry'],
      ['a', { cutOff: true }, 'retry'],
      ['a', DOWN, 'retry'],
      ['a', DOWN, 'stop'],
    ],
  ],
  quota: [[['a', { stderr: 'Quota exceeded.' }, 'stop']]],
  'sign-in': [[['a', { stderr: 'unexpected status 401 Unauthorized' }, 'stop']]],
  'a grounded AGREE': [[['a', AGREE, 'wrap-up']], /Codex agrees/],
  'an ungrounded AGREE, twice': [
    [
      ['a', BLIND, 'reply'],
      ['b', BLIND, 'ask-user'],
    ],
    /sandbox cannot start \(bwrap/,
  ],
  'an AGREE grounded by cited lines': [[['See src/app.js:1', BLIND, 'wrap-up']]],
  'an AGREE grounded by an attachment': [[['a', BLIND, 'wrap-up', ['--attach', 'README.md']]]],
  'a blind AGREE': [[['a', AGREE, 'wrap-up', ['--position-file', 'README.md']]], /has not seen your view/],
  'a blind AGREE beside a point in the view': [
    [['a', AGREE, 'reply', ['--position', 'POINT A1 open P1: it leaks']]],
    /Yours.*\nA1 open P1: it leaks/,
  ],
  'an AGREE that leaves a point disputed': [
    [
      ['a', OPEN, 'reply'],
      [DISPUTE, AGREE, 'reply'],
    ],
    /Unsettled.*\nC1 disputed: it races/,
  ],
  'a point that both stop mentioning': [
    [
      ['a', OPEN, 'reply'],
      ['b', AGREE, 'reply'],
    ],
    /C1 open: it races/,
  ],
  'an accepted point': [
    [
      ['a', OPEN, 'reply'],
      ['POINT C1 accepted: true', AGREE, 'wrap-up'],
    ],
  ],
  'a withdrawn point': [
    [
      ['a', OPEN, 'reply'],
      [DISPUTE, { reply: 'POINT C1 withdrawn: fair\nSTATUS: AGREE' }, 'wrap-up'],
    ],
  ],
  'points settled by the wrong side': [
    [
      ['a', OPEN, 'reply'],
      ['POINT C1 withdrawn: x', { reply: 'POINT C1 accepted: x\nSTATUS: AGREE' }, 'reply'],
    ],
  ],
  'an AGREE beside a point with an aside': [
    [
      ['a', { reply: 'POINT C1 open (P1): data loss\nSTATUS: AGREE' }, 'reply'],
      ['POINT C1 accepted, with a caveat: later', { reply: 'STATUS: AGREE (that settles it)' }, 'wrap-up'],
    ],
    /that settles it/,
  ],
  'a point that never parses': [
    [
      ['a', MALFORMED, 'reply'],
      ['b', MALFORMED, 'ask-user'],
    ],
    /lines of Codex's did not count.*\n<unread-lines>\nPOINT C2 serious: data loss/,
  ],
  "a line of Claude's that does not parse": [
    [['POINT C7 rejected: no', AGREE, 'reply']],
    /lines of yours did not count.*\n<unread-lines>\nPOINT C7 rejected: no/,
  ],
  'a question after NEED_USER': [
    [['a', { reply: 'STATUS: NEED_USER\nKeep the old API?' }, 'ask-user']],
    /Keep the old API\?/,
  ],
  'rounds used up': [
    [
      ['a', DOWN, 'retry', ['--rounds', '2']],
      ['a', OPEN, 'reply'],
      ['b', { reply: 'STATUS: NEED_USER' }, 'wrap-up'],
    ],
    /without consensus/,
  ],
  NEED_USER: [[['a', { reply: 'Which?\nSTATUS: NEED_USER' }, 'ask-user']]],
  'a deadlock': [
    [
      ['a', OPEN, 'reply'],
      [DISPUTE, HELD, 'reply'],
      [DISPUTE, HELD, 'ask-user'],
    ],
    /C1: it races.*\n {2}Codex: {2}it still does\n {2}Claude: the lock covers it/,
  ],
  'a new citation in a dispute': [
    [
      ['a', OPEN, 'reply'],
      [DISPUTE, HELD, 'reply'],
      [`${DISPUTE} (src/app.js:2)`, HELD, 'reply'],
    ],
  ],
  'two UNKNOWN rounds': [
    [
      ['a', { reply: 'Hm.' }, 'reply'],
      ['b', { reply: 'Hm.' }, 'ask-user'],
    ],
  ],
  'replies without points': [
    [
      ['a', {}, 'reply'],
      ['b', {}, 'reply'],
      ['c', {}, 'reply'],
    ],
  ],
};
for (const [name, [rounds, printed]] of Object.entries(NEXT)) {
  test(`next after ${name}`, async (t) => {
    const w = await world(t, { fake: true, git: false });
    w.fakeTurns(...rounds.map(([, turn]) => turn));
    let stdout = '';
    for (const [message, , next, options = []] of rounds) {
      ({ stdout } = await w.ask(message, ...options));
      assert.equal(stdout.match(/^Next \((.*?)\)/m)?.[1], next, stdout);
    }
    if (printed) assert.match(stdout, printed);
  });
}

test('Codex is reminded of bad citations, unanswered points and the status line; the close records all', async (t) => {
  const w = await world(t, { fake: true, git: false });
  w.fakeTurns({ reply: '- **POINT C1 open:** ghost (src/ghost.js:3)\nPOINT C2 open: a | b' });
  await w.ask('a', '--rounds', '1');
  assert.match(w.read(w.log), /`src\/ghost\.js:3` \*\*no-file\*\*/);
  expect(await w.ask('b'), 1, /limit of 1 rounds.*--rounds 2/);
  const { json } = await w.ask('POINT C1 disputed: no such file', '--rounds', '2', '--json');
  assert.match(
    w.fakeCalls()[1].prompt,
    /did not check out.*ghost\.js:3.*C1 \(Claude disputes it: no such file\).*C2 \(Claude has not answered\).*no status line/s,
  );
  assert.deepEqual(json.points, [
    { id: 'C1', state: 'disputed', text: 'ghost (src/ghost.js:3)' },
    { id: 'C2', state: 'open', text: 'a | b' },
  ]);
  expect(
    await w.sparring('note', '--log', w.log, '--message-file', w.draft('POINT C2 accepted: yes')),
    0,
    /Unsettled: C1\n/,
  );
  assert.match(w.read(w.log), /## Summary.*\| C1 \| disputed \|.*\| C2 \| accepted \| a \\\| b \|.*2 rounds · /s);
});

test('a line that does not parse goes back to Codex once, and the debate can then end', async (t) => {
  const w = await world(t, { fake: true, git: false });
  w.fakeTurns(MALFORMED, { reply: 'POINT C2 open: data loss\nSTATUS: CONTINUE' }, AGREE);
  assert.match((await w.ask('a', '--json')).json.warnings.at(-1), /did not count.*POINT C2 serious: data loss/s);
  expect(await w.sparring('note', '--log', w.log, '--message-file', w.draft('So far')), 0, /POINT C2 serious/);
  assert.match(w.read(w.log), /Never restated as a point: POINT C2 serious/);
  await w.ask('b');
  expect(await w.ask('POINT C2 accepted: yes'), 0, /Next \(wrap-up\)/);
  const prompts = w.fakeCalls().map(({ prompt }) => /did not count.*\n<unread-lines>\nPOINT C2 serious/.test(prompt));
  assert.deepEqual(prompts, [false, true, false]);
});
