// Real test suites and package managers, with their toolchains under the scratch home, in the real sandbox.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { plan, steps } from '../support/feature.ts';
import { listen, sendJson } from '../support/loopback.ts';
import { runWorld } from '../support/turns.ts';
import { expect, tools } from '../support/world.ts';
import { asBuilder, explore } from './as-codex.ts';

/** The folder in which `.ci/run` has put Python, Rust, Yarn and an installed vitest workspace. */
const kit = process.env.TEST_TOOLCHAINS;
const needsKit = { skip: !kit && 'needs TEST_TOOLCHAINS' };
const linuxOnly = { skip: process.platform !== 'linux' && 'needs a private loopback' };

function copy(from, to, flags = '-al') {
  fs.mkdirSync(path.dirname(to), { recursive: true });
  execFileSync('cp', [flags, from, to]);
  return to;
}

function link(w, target, name) {
  fs.mkdirSync(path.dirname(w.path(name)), { recursive: true });
  fs.symlinkSync(target, w.path(name));
  w.env.PATH = `${path.dirname(w.path(name))}:${w.env.PATH}`;
}

const outside = (w, command) => execFileSync('sh', ['-c', command], { cwd: w.project, env: w.env, stdio: 'pipe' });

/** Node and pnpm, laid out as nvm has them. */
function installNode(w) {
  const prefix = w.path('~/.nvm/versions/node/v1');
  copy(fs.realpathSync(process.execPath), `${prefix}/bin/node`, '-a');
  copy(path.join(tools, 'pnpm'), `${prefix}/lib/node_modules/pnpm`, '-a');
  link(w, '../lib/node_modules/pnpm/bin/pnpm.cjs', `${prefix}/bin/pnpm`);
}

async function assertRuns(w, command, passed) {
  await plan(w);
  await steps(w, ['allow', 'check', `${command}; false`]);
  expect(await w.handoff('check'), 2, passed);
  await steps(w, ['allow', 'check', command], 'check');
  assert.match((await asBuilder(w, command)).seen, passed);
}

test('node --test, with a child process and a listener', linuxOnly, async (t) => {
  const suite = `import assert from 'node:assert'; import { execFileSync } from 'node:child_process';
    import http from 'node:http'; import { test } from 'node:test';
    test('spawns', () => assert.match(execFileSync('node', ['-p', 'process.execPath']).toString(), /\\.nvm/));
    test('listens', async () => {
      const server = http.createServer((_, response) => response.end('hello'));
      await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
      assert.equal(await (await fetch('http://127.0.0.1:' + server.address().port)).text(), 'hello');
      server.close();
    });`;
  const w = await runWorld(t, { files: { 'a.test.mjs': suite } });
  installNode(w);
  await assertRuns(w, 'node --test', /pass 2/);
});

test('vitest in a pnpm workspace that has an ignored .env', needsKit, async (t) => {
  const w = await runWorld(t, { files: { '.gitignore': 'node_modules\n.env\n' } });
  installNode(w);
  copy(`${kit}/workspace/.`, w.project, '-a');
  w.write('packages/a/package.json', { name: 'a', type: 'module', scripts: { test: 'vitest run' } });
  w.write('packages/a/a.test.js', "import { expect, test } from 'vitest'; test('adds', () => expect(1 + 1).toBe(2));");
  w.write('packages/a/.env', 'VITE_KEY=LEAK_file\n');
  w.commitAll();
  await assertRuns(w, 'NO_COLOR=1 pnpm -r test', /Tests {2}1 passed/);
});

test('Yarn 1 with a token in ~/.npmrc', needsKit, async (t) => {
  const w = await runWorld(t, { files: { 'package.json': '{ "scripts": { "test": "echo $((6 * 7)) passed" } }' } });
  w.write('~/.npmrc', '//registry.example.invalid/:_authToken=LEAK_token\n');
  const yarn = copy(fs.realpathSync(`${kit}/workspace/node_modules/yarn`), w.path('~/.yarn-global/node_modules/yarn'));
  link(w, `${yarn}/bin/yarn.js`, '~/.local/bin/yarn');
  await assertRuns(w, 'yarn test', /42 passed/);
});

test('pytest in a virtualenv, for the read-only partner too', needsKit, async (t) => {
  const suite = 'def test_writes(tmp_path):\n    assert (tmp_path / "a").write_text("abc") == 3\n';
  const w = await runWorld(t, { files: { 'test_a.py': suite, '.gitignore': '.venv\n__pycache__\n' } });
  copy(`${kit}/python`, w.path('~/.pyenv/versions/3.12'));
  outside(w, '~/.pyenv/versions/3.12/bin/python -m venv --without-pip --system-site-packages .venv');
  assert.match((await explore(w, ['.venv/bin/python -m pytest'])).seen, /1 passed/);
  await assertRuns(w, '.venv/bin/python -m pytest', /1 passed/);
});

test('cargo test', needsKit, async (t) => {
  const files = {
    'Cargo.toml': '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    'src/lib.rs': '#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n',
    '.gitignore': 'target\n',
  };
  const w = await runWorld(t, { files });
  const toolchain = copy(`${kit}/rust`, w.path('~/.rustup/toolchains/stable'));
  for (const name of ['cargo', 'rustc', 'rustdoc']) link(w, `${toolchain}/bin/${name}`, `~/.cargo/bin/${name}`);
  w.env.PATH += `:${toolchain}/bin`;
  await assertRuns(w, 'cargo test', /ok\. 1 passed/);
});

/** A registry with one synthetic package. Codex keeps 127.0.0.1 from its proxy, so it has another loopback address. */
async function startRegistry(t, w, host) {
  w.write('../package/package.json', { name: 'synthetic', version: '1.0.0' });
  const tarball = execFileSync('tar', ['cz', 'package'], { cwd: w.root });
  const registry = await listen(({ url }, _, response) => {
    registry.visits++;
    if (url.endsWith('.tgz')) return response.end(tarball);
    const version = { name: 'synthetic', version: '1.0.0', dist: { tarball: `${registry.url}/synthetic.tgz` } };
    sendJson(response, 200, { name: 'synthetic', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } });
  }, host);
  t.after(registry.close);
  return Object.assign(registry, { visits: 0 });
}

for (const add of ['npm install --no-audit', 'pnpm add']) {
  test(`with one host allowed, "${add}" reaches that registry and no other`, linuxOnly, async (t) => {
    const w = await runWorld(t, { files: { 'package.json': '{}', '.gitignore': 'node_modules\n' } });
    installNode(w);
    const [allowed, other] = [await startRegistry(t, w, '127.0.0.2'), await startRegistry(t, w, '127.0.0.3')];
    const from = ({ url }) => `${add} synthetic --registry=${url} --fetch-retries=0`;
    await plan(w);
    expect(await asBuilder(w, from(allowed)), 0, /blocked 127\.0\.0\.2\..*allow network 127\.0\.0\.2$/m);
    await steps(w, ['allow', 'network', '127.0.0.2']);
    await asBuilder(w, from(other));
    assert.deepEqual([allowed.visits, other.visits], [0, 0]);
    const { seen } = await asBuilder(w, from(allowed));
    assert.ok(w.exists('node_modules/synthetic/package.json'), seen);
  });
}

test("pnpm's own store is named, and one allow lets the builder add to it", linuxOnly, async (t) => {
  const w = await runWorld(t, { files: { 'package.json': '{}', '.gitignore': 'node_modules\n' } });
  installNode(w);
  const store = w.path('~/.local/share/pnpm/store');
  fs.mkdirSync(`${store}/v10`, { recursive: true });
  const add = `pnpm add synthetic --registry=${(await startRegistry(t, w, '127.0.0.2')).url} --fetch-retries=0`;
  await plan(w);
  await steps(w, ['allow', 'network']);
  expect(await asBuilder(w, add), 0, new RegExp(`allow write "${store}"$`, 'm'));
  await steps(w, ['allow', 'write', store]);
  const { seen } = await asBuilder(w, add);
  assert.ok(w.exists('node_modules/synthetic/package.json'), seen);
});
