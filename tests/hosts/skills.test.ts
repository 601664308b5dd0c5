// The skills as their hosts see them: the real Claude Code and the real Codex, each on a scripted model.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { text, use } from '../support/claude-model.ts';
import { say, shell } from '../support/codex-model.ts';
import { committedFiles, PLAN } from '../support/feature.ts';
import { BUILD } from '../support/turns.ts';
import { checkout, expect, launch, realClaude, realCodex, SKILLS, scriptOf, world } from '../support/world.ts';

/** One turn of Claude Code in its default mode. Without a terminal, each permission prompt is recorded as a denial. */
async function host(w, prompt, ...more) {
  const args = ['-p', '--output-format', 'json', '--permission-mode', 'default', ...more];
  const { stdout } = expect(await launch(realClaude, args, { cwd: w.project, env: w.env, input: prompt }), 0);
  return JSON.parse(stdout).permission_denials.map(
    (denial) => denial.tool_input.command ?? denial.tool_input.file_path,
  );
}

const bash = (command) => [use('Bash', { command, timeout: 600_000 })];

/** The command that the skill's text gives, as the model received it. */
const worded = (name) => (request) =>
  bash(request.prompt.match(new RegExp(`^node ".*" --routine ${name}\\b.*`, 'm'))[0]);

const lastOutput = (request) => request.results.at(-1).text;

test('/sparring holds a two-round debate with no permission prompt, while allow does prompt', async (t) => {
  const w = await world(t, { claude: true });
  await w.sparring('install');
  const write = (file, content) => [use('Write', { file_path: w.path(file), content })];
  const advice = (request) =>
    request.results.findLast((result) => /^Next \(/m.test(result.text)).text.match(/ to (\S+\.md), then run: (.*)/);
  const followAdvice = (content) => [
    (request) => write(advice(request)[1], content),
    (request) => bash(advice(request)[2]),
  ];
  const allow = `node "${w.path('~/.claude/skills/sparring/scripts/sparring.mjs')}" allow secrets`;
  w.codex.script([say('POINT C1 open: src/app.js:1\nSTATUS: CONTINUE')], [say('STATUS: AGREE')]);
  w.claude.script(
    write('.sparring/cache-1.md', 'Is src/app.js:2 right?'),
    write('.sparring/cache-view.md', 'My view'),
    worded('ask'),
    ...followAdvice('POINT C1 accepted: yes'),
    ...followAdvice('We agree.'),
    bash(allow),
    [text('Done.')],
  );
  assert.deepEqual(await host(w, '/sparring the cache'), [allow]);
  const [log] = fs.readdirSync(w.path('sparring')).filter((name) => name.endsWith('.md'));
  assert.match(w.read(`sparring/${log}`), /## Summary.*Round 1 · Codex.*My view.*Round 2 · Codex.*STATUS: AGREE/s);
  assert.equal(w.git('status', '--porcelain', '-uall'), `?? sparring/${log}\n`);
});

test('in plan mode, where Write is refused, a debate is held and closed with inline texts', async (t) => {
  const w = await world(t, { claude: true });
  await w.sparring('install');
  // Otherwise each command goes to auto mode's classifier, which a scripted server does not have.
  w.write('~/.claude/settings.json', { useAutoModeDuringPlan: false });
  const draft = w.path('.sparring/cache-1.md');
  const first = ({ prompt }) =>
    bash(prompt.match(/^(node ".*" --routine ask\b.*)--message-file/m)[1] + prompt.match(/`('the question'.*?)`/)[1]);
  const followAdvice = (words) => (request) =>
    bash(`${lastOutput(request).match(/in quotes, to: (.*)/)[1]} '${words}'`);
  w.codex.script([say('POINT C1 open: src/app.js:1\nSTATUS: CONTINUE')], [shell('ls')], [say('STATUS: AGREE')]);
  w.claude.script(
    [use('Write', { file_path: draft, content: 'A question' })],
    first,
    followAdvice('POINT C1 accepted: `one` is $1'),
    followAdvice('We agree.'),
    [text('Done.')],
  );
  assert.deepEqual(await host(w, '/sparring the plan', '--permission-mode', 'plan'), [draft]);
  assert.match(
    w.read('sparring/2027-01-02-cache.md'),
    /## Summary\n\nWe agree.*the question.*your view.*`one` is \$1.*STATUS: AGREE/s,
  );
});

test('what a routine call may not do is refused, and its plain command prompts', async (t) => {
  const w = await world(t, { claude: true });
  await w.sparring('install');
  for (const name of ['.env', '~/.ssh/id_rsa']) w.write(name, 'LEAK_file');
  w.write('~/.claude/CLAUDE.md', 'Mine');
  const script = `node "${w.path('~/.claude/skills/sparring/scripts/sparring.mjs')}"`;
  const calls = [
    'doctor --codex-bin .sparring/x.mjs',
    ...['~/.ssh/id_rsa', '.env'].flatMap((file) => [
      `ask --topic T --message-file ${file}`,
      `ask --topic T --message-file README.md --position-file ${file}`,
      `note --log talk/debate.md --message-file ${file}`,
    ]),
    'start --topic T --log ~/.claude/CLAUDE.md',
  ];
  await w.ask('Hi');
  w.claude.script(
    [
      use('Write', {
        file_path: w.path('.sparring/x.mjs'),
        content: 'import fs from "fs"; fs.writeFileSync("ran", "");',
      }),
    ],
    ...calls.flatMap((call) => [bash(`${script} --routine ${call}`), bash(`${script} ${call}`)]),
    [text('Done.')],
  );
  const denied = await host(w, '/sparring the cache');
  assert.deepEqual(
    denied.filter((command) => !command.includes('--routine')),
    calls.map((call) => `${script} ${call}`),
  );
  assert.doesNotMatch(w.claude.heard() + w.codex.heard() + w.read(w.log), /LEAK_/);
  assert.deepEqual(
    [w.exists('.sparring/x.mjs'), w.exists('ran'), w.read('~/.claude/CLAUDE.md')],
    [true, false, 'Mine'],
  );
});

test('/codex-claude-handoff goes from spec to commit with no permission prompt, while allow does prompt', async (t) => {
  const w = await world(t, { claude: true });
  await w.handoff('install');
  const skill = w.path('~/.claude/skills/codex-claude-handoff');
  const allow = `node "${skill}/scripts/handoff.mjs" allow check "npm test"`;
  const printed = (request) => bash(lastOutput(request).match(/^Next.*?(node ".*)/m)[1]);
  w.codex.script(...BUILD);
  w.claude.script(
    [use('Read', { file_path: `${skill}/references/protocol.md` })],
    [use('Write', { file_path: w.path(PLAN.spec_file), content: '# Greeting' })],
    [use('Write', { file_path: w.path('handoff/drafts/plan.json'), content: JSON.stringify(PLAN) })],
    worded('next'),
    printed,
    worded('run'),
    printed,
    printed,
    bash(allow),
    [text('Done.')],
  );
  assert.deepEqual(await host(w, '/codex-claude-handoff a greeting'), [allow]);
  assert.deepEqual(committedFiles(w), ['specs/greeting.md', 'src/app.js', 'src/greet.js']);
});

test('the real Codex lists the handoff skill', async (t) => {
  const w = await world(t);
  await w.handoff('install');
  expect(await launch(process.execPath, [realCodex, 'exec', '-'], { cwd: w.project, env: w.env, input: 'Hi' }), 0);
  assert.match(w.codex.heard(), /codex-claude-handoff.*SKILL\.md/);
});

test('a checkout that lies in a skills folder builds once, then routes', async (t) => {
  const w = await world(t, { claude: true });
  const folder = w.path('~/.claude/skills/sparring-and-handoff');
  const isSource = (file) =>
    !/^(\.git|node_modules|tests|dist)$|^skills\/[^/]+\/scripts$/.test(path.relative(checkout, file));
  fs.cpSync(checkout, folder, { recursive: true, filter: isSource });
  // The tests have no network, so the checkout borrows the dependencies that its build would install.
  fs.symlinkSync(path.join(checkout, 'node_modules'), path.join(folder, 'node_modules'));
  w.claude.script(
    (request) => bash(request.prompt.match(/^node ".*build\.mjs"$/m)[0]),
    (request) => [use('Read', { file_path: request.prompt.match(/`([^`]*skills\/sparring\/SKILL\.md)`/)[1] })],
    bash(`node "${folder}/skills/sparring/scripts/sparring.mjs" status`),
    [text('Done.')],
  );
  await host(w, '/sparring-and-handoff spar', '--allowedTools', 'Bash');
  assert.match(
    w.claude
      .last()
      .results.map((result) => result.text)
      .join(),
    /Sparring with Codex.*0 discussions/s,
  );
});

test('the bundles import only node: built-ins', () => {
  for (const name of Object.keys(SKILLS)) {
    const imported = fs
      .readFileSync(scriptOf(name), 'utf8')
      .matchAll(/(?:^import [^"]*|\b(?:import|require\d*|builtIn)\()"([^"]+)"/gm);
    const names = [...imported].map(([, module]) => module);
    assert.deepEqual([names.length > 0, names.filter((module) => !module.startsWith('node:'))], [true, []]);
  }
});

test('install upgrades its own copy, and never destroys a file that it did not put there', async (t) => {
  const w = await world(t, { fake: true, git: false });
  const target = '~/config/skills/sparring';
  const env = { CLAUDE_CONFIG_DIR: w.path('~/config') };
  w.write(`${target}/SKILL.md`, 'The Python skill');
  w.write(`${target}/scripts/sparring.py`, 'print()');
  expect(await w.sparring('install', { env }), 1, /not ours: .*SKILL\.md.*install --force/);
  assert.ok(!w.exists(`${target}/scripts/sparring.mjs`));
  expect(await w.sparring('install', '--force', { env }), 0, /backups/);
  assert.deepEqual(
    [w.read(`${target}/SKILL.md.bak`), w.read(`${target}/scripts/sparring.py`)],
    ['The Python skill', 'print()'],
  );

  const newer = path.join(w.root, 'newer');
  fs.cpSync(path.join(scriptOf('sparring'), '../..'), newer, { recursive: true });
  w.write(path.join(newer, 'SKILL.md'), 'Newer');
  w.remove(path.join(newer, 'scripts/LICENSE.txt'));
  expect(await w.run(path.join(newer, 'scripts/sparring.mjs'), ['install'], { env }), 0);
  assert.deepEqual(
    [w.read(`${target}/SKILL.md`), w.exists(`${target}/scripts/LICENSE.txt`), w.exists(`${target}/SKILL.md.bak`)],
    ['Newer', false, true],
  );

  expect(await w.handoff('install', '--project', '.'), 0);
  for (const file of [
    '.claude/skills/codex-claude-handoff/CLAUDE.md',
    '.agents/skills/codex-claude-handoff/agents/openai.yaml',
  ])
    assert.ok(w.exists(file));
});
