// Each way to install with npm, followed by each skill's main job from outside the checkout. It needs the registry, and
// installs what git has committed, so it runs from .ci/run and not with `npm test`. No real CLI takes part.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { committedFiles } from '../support/feature.ts';
import { checkout, expect, world } from '../support/world.ts';

const gitUrl = `git+${pathToFileURL(checkout)}`;
const run = (cwd, program, args, env = {}) =>
  execFileSync(program, args, { cwd, env: { ...process.env, ...env }, encoding: 'utf8', stdio: 'pipe' }).trim();
const lastLine = (output) => output.split('\n').at(-1);

const inSkillsFolder = (w) => ({
  sparring: w.path('~/.claude/skills/sparring/scripts/sparring.mjs'),
  handoff: w.path('~/.claude/skills/codex-claude-handoff/scripts/handoff.mjs'),
});

function npmInstall(w, source) {
  const folder = path.dirname(w.write('../consumer/package.json', {}));
  run(folder, 'npm', ['install', source]);
  assert.deepEqual(
    fs.readdirSync(path.join(folder, 'node_modules')).filter((name) => !name.startsWith('.')),
    ['claude-codex-skills'],
  );
  assert.match(w.read('../consumer/node_modules/claude-codex-skills/LICENSE'), /^MIT/);
  const bins = {
    sparring: path.join(folder, 'node_modules/.bin/sparring'),
    handoff: path.join(folder, 'node_modules/.bin/handoff'),
  };
  for (const [name, bin] of Object.entries(bins))
    assert.match(run(folder, bin, ['--version']), new RegExp(`^${name} `));
  return bins;
}

/** npm keeps its own settings and cache, while the skills go to the scratch home. */
const scratchHome = (w) => ({
  HOME: w.home,
  CLAUDE_CONFIG_DIR: w.path('~/.claude'),
  npm_config_userconfig: run(checkout, 'npm', ['config', 'get', 'userconfig']),
  npm_config_cache: w.path('~/.npm'),
});

const ROUTES = {
  'installing the tarball': (w) =>
    npmInstall(w, path.join(w.root, lastLine(run(checkout, 'npm', ['pack', '--pack-destination', w.root])))),
  'installing from a git URL': (w) => npmInstall(w, gitUrl),
  'npx from a git URL': (w) => {
    for (const name of ['sparring', 'handoff'])
      run(w.root, 'npx', ['--yes', '-p', gitUrl, name, 'install'], scratchHome(w));
    return inSkillsFolder(w);
  },
  'npm ci and npm run setup in a clone': (w) => {
    run(w.root, 'git', ['clone', '-q', checkout, 'clone']);
    for (const args of [['ci'], ['run', 'setup']]) run(w.path('../clone'), 'npm', args, scratchHome(w));
    w.remove('../clone');
    return inSkillsFolder(w);
  },
  'building a bare clone, as the root SKILL.md says': (w) => {
    run(w.root, 'git', ['clone', '-q', checkout, w.path('~/clone')]);
    run(w.project, 'node', [w.path('~/clone/build.mjs')]);
    return {
      sparring: w.path('~/clone/skills/sparring/scripts/sparring.mjs'),
      handoff: w.path('~/clone/skills/codex-claude-handoff/scripts/handoff.mjs'),
    };
  },
};

for (const [route, install] of Object.entries(ROUTES)) {
  test(`both skills work after ${route}`, async (t) => {
    const w = await world(t, { fake: true });
    const { sparring, handoff } = install(w);
    for (const script of [sparring, handoff]) {
      assert.match(
        w.read(path.join(fs.realpathSync(script), '../THIRD-PARTY-NOTICES.txt')),
        /cac.*smol-toml.*stubborn-fs.*valibot/s,
      );
    }
    w.fakeTurns({ reply: 'STATUS: AGREE' }, { files: { 'built.js': 'x' }, reply: 'STATUS: DONE' });
    expect(
      await w.run(sparring, ['ask', '--detach', '--topic', 'T', '--message-file', w.draft('Hi')]),
      0,
      /^STATUS: AGREE/,
    );
    for (const args of [['jump', 'build', 'It'], ['run', '--as', 'claude', '--detach'], ['review', 'pass'], ['commit']])
      expect(await w.run(handoff, args), 0);
    assert.deepEqual(committedFiles(w), ['built.js']);
  });
}
