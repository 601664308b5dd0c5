// Review notes and the JSON verdict, through the built script.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { say } from '../support/codex-model.ts';
import { build, phaseOf, plan, reject, setAge, signalOf, steps } from '../support/feature.ts';
import { CLEAN, LOOK_HARMLESS, OFF_THE_FORM, TOTALS } from '../support/reviews.ts';
import { builderPrompts, doing, runWorld } from '../support/turns.ts';
import { expect, world } from '../support/world.ts';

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
