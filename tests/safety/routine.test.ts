// The skills pre-approve `--routine`, so it must refuse whatever needs the user's word.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { plan } from '../support/feature.ts';
import { contentsOf, expect, world } from '../support/world.ts';

const ask = ['ask', '--topic', 'T'];
const asked = [...ask, '--message-file', 'README.md'];

const NOT_ROUTINE = {
  sparring: [
    ['doctor', '--codex-bin', '.sparring/x.mjs'],
    [...asked, '--codex-bin=.sparring/x.mjs'],
    [...asked, '--use-user-config'],
    [...ask, '--message-file', '~/notes.txt'],
    [...ask, '--message-file', 'linked.txt'],
    [...asked, '--position-file', '../home dir/notes.txt'],
    [...asked, '--attach', 'README.md', '--attach', '~/notes.txt'],
    [...asked, '--log', '~/.claude/CLAUDE.md'],
    [...asked, '--log', 'CLAUDE.md'],
    [...asked, '--log', '.claude/commands/x.md'],
    [...asked, '--project', '~'],
    ['allow', 'secrets'],
    ['install'],
    ['uninstall'],
  ],
  handoff: [
    ['run', 'Greet', '--codex-bin', '.sparring/x.mjs'],
    ['plan', '--file', '~/notes.txt'],
    ['init', '--claude-md'],
    ['status', '--handoff-dir', '../elsewhere'],
    ['allow', 'check', 'true'],
    ['undo'],
    ['reset'],
  ],
};

for (const [name, calls] of Object.entries(NOT_ROUTINE)) {
  test(`${name} --routine refuses what needs approval, changes nothing, and prints the plain command`, async (t) => {
    const w = await world(t, { fake: true });
    w.write('~/notes.txt', 'LEAK_outside');
    w.write('.sparring/x.mjs', 'import fs from "node:fs"; fs.writeFileSync("ran", "");');
    fs.symlinkSync(w.path('~/notes.txt'), w.path('linked.txt'));
    const before = [contentsOf(w.project), contentsOf(w.home)];
    for (const call of calls)
      expect(await w[name]('--routine', ...call), 1, new RegExp(`approval.*Run instead: .*\\.mjs" ${call[0]}`));
    assert.deepEqual([contentsOf(w.project), contentsOf(w.home)], before);
  });
}

test('no input file may be a secret, with or without --routine', async (t) => {
  const w = await world(t);
  for (const name of ['.env', '~/.ssh/id_rsa']) w.write(name, 'LEAK_file');
  fs.symlinkSync('.env', w.path('innocent.md'));
  expect(await w.ask('Hi'), 0);
  await plan(w);
  for (const secret of ['.env', '~/.ssh/id_rsa', 'innocent.md']) {
    const results = [
      await w.sparring(...ask, '--message-file', secret),
      await w.sparring(...asked, '--position-file', secret),
      await w.sparring(...asked, '--attach', secret),
      await w.sparring('note', '--log', w.log, '--message-file', secret),
      await w.handoff('plan', '--file', secret),
      await w.handoff('object', '--file', secret),
    ];
    for (const result of results) assert.doesNotMatch(expect(result, 1, /secret/).all, /LEAK_/);
  }
  assert.doesNotMatch(w.codex.heard() + w.read(w.log), /LEAK_/);
});
