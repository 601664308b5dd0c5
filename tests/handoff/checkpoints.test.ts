import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { structured } from '../support/claude-model.ts';
import { say, shell } from '../support/codex-model.ts';
import { build, commitCount, committedFiles, hook, PLAN, phaseOf, plan, standing, steps } from '../support/feature.ts';
import { BUILD, builderPrompts, DONE, doing, planning, runWorld, verdict } from '../support/turns.ts';
import { CHECK, installWorkspace, pnpm, WORKSPACE } from '../support/workspace.ts';
import { contentsOf, expect, launch, until } from '../support/world.ts';

const STORE = '~/.local/state/claude-codex-skills';
const FEATURE_FILES = ['specs/greeting.md', 'src/app.js', 'src/greet.js'];
const FILES = {
  '.gitignore': '*.sqlite*\ndata/\ndist/\n',
  'README.md': '1\n2\n3\n4\n5\n6\n',
  'gone.txt': 'x',
  'src/app.js': '',
  'src/b.js': '',
};
const MINE = ['README.md', 'note.txt', 'dev.sqlite', 'data/deep/rows.csv', 'staged.txt'];
const NOT_COMPARED = /^(\.git|handoff|link)\b/;
const done = (script) => ({ shell: script, reply: 'STATUS: DONE' });

/** A project with uncommitted work of every kind. With `fake`, no sandbox stands in the builder's way. */
async function dirtyWorld(t, options = {}) {
  const w = await runWorld(t, { files: FILES, ...options });
  w.git('add', w.write('staged.txt', 'only in the index\n'));
  for (const name of MINE) w.write(name, Buffer.from(`${name}\r\n\xff`, 'latin1'), { mode: 0o600 });
  w.write('README.md', FILES['README.md'].replace('1', 'mine'));
  w.remove('gone.txt');
  fs.symlinkSync('README.md', w.path('link'));
  w.mine = () => [
    ...MINE.map((name) => [fs.readFileSync(w.path(name), 'latin1'), fs.statSync(w.path(name)).mode]),
    fs.readlinkSync(w.path('link')),
    w.exists('gone.txt'),
    w.git('show', ':staged.txt'),
  ];
  return w;
}

test('a feature reaches its commit in a pnpm workspace with real hooks, a dirty tree and a hook that fails once', async (t) => {
  const w = await runWorld(t, { files: WORKSPACE });
  installWorkspace(w);
  w.git('add', w.write('README.md', 'staged\n'));
  const mine = {
    'README.md': 'staged\r\nand more\r\n',
    'scratch.js': 'debugger ;',
    'dev.sqlite': 'rows',
    '.env': 'LEAK',
  };
  for (const [name, content] of Object.entries(mine)) w.write(name, content);
  const before = standing(w);
  await steps(w, ['allow', 'check', CHECK]);
  const tasks = [{ id: 1, desc: 'Write greet', files: ['packages/lib/index.js', 'packages/app/test.js'] }];
  w.claude.script(planning(w)[0], [structured({ ...PLAN, tasks })], verdict('pass'), verdict('pass'));
  w.codex.script(
    ...doing(
      `echo 'export const greet=()=>{debugger;return "hi"}' >> packages/lib/index.js; echo 'import {greet} from "lib"; greet()' > packages/app/test.js`,
    ),
    ...doing("sed -i 's/debugger;//' packages/lib/index.js"),
  );
  const { stdout } = expect(
    await w.handoff('run', 'Greet'),
    0,
    /^The feature is committed.*hook changed these after the review/s,
  );
  assert.doesNotMatch(stdout, /does not work in a copy/);
  assert.match(builderPrompts(w)[1], /pre-commit hook.*NO DEBUGGER/s);
  assert.deepEqual(committedFiles(w), ['packages/app/test.js', 'packages/lib/index.js', 'specs/greeting.md']);
  assert.deepEqual([standing(w), Object.keys(mine).map(w.read)], [before, Object.values(mine)]);
  assert.doesNotMatch(w.git('cat-file', '--batch-all-objects', '--batch'), /LEAK/);
  w.git('clone', '-q', '.', '../clone');
  pnpm(w, ['install', '--offline'], w.path('../clone'));
  assert.match(pnpm(w, ['-r', 'test'], w.path('../clone')), /node test\.js/);
  assert.match(w.read('../clone/packages/lib/index.js'), /greet = \(\) => \{\n/);
});

test('a message that commitlint refuses is rewritten by the builder, with no second review', async (t) => {
  const w = await runWorld(t, { files: WORKSPACE });
  installWorkspace(w);
  w.write(PLAN.spec_file, '# wip: greeting\n');
  await plan(w);
  w.codex.script(...doing('echo "one( )" >> packages/lib/index.js'), DONE, [
    say('<message>feat: greet</message>\nSTATUS: DONE'),
  ]);
  w.claude.script(verdict('pass'));
  await steps(w, 'run');
  assert.match(builderPrompts(w)[2], /wip: greeting.*type must be one of/s);
  assert.deepEqual([w.git('log', '-1', '--format=%s'), w.claude.requests.length], ['feat: greet\n', 1]);
});

test('a hook that keeps failing stops the run, and from Claude Code it goes back to Codex too', async (t) => {
  const w = await runWorld(t, { fake: true });
  await plan(w);
  await build(w);
  await steps(w, ['review', 'pass']);
  hook(w, 'pre-commit', 'echo REFUSED; test -f ok');
  await steps(w, ['allow', 'hooks']);
  expect(await w.handoff('commit'), 2, /REFUSED/);
  w.fakeTurns(done('true'), done('touch ok'));
  expect(await w.handoff('run', '--as', 'claude'), 0, /Next: .* commit/);
  expect(await w.handoff('run'), 2, /reported the hook fixed, but changed nothing.*REFUSED/s);
  w.claude.script(verdict('pass'));
  await steps(w, 'run');
  assert.deepEqual([committedFiles(w), w.fakeCalls().length], [['ok', ...FEATURE_FILES], 2]);
});

const DESTROY = 'git clean -fdx; git show HEAD:README.md > README.md; git show HEAD:gone.txt > gone.txt; rm staged.txt';

test('what the builder cleans away or reverts is put back and named, in the real sandbox', async (t) => {
  const w = await dirtyWorld(t);
  const before = [w.mine(), w.git('for-each-ref'), standing(w)];
  w.write('.env', 'LEAK');
  await plan(w);
  w.codex.script([shell(DESTROY)], ...BUILD);
  w.claude.script(verdict('pass'));
  const { stdout } = expect(await w.handoff('run', '--until', 'review-passed'), 0, /put back/);
  for (const name of [...MINE, 'link', 'gone.txt']) assert.match(stdout.match(/put back: .*/)[0], new RegExp(name));
  assert.equal(w.git('for-each-ref'), before[1]);
  await steps(w, 'run');
  w.remove('.env');
  assert.deepEqual([w.mine(), standing(w), committedFiles(w)], [before[0], before[2], FEATURE_FILES]);
  assert.doesNotMatch(w.git('cat-file', '--batch-all-objects', '--batch'), /LEAK|dev\.sqlite/);
  assert.deepEqual(fs.readdirSync(w.path(`${STORE}/checkpoints`)), []);
});

for (const isKilled of [false, true]) {
  test(`with no sandbox, it is put back too, secrets included${isKilled ? ', by the command after a kill' : ''}`, async (t) => {
    const w = await dirtyWorld(t, { fake: true });
    w.write('.env', 'LEAK');
    const before = w.mine();
    await steps(w, ['allow', 'secrets']);
    await plan(w);
    w.fakeTurns({ ...done(DESTROY), hang: isKilled });
    const running = w.handoff('run');
    if (isKilled) {
      await until(() => !w.exists('staged.txt'));
      running.child.kill('SIGKILL');
      await running;
    }
    expect(isKilled ? await w.handoff('cancel') : await running, 2, /put back: .*dev\.sqlite/);
    assert.deepEqual(
      [w.mine(), w.read('.env'), w.read(PLAN.spec_file).length > 0, await phaseOf(w)],
      [before, 'LEAK', true, 'plan-ready'],
    );
  });
}

test('of a file that is overwritten, or that cannot be put back, a copy is named', async (t) => {
  const w = await dirtyWorld(t, { fake: true });
  await plan(w);
  fs.mkdirSync(w.path('../outside'));
  w.fakeTurns(done('echo new > dev.sqlite; rm -r data; ln -s ../outside data; git rm -qf --cached staged.txt'));
  const { stdout } = expect(await w.handoff('run'), 2, /could not be put back/);
  const copy = (lead, name) =>
    fs.readFileSync(path.join(stdout.match(new RegExp(`${lead}.* in (/.*)`))[1], name), 'latin1');
  assert.match(copy('gone from data', 'data/deep/rows.csv'), /^data\/deep/);
  assert.match(copy('changed uncommitted work in dev', 'dev.sqlite'), /^dev\.sqlite/);
  assert.equal(copy("only in git's index", 'staged.txt'), 'only in the index\n');
  assert.deepEqual(fs.readdirSync(w.path('../outside')), []);
});

test("regenerated folders and a closed database's journal are not put back", async (t) => {
  const w = await dirtyWorld(t, { fake: true });
  for (const name of ['dist/a.js', 'node_modules/x/a.js', 'dev.sqlite-wal']) w.write(name, 'x');
  await plan(w);
  w.fakeTurns(done('rm -r dist node_modules dev.sqlite-wal; touch src/greet.js'), done('true'));
  assert.doesNotMatch((await steps(w, ['run', '--until', 'build-done'])).stdout, /put back/);
  assert.deepEqual(['dist', 'node_modules', 'dev.sqlite-wal'].filter(w.exists), []);
});

const plantHugeFile = (w) => fs.truncateSync(w.write('data/huge.bin', ''), 200 * 2 ** 20);

test('what is too large to save is read-only to the builder', async (t) => {
  const w = await dirtyWorld(t);
  plantHugeFile(w);
  await plan(w);
  w.codex.script([shell('rm -r data; mv data moved; : > data/huge.bin; : > .gitignore')], ...doing('rm -r data'), DONE);
  await steps(w, ['run', '--until', 'build-done']);
  assert.deepEqual([fs.statSync(w.path('data/huge.bin')).size, w.exists('data/deep/rows.csv')], [200 * 2 ** 20, true]);
});

test('where no sandbox protects it, the run names it and asks once, before it spends', async (t) => {
  const w = await dirtyWorld(t, { fake: true });
  plantHugeFile(w);
  expect(await w.handoff('run', 'Greet'), 1, /too large to save.*: data\..*allow unsaved/);
  assert.deepEqual([w.fakeCalls(), w.claude.requests], [[], []]);
  expect(await w.handoff('allow', 'unsaved'), 0, /may change data with no way back/);
  w.claude.script(...planning(w), verdict('pass'));
  w.fakeTurns(done('touch src/greet.js'), done('true'));
  await steps(w, ['run', 'Greet']);
});

test('what the user writes between turns stays theirs, until jump review takes it in', async (t) => {
  for (const isTakenIn of [false, true]) {
    const w = await runWorld(t);
    w.claude.script(...planning(w), verdict('pass'));
    w.codex.script(...BUILD);
    await steps(w, ['run', 'Greet', '--until', 'plan-ready']);
    w.write('NOTES.txt', 'MINE');
    await steps(w, ['run', '--until', 'build-done']);
    w.write('README.md', 'MINE');
    if (isTakenIn) await steps(w, ['jump', 'review']);
    const { stdout } = await steps(w, 'run');
    assert.deepEqual(committedFiles(w), [...(isTakenIn ? ['NOTES.txt', 'README.md'] : []), ...FEATURE_FILES]);
    assert.equal(/\+MINE/.test(w.claude.last().prompt), isTakenIn);
    assert.equal(/Left out \(changed by the user.*NOTES\.txt, README\.md/.test(stdout), !isTakenIn);
  }
});

test('what the user writes after a kill is theirs too', async (t) => {
  const w = await runWorld(t, { fake: true });
  await plan(w);
  w.fakeTurns({ files: { 'helper.js': 'x' }, hang: true }, done('touch src/greet.js'), done('true'));
  const doomed = w.handoff('run');
  await until(() => w.exists('helper.js') && w.read('handoff/.run/events.jsonl').includes('item.completed'));
  doomed.child.kill('SIGKILL');
  await doomed;
  await until(
    () => fs.statSync(w.write('NOTES.txt', 'x')).ctimeMs > fs.statSync(w.path('handoff/.run/events.jsonl')).mtimeMs,
  );
  w.claude.script(verdict('pass'));
  await steps(w, 'run');
  assert.deepEqual(committedFiles(w), ['helper.js', 'specs/greeting.md', 'src/greet.js']);
});

test("undo takes back the build, keeps the user's edits even in the same file, and can itself be undone", async (t) => {
  const w = await dirtyWorld(t, { fake: true });
  await plan(w);
  const before = contentsOf(w.project, NOT_COMPARED);
  const edit =
    'sed -i s/6/built/ README.md; mkdir new; printf "\\0\\377" > new/a.bin; rm src/app.js; echo b > both.txt; echo x > dev.sqlite';
  w.fakeTurns(done(edit), done('echo again >> new/a.bin; chmod +x .gitignore'));
  await steps(w, ['run', '--until', 'build-done']);
  w.write('README.md', w.read('README.md').replace('3', 'later'));
  w.write('both.txt', 'b, and mine\n');
  w.write('after.txt', 'mine');
  const built = contentsOf(w.project, NOT_COMPARED);
  const { stdout } = expect(
    await w.handoff('undo'),
    0,
    /Taken back in 5 files.*cannot be parted.*both\.txt.*Phase: init/s,
  );
  assert.deepEqual(contentsOf(w.project, NOT_COMPARED), {
    ...before,
    'README.md': 'mine\n2\nlater\n4\n5\n6\n',
    'both.txt': 'b, and mine\n',
    'after.txt': 'mine',
  });
  assert.equal(w.git('diff', '.gitignore'), '');
  expect(await launch('/bin/sh', ['-c', stdout.match(/again.*: (git .*)/)[1]], { cwd: w.home, env: w.env }), 0);
  assert.deepEqual(contentsOf(w.project, NOT_COMPARED), built);
  expect(await w.handoff('undo'), 0, /nothing to undo/);
});

test('undo works on a feature built by hand, and leaves work that was only under review', async (t) => {
  const w = await dirtyWorld(t, { fake: true });
  const before = standing(w);
  await steps(w, ['jump', 'review'], 'undo');
  assert.equal(standing(w), before);
  await plan(w);
  w.write('helper.js', 'x');
  await steps(w, ['task', '1']);
  w.write('src/app.js', 'half done');
  w.write('later.txt', 'mine');
  expect(await w.handoff('undo'), 0, /2 files: helper\.js, src\/app\.js/);
  for (const name of ['later.txt', 'specs']) w.remove(name);
  assert.equal(standing(w), before);
});

test('after a builder at work by hand has cleaned everything away, undo brings it back', async (t) => {
  const w = await dirtyWorld(t, { fake: true });
  const before = w.mine();
  await plan(w);
  w.git('clean', '-fdxq');
  await steps(w, 'undo');
  assert.deepEqual(w.mine(), before);
});

test('old checkpoints and copies are pruned', async (t) => {
  const w = await runWorld(t, { fake: true });
  const [old, recent] = ['old', 'recent'].map((name) => path.dirname(w.write(`${STORE}/kept/${name}/file`, 'x')));
  fs.utimesSync(old, 1, 1);
  await plan(w);
  await steps(w, 'reset');
  assert.deepEqual(
    [w.exists(old), w.exists(recent), fs.readdirSync(w.path(`${STORE}/checkpoints`)), commitCount(w)],
    [false, true, [], 1],
  );
});

test('in a package, with odd names and converted line ends, reverts are put back and undo restores each byte', async (t) => {
  const names = ['"quoted', 'back\\slash', 'line\nbreak', '文档 a', 'run.sh'].map((name) => `pkg/${name}`);
  const files = names.flatMap((name) => [`${name}.mine`, name]).map((name) => [name, 'one\r\n']);
  const attributes = { '.gitattributes': 'pkg/* text eol=crlf\n', 'pkg/package.json': '{}' };
  const w = await runWorld(t, { fake: true, files: { ...attributes, ...Object.fromEntries(files) } });
  fs.chmodSync(w.path('pkg/run.sh'), 0o755);
  w.commitAll();
  for (const name of names) w.write(`${name}.mine`, 'mine\r\n');
  const inPackage = { cwd: w.path('pkg') };
  const state = () => [contentsOf(w.path('pkg'), NOT_COMPARED), fs.statSync(w.path('pkg/run.sh')).mode];
  const before = state();
  await steps(w, ['jump', 'build', 'Change them', inPackage]);
  w.fakeTurns(done('git checkout -- "*.mine"; for mine in *.mine; do echo built > "$(basename "$mine" .mine)"; done'));
  expect(await w.handoff('run', '--until', 'build-done', inPackage), 0, /reverted uncommitted work, which is put back/);
  assert.deepEqual(new Set(names.map((name) => w.read(name) + w.read(`${name}.mine`))), new Set(['built\nmine\r\n']));
  expect(await w.handoff('undo', inPackage), 0, /Taken back in 5 files/);
  assert.deepEqual(state(), before);
});
