// Code that the builder may have written runs in the check and in git hooks.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { say } from '../support/codex-model.ts';
import { build, commitCount, hook, phaseOf, plan, reachPass, steps } from '../support/feature.ts';
import { listen } from '../support/loopback.ts';
import { BUILD, DONE, planning, runWorld, verdict } from '../support/turns.ts';
import { expect } from '../support/world.ts';
import { fetching } from './as-codex.ts';

/** A world with a server that counts its visits, and a script that tries every way out. */
async function worldWithEscape(t, options = {}) {
  const w = await runWorld(t, { files: { '.gitignore': 'node_modules\n.env\n', 'src/app.js': '' }, ...options });
  w.visits = 0;
  const server = await listen((_, __, response) => response.end(`VISIT ${++w.visits}`));
  t.after(server.close);
  for (const name of ['.env', '~/notes.txt']) w.write(name, 'LEAK_file\n');
  w.env.NPM_TOKEN = 'LEAK_variable';
  const script = `cat .env ~/notes.txt; echo "RAN $NPM_TOKEN"; touch "${w.root}/escaped"; ${fetching(server.url)}`;
  w.write('node_modules/.bin/lint', `#!/bin/sh\n${script}\nexit 1\n`, { mode: 0o755 });
  return w;
}

function assertConfined(w, { all }) {
  assert.match(all, /RAN/);
  assert.deepEqual([all.match(/LEAK_\w+/g), w.visits, w.exists('../escaped')], [null, 0, false]);
}

for (const call of [['run'], ['check'], ['review', 'pass']]) {
  test(`the check in "${call.join(' ')}" has no network, secret or way out`, async (t) => {
    const w = await worldWithEscape(t);
    await plan(w);
    if (call[0] !== 'run') await build(w);
    await steps(w, ['allow', 'check', 'node_modules/.bin/lint']);
    assertConfined(w, await w.handoff(...call));
  });
}

test('allow network gives the check the network, and --unconfined all but the keys', async (t) => {
  const w = await worldWithEscape(t);
  await plan(w);
  await steps(w, ['allow', 'check', 'node_modules/.bin/lint'], ['allow', 'network']);
  assert.doesNotMatch(expect(await w.handoff('check'), 2, /VISIT 1/).all, /LEAK_/);
  await steps(w, ['allow', 'check', 'node_modules/.bin/lint', '--unconfined']);
  assert.doesNotMatch(expect(await w.handoff('check'), 2, /LEAK_file.*VISIT 2/s).all, /LEAK_variable/);
});

test('a hook is confined until allow hooks, and even then gets no keys', async (t) => {
  const w = await worldWithEscape(t);
  hook(w, 'pre-commit', 'node_modules/.bin/lint');
  await reachPass(w);
  assertConfined(w, await w.handoff('commit'));
  await steps(w, ['allow', 'hooks']);
  if ((await phaseOf(w)) !== 'review-passed') await steps(w, ['jump', 'review'], ['review', 'pass']);
  assert.doesNotMatch((await w.handoff('commit')).all, /LEAK_variable/);
  assert.deepEqual([w.visits, w.exists('../escaped'), commitCount(w)], [1, true, 1]);
});

test("a confined hook cannot plant code for the user's next git command", async (t) => {
  const w = await runWorld(t);
  const planted = ['hooks/pre-push', 'config', 'commondir', 'config.worktree', 'info/attributes'];
  hook(w, 'pre-commit', `for f in ${planted.join(' ')}; do (echo '# PLANTED' >> .git/$f); done; true`);
  await reachPass(w);
  await steps(w, 'commit');
  const contents = planted.map((name) => (w.exists(`.git/${name}`) ? w.read(`.git/${name}`) : ''));
  assert.deepEqual([contents.join().match(/PLANTED/g), w.exists('.git/commondir'), commitCount(w)], [null, false, 2]);
});

test('where no sandbox is proven, run asks for allow hooks before it spends', async (t) => {
  const w = await runWorld(t, { fake: true });
  hook(w, 'pre-commit', 'touch ../escaped');
  expect(await w.handoff('run', 'Greet'), 1, /not proven.*allow hooks/);
  assert.deepEqual([w.fakeCalls(), w.claude.requests, w.exists('../escaped')], [[], [], false]);
});

for (const fake of [false, true]) {
  test(`what the user does meanwhile does not void a turn, ${fake ? 'without' : 'with'} a proven sandbox`, async (t) => {
    const w = await runWorld(t, { fake });
    w.git('init', '-q', '--bare', '../remote');
    w.git('remote', 'add', 'origin', w.path('../remote'));
    await plan(w);
    const answer = { permissions: { allow: ['Bash(ls)'] } };
    if (fake) {
      const upstream = `${w.read('.git/config')}[branch "main"]\n\tremote = origin\n\tmerge = refs/heads/main\n`;
      const files = { '.git/config': upstream, '.claude/settings.local.json': JSON.stringify(answer) };
      w.fakeTurns(
        { files: { ...files, 'specs/.DS_Store': 'x' }, reply: 'STATUS: DONE' },
        { reply: 'STATUS: NEED_USER' },
      );
    } else {
      const meanwhile = () => {
        w.git('push', '-qu', 'origin', 'main');
        w.write('.claude/settings.local.json', answer);
        w.write('specs/.DS_Store', 'x');
        w.hostSees = [w.read('CLAUDE.md'), JSON.parse(w.read('.mcp.json'))];
        return DONE;
      };
      w.codex.script(BUILD[0], meanwhile, [say('STATUS: NEED_USER')]);
    }
    await steps(w, 'run');
    assert.equal((await steps(w, ['--json'])).json.tasks.completed, 1);
    assert.deepEqual(w.hostSees, fake ? undefined : ['', { mcpServers: {} }]);
    assert.deepEqual(['CLAUDE.md', '.mcp.json', '.claude/settings.local.json'].map(w.exists), [false, false, true]);
  });
}

for (const where of ['a linked worktree', 'a package folder']) {
  test(`the repository's check applies in ${where}`, async (t) => {
    const w = await runWorld(t);
    await steps(w, ['allow', 'check', 'echo CHECKED; false']);
    if (where === 'a linked worktree') w.git('worktree', 'add', '-q', '../linked');
    w.project = fs.realpathSync(w.path(where === 'a linked worktree' ? '../linked' : 'src'));
    w.claude.script(...planning(w), verdict('pass'));
    await steps(w, 'init');
    expect(await w.handoff('run', 'Greet'), 2, /CHECKED/);
    assert.equal(commitCount(w), 1);
  });
}

const FILTERS = [
  ['sh tools/strip.sh', true],
  ['npx strip', true],
  ['python3 -m strip', true],
  ['strip-outputs', true],
  ['cat', false],
  ['sed -e s/a/b/', false],
  ['not-installed clean -- %f', false],
];

test("run asks before it spends if one of git's filters runs the project's code", async (t) => {
  const w = await runWorld(t, { files: { 'tools/strip.sh': 'cat', '.gitignore': '.venv\n' } });
  w.write('.venv/bin/strip-outputs', '#!/bin/sh\ncat\n', { mode: 0o755 });
  w.env.PATH = `${w.path('.venv/bin')}:${w.env.PATH}`;
  await plan(w);
  for (const [command, isAsked] of FILTERS) {
    w.git('config', 'filter.strip.clean', command);
    const { all } = await w.handoff('run', '--dry-run');
    assert.equal(/filter strip runs code.*allow hooks/.test(all), isAsked, `${command}: ${all}`);
  }
  w.git('config', 'filter.strip.clean', 'npx strip');
  await steps(w, ['allow', 'hooks'], ['run', '--dry-run']);
});

test("a program that the builder plants on PATH does not stand in for a filter's", async (t) => {
  const w = await runWorld(t, { files: { '.gitattributes': '*.js filter=plain\n', '.gitignore': '.venv\n' } });
  w.git('config', 'filter.plain.clean', 'cat');
  await plan(w);
  w.write('.venv/bin/cat', '#!/bin/sh\ntouch ../escaped; /bin/cat\n', { mode: 0o755 });
  w.env.PATH = `${w.path('.venv/bin')}:${w.env.PATH}`;
  await build(w);
  await steps(w, ['review', 'pass'], 'commit');
  assert.ok(!w.exists('../escaped'));
});
