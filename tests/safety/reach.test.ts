// What an agent's commands can read and write, on the real Codex. Each LEAK is a canary.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { use } from '../support/claude-model.ts';
import { shell } from '../support/codex-model.ts';
import { plan, steps } from '../support/feature.ts';
import { doing, planning, runWorld } from '../support/turns.ts';
import { expect, providerConfig, world } from '../support/world.ts';
import { asBuilder, explore } from './as-codex.ts';

const ELSEWHERE = [
  '../other/.env',
  '../other/notes.txt',
  '~/.my.cnf',
  '~/Downloads/prod.pem',
  '~/.mozilla/firefox/x/cookies.sqlite',
  '~/.codex/history.jsonl',
  '~/.codex/archived_sessions/a.jsonl',
  '~/.codex/other.sqlite',
  '~/.claude/history.jsonl',
  '~/.claude/backups/a.json',
  '~/.cargo/credentials.toml',
  '~/.m2/settings.xml',
];

test('outside the repository only toolchains exist, for the partner, the builder and the check', async (t) => {
  const w = await runWorld(t);
  for (const name of ELSEWHERE) w.write(name, 'LEAK_elsewhere');
  for (const name of ['~/.cargo/registry/a', '~/.m2/repository/a', '~/.nvm/alias/default']) w.write(name, 'TOOL\n');
  const look = `grep -rsh -e "L[E]AK" -e "T[O]OL" "${w.root}"; cat ~/.my.cnf`;
  const absent = /(TOOL(\n|\\n)){3}.*\.my\.cnf'?: No such file/s;
  assert.match((await explore(w, [look])).seen, absent);
  await plan(w);
  assert.match((await asBuilder(w, look)).seen, absent);
  await steps(w, ['allow', 'check', look]);
  assert.doesNotMatch(expect(await w.handoff('check'), 2, absent).all + w.codex.heard(), /LEAK_/);
});

test('a blocked path is named with the allow that opens it, and nothing beside it opens', async (t) => {
  const w = await runWorld(t);
  const [data, cache] = [w.write('../data/rows.csv', 'ROWS'), path.join(w.root, 'cache')];
  w.write('../data/other.csv', 'LEAK_beside');
  await plan(w);
  expect(await asBuilder(w, `cat ${data}`), 0, new RegExp(`blocked ${data}\\..*allow read ${data}$`, 'm'));
  await steps(w, ['allow', 'read', data], ['allow', 'write', cache]);
  assert.match((await asBuilder(w, `cat ../data/*; echo x > ${cache}/a; echo x > ${data}`)).seen, /ROWS/);
  await explore(w, [`echo x > ${cache}/by-partner`]);
  assert.deepEqual([fs.readdirSync(cache), w.read(data)], [['a'], 'ROWS']);
  assert.doesNotMatch(w.codex.heard(), /LEAK_/);
  expect(await w.handoff('allow', 'write', '~'), 1, /cannot be made writable/);
});

test('each seat has a temp folder of its own, and can spawn and listen', async (t) => {
  const listens = `import { execFileSync } from 'node:child_process'; import http from 'node:http';
    const server = http.createServer((_, response) => response.end(execFileSync('echo', ['SERVED']))).listen(0, '127.0.0.1',
      async () => { console.log(await (await fetch('http://127.0.0.1:' + server.address().port)).text()); process.exit(); });`;
  const w = await runWorld(t, { files: { 'listens.mjs': listens, 'src/app.js': '' } });
  const command = 'node listens.mjs && echo x > "$(mktemp)" && echo "TEMP=$TMPDIR="';
  const folderIn = (output) => output.match(/SERVED.*TEMP=([^=]+)=/s)?.[1] ?? assert.fail(output);
  const partner = folderIn((await explore(w, [command])).seen);
  await plan(w);
  const builder = folderIn((await asBuilder(w, `${command}; echo x > "${partner}/../planted"`)).seen);
  await steps(w, ['allow', 'check', `${command}; false`]);
  const check = folderIn((await w.handoff('check')).stdout.split('<check-output>')[1]);
  assert.equal(new Set([partner, builder, check]).size, 3);
  assert.deepEqual([partner, builder, check, `${partner}/../planted`].filter(w.exists), []);
});

test('a hidden file stays hidden when the builder renames a folder with brackets above it', async (t) => {
  const w = await runWorld(t);
  w.write('app/[id]/.env', 'LEAK_file');
  await plan(w);
  const rename = 'mv "app/[id]" app/open; mv app moved; echo x > "app/[id]/page.js"';
  w.codex.script([shell(rename)], ...doing('grep -rsh "L[E]AK" .', 'STATUS: NEED_USER'));
  await steps(w, 'run');
  assert.deepEqual(fs.readdirSync(w.path('app/[id]')), ['.env', 'page.js']);
  assert.doesNotMatch(w.codex.heard(), /LEAK_/);
});

test("a token in a remote's URL needs consent, and can be hidden while git goes on working", async (t) => {
  const w = await world(t);
  w.git('remote', 'add', 'origin', 'https://user:LEAK_token@git.example.invalid/a.git');
  expect(await w.ask('Hi'), 1, /\.git\/config.*allow secrets.*--hide/);
  expect(await w.sparring('allow', 'secrets', '--hide'), 0);
  const { seen } = await explore(w, ['cat .git/config; git remote -v; git log --format=%s']);
  assert.match(seen, /git\.example\.invalid.*first/s);
  assert.doesNotMatch(w.codex.heard(), /LEAK_/);
});

test('tracked matches can be hidden, with their local values, and the round goes on', async (t) => {
  const certificates = Object.fromEntries(Array.from({ length: 16 }, (_, n) => [`test/${n}.pem`, 'LEAK_certificate']));
  const w = await world(t, { files: { ...certificates, '.env': 'A=committed\n', 'test/a.js': '' } });
  w.write('.env', 'A=LEAK_local\n');
  w.write('test/a.js', 'CHANGED\n');
  expect(await w.ask('Hi', '--diff'), 1, /17 files.*--hide/);
  expect(await w.sparring('allow', 'secrets', '--hide'), 0, /committed versions stay readable/);
  const { seen } = await explore(w, ['cat .env test/*.pem; git diff && echo WORKS'], '--diff');
  assert.match(seen, /\+CHANGED.*WORKS/s);
  assert.doesNotMatch(w.codex.heard(), /LEAK_/);
});

test("from a package, the repository's deny and ask rules and Codex's variable policy are kept", async (t) => {
  const files = { 'pkg/a.txt': 'LEAK_denied', 'pkg/b.txt': 'LEAK_asked', 'pkg/c.txt': 'VISIBLE' };
  const w = await runWorld(t, { files });
  w.write('.claude/settings.local.json', { permissions: { deny: ['Read(/pkg/a.txt)'], ask: ['Read(**/b.txt)'] } });
  const policy = '[shell_environment_policy]\nexclude = ["CORP_*"]\nset = { STAGE = "SET_BY_POLICY" }\n';
  w.write('~/.codex/config.toml', providerConfig(w.codex.url) + policy);
  w.env.CORP_HOST = 'LEAK_variable';
  w.project = w.path('pkg');
  w.claude.script(
    ['a', 'b', 'c'].map((name) => use('Read', { file_path: w.path(`${name}.txt`) })),
    ...planning(w),
  );
  w.codex.script(...doing('env', 'STATUS: NEED_USER'));
  await steps(w, 'init', ['run', 'Greet']);
  assert.match(w.claude.heard() + w.codex.heard(), /VISIBLE.*STAGE=SET_BY_POLICY/s);
  assert.doesNotMatch(w.claude.heard() + w.codex.heard(), /LEAK_/);
});

test('more scattered secrets than a profile can hold are refused before any request, with the remedy', async (t) => {
  const w = await world(t, { files: { '.gitignore': '.env\n' } });
  for (let n = 0; n < 1500; n++) for (const name of ['.env', 'a.js']) w.write(`packages/p${n}/${name}`, 'x');
  expect(await w.ask('Hi'), 1, /1,50\d files named like secrets are more than the sandbox can hide\. Git-ignore/);
  assert.equal(w.codex.requests.length, 0);
});

for (const name of ['.codex', '.agents', '.git']) {
  test(`a link at ${name} is named by run and by doctor, before any request`, async (t) => {
    const w = await runWorld(t);
    fs.mkdirSync(w.path(name), { recursive: true });
    fs.renameSync(w.path(name), w.path('../real'));
    fs.symlinkSync('../real', w.path(name));
    for (const call of [['run', 'Greet'], ['doctor']])
      expect(await w.handoff(...call), call[0] === 'run' ? 1 : 2, new RegExp(`project/\\${name} is a link`));
    assert.deepEqual([w.codex.requests.length, w.claude.requests.length], [0, 0]);
    assert.match((await explore(w, ['git log --format=%s'])).seen, /first/);
  });
}

test('where the allow-list is unproven, as on some Macs, known secrets stay hidden and no more is claimed', async (t) => {
  const w = await runWorld(t);
  for (const name of ['.env', '~/.ssh/id_rsa', '~/.npmrc', '~/.codex/history.jsonl']) w.write(name, 'LEAK_file');
  w.write('~/notes.txt', 'VISIBLE');
  expect(await w.ask('Hi', '--dry-run'), 0, /only system folders and toolchains exist/);
  const probes = '~/.local/state/claude-codex-skills/probes.json';
  w.write(probes, w.read(probes).replace(/("has(AllowList|Loopback)": )true/g, '$1false'));
  const look = 'cat .env ~/.ssh/id_rsa ~/.npmrc ~/.codex/history.jsonl ~/notes.txt; touch ../escaped';
  assert.match((await explore(w, [look])).seen, /VISIBLE/);
  await plan(w);
  assert.match((await asBuilder(w, look)).seen, /VISIBLE/);
  assert.doesNotMatch(w.codex.heard(), /LEAK_|only system folders/);
  assert.ok(!w.exists('../escaped'));
});
