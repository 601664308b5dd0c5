// What `npm run release` makes of the committed tree, and what it leaves alone.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { unzipSync } from 'fflate';
import { contentsOf, expect } from '../support/world.ts';
import { scratchClone } from './scratch-clone.ts';

const topOf = (files) => [...new Set(files.map((file) => file.split('/')[0]))].sort().join(' ');

test('a release holds HEAD built, with no source, and leaves the checkout, its index and HEAD alone', () => {
  const { folder, git, release } = scratchClone();
  fs.appendFileSync(path.join(folder, 'README.md'), 'UNCOMMITTED');
  git('add', 'README.md');
  git('config', '--remove-section', 'user');
  git('config', 'user.useConfigOnly', 'true');
  fs.writeFileSync(path.join(folder, 'skills/sparring/stray.md'), 'UNCOMMITTED');
  const state = () => [
    git('rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'),
    fs.readFileSync(path.join(folder, '.git/index')),
    contentsOf(folder, /^(\.git|node_modules|dist)(\/|$)/),
  ];
  const before = state();
  const { zip } = expect(release(), 0, /without your uncommitted changes/);
  assert.deepEqual(state(), before);

  const files = git('ls-tree', '-r', '--name-only', 'release').split('\n');
  assert.equal(topOf(files), '.claude-plugin .gitattributes CHANGELOG.md LICENSE README.md docs skills');
  assert.ok(files.includes('skills/sparring/scripts/sparring.mjs') && !files.includes('skills/sparring/stray.md'));
  assert.doesNotMatch(git('show', 'release:README.md'), /UNCOMMITTED/);
  assert.match(git('show', 'release:skills/sparring/scripts/sparring.mjs'), /^\/\/ modules:node_modules\/valibot/m);
  const zipped = Object.keys(unzipSync(fs.readFileSync(zip)));
  assert.equal(topOf(zipped), '.claude-plugin codex-claude-handoff sparring sparring-and-handoff');
  assert.equal(zipped.length, files.length);
});

test('a release follows the published one, repeats without a commit, and spares a checked-out branch', () => {
  const { git, release, setVersion } = scratchClone();
  expect(release(), 0);
  const first = git('rev-parse', 'release');
  expect(release(), 0);
  assert.equal(git('rev-parse', 'release'), first);

  git('update-ref', 'refs/remotes/origin/release', first);
  git('branch', '-D', 'release');
  setVersion('99.0.0');
  expect(release(), 0, /holds 99\.0\.0/);
  assert.equal(git('rev-parse', 'release^'), first);

  git('rm', 'CHANGELOG.md');
  git('mv', 'docs/safety.md', 'CHANGELOG.md');
  git('commit', '-qm', 'Other files under the same version');
  expect(release(), 0, /only when the version rises/);
  assert.equal(git('rev-parse', 'release^^'), first);

  git('worktree', 'add', 'dist/checked-out', 'release');
  setVersion('99.1.0');
  expect(release(), 1, /cannot force update/i);
  assert.equal(git('rev-parse', 'release^^'), first);
});
