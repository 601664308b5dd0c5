// What `install` and `uninstall` do to the folders where the hosts look for skills.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { contentsOf, expect, SKILLS, scriptOf, world } from '../support/world.ts';

const HOSTS = ['.claude', '.agents'];
const CLAUDE = '~/.claude/skills/sparring';
const CODEX = '~/.agents/skills/sparring';

const emptyWorld = (t) => world(t, { fake: true, git: false, files: {} });

/** Copies the built skill, as a person or another installer does, and returns the copy's script. */
function copyTo(w, folder) {
  fs.cpSync(path.join(scriptOf('sparring'), '../..'), w.path(folder), { recursive: true });
  return w.path(`${folder}/scripts/sparring.mjs`);
}

function link(w, folder, name) {
  fs.mkdirSync(path.dirname(w.path(name)), { recursive: true });
  fs.symlinkSync(w.path(folder), w.path(name));
}

for (const [name, skill] of Object.entries(SKILLS)) {
  test(`${name} installs for both hosts, and its installed copy uninstalls both`, async (t) => {
    const w = await emptyWorld(t);
    const folders = HOSTS.map((host) => w.path(`~/${host}/skills/${skill}`));
    w.write('~/.claude/skills/other/SKILL.md', 'Mine');
    assert.deepEqual(expect(await w[name]('install', '--json'), 0).json.installed, folders);
    for (const folder of folders) assert.ok(w.exists(`${folder}/SKILL.md`));

    const { json } = expect(await w.run(`${folders[0]}/scripts/${name}.mjs`, ['uninstall', '--json']), 0);
    assert.deepEqual([json.removed, json.kept, folders.filter(w.exists)], [folders, [], []]);
    assert.equal(w.read('~/.claude/skills/other/SKILL.md'), 'Mine');
    expect(await w[name]('uninstall'), 0, /^Nothing was removed/);
  });
}

test('uninstall keeps and names edited files, foreign files, links and backups', async (t) => {
  const w = await emptyWorld(t);
  w.write(`${CLAUDE}/SKILL.md`, 'The Python skill');
  expect(await w.sparring('install', '--force'), 0);
  w.write(`${CLAUDE}/SKILL.md`, 'Edited');
  w.write(`${CLAUDE}/notes/mine.md`, 'Mine');
  fs.renameSync(w.path(`${CLAUDE}/scripts/LICENSE.txt`), w.path('licence'));
  link(w, 'licence', `${CLAUDE}/scripts/LICENSE.txt`);

  const { stdout } = expect(await w.sparring('uninstall'), 0);
  const kept = ['SKILL.md', 'SKILL.md.bak', 'notes/mine.md', 'scripts/LICENSE.txt'];
  const left = Object.entries(contentsOf(w.path(CLAUDE))).flatMap(([file, content]) => (content ? [file] : []));
  assert.deepEqual([left, w.read(`${CLAUDE}/SKILL.md`), w.exists(CODEX)], [kept, 'Edited', false]);
  for (const file of kept) assert.ok(stdout.includes(w.path(`${CLAUDE}/${file}`)), stdout);
});

test('uninstall leaves a copy that install did not make', async (t) => {
  const w = await emptyWorld(t);
  const script = copyTo(w, CLAUDE);
  const before = contentsOf(w.path(CLAUDE));
  expect(await w.run(script, ['install']), 0, /^Already in .*\.claude.*\nInstalled sparring in .*\.agents/);
  expect(await w.run(script, ['uninstall']), 0, /^Removed sparring from .*\.agents.*\nKept .*\.claude/);
  assert.deepEqual([contentsOf(w.path(CLAUDE)), w.exists(CODEX)], [before, false]);
});

test("--project touches only the project's copies", async (t) => {
  const w = await emptyWorld(t);
  const inProject = () => HOSTS.filter((host) => w.exists(`${host}/skills/sparring`));
  for (const args of [[], ['--project', '.']]) expect(await w.sparring('install', ...args), 0);
  assert.deepEqual(inProject(), HOSTS);
  expect(await w.sparring('uninstall', '--project', '.'), 0);
  assert.deepEqual([inProject(), w.exists(`${CLAUDE}/SKILL.md`)], [[], true]);
  expect(await w.sparring('uninstall', '--project', 'missing'), 1, /not a folder/);
});

test("a host's folder that links to the other's is one copy", async (t) => {
  const w = await emptyWorld(t);
  w.write(`${CODEX}/SKILL.md`, 'Mine');
  link(w, CODEX, CLAUDE);
  assert.equal(expect(await w.sparring('install', '--force', '--json'), 0).json.backups.length, 1);
  expect(await w.sparring('uninstall'), 0);
  assert.deepEqual(contentsOf(w.path(CODEX)), { 'SKILL.md.bak': 'Mine' });
});

test("a checkout that lies in the skill's own place is told to move, and stays as it is", async (t) => {
  const w = await emptyWorld(t);
  w.write(`${CLAUDE}/SKILL.md`, 'The root skill');
  const script = copyTo(w, `${CLAUDE}/skills/sparring`);
  const before = contentsOf(w.home);
  for (const args of [[], ['--force']])
    expect(await w.run(script, ['install', ...args]), 1, /Nothing was installed.*Move the checkout/);
  expect(await w.run(script, ['uninstall']), 0, /^Nothing was removed/);
  assert.deepEqual(contentsOf(w.home), before);
});
