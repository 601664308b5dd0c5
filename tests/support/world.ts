// A scratch home and project, with an environment built from nothing, in which the built scripts run.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startClaudeModel } from './claude-model.ts';
import { startCodexModel } from './codex-model.ts';

export const isWindows = process.platform === 'win32';
export const checkout = process.cwd();
export const tools = path.join(checkout, 'tests/tools/node_modules');
export const realCodex = path.resolve(process.env.TEST_CODEX ?? path.join(tools, '@openai/codex/bin/codex.js'));
export const realClaude = path.join(tools, '@anthropic-ai/claude-code/bin/claude.exe');
export const fakeCodex = path.join(checkout, 'tests/support/fake-codex.mjs');
export const SKILLS = { sparring: 'sparring', handoff: 'codex-claude-handoff' };

const runtime = path.resolve(process.env.TEST_RUNTIME ?? process.execPath);
const runtimeArgs = /deno/.test(path.basename(runtime)) ? ['run', '-A'] : [];

// Codex's sandbox can write to the system's temp folder, which would hide a leak.
export const scratch = fs.realpathSync.native(
  fs.mkdtempSync(path.join(isWindows ? tmpdir() : '/var/tmp', 'skills-test-')),
);
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

// The scripts run from a copy, with no node_modules in reach and a space in its path.
const skills = path.join(scratch, 'my skills');
fs.cpSync(path.join(checkout, 'skills'), skills, { recursive: true });
export const scriptOf = (name) => path.join(skills, SKILLS[name], 'scripts', `${name}.mjs`);

export const commandOf = (name) => [runtime, ...runtimeArgs, scriptOf(name)];

export async function until(condition, what = String(condition)) {
  for (const began = Date.now(); !(await condition()); await sleep(20)) {
    assert.ok(Date.now() - began < 30_000, `timed out waiting for ${what}`);
  }
}

export function isAlive(pid) {
  try {
    if (process.platform === 'linux') return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Every file under a folder with its content, to show that a command changed nothing. */
export function contentsOf(folder, skip = /(^|[\\/])\.git([\\/]|$)/) {
  const names = fs.existsSync(folder)
    ? fs.readdirSync(folder, { recursive: true }).filter((name) => !skip.test(name))
    : [];
  const read = (file) => (fs.statSync(file).isFile() ? fs.readFileSync(file, 'latin1') : null);
  return Object.fromEntries(names.sort().map((name) => [name, read(path.join(folder, name))]));
}

export function launch(file, args, { input, ...options }) {
  const child = spawn(file, args, options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (chunk) => {
      output[name] += chunk;
    });
  }
  // Unless there is input, stdin stays open, as some hosts leave it.
  if (input !== undefined) child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve, reject) =>
    child.on('error', reject).on('close', (code) => {
      const json =
        args.includes('--json') && output.stdout.startsWith('{') ? JSON.parse(output.stdout.split('\n')[0]) : undefined;
      resolve({ code, ...output, all: output.stdout + output.stderr, json });
    }),
  );
  return Object.assign(done, { child });
}

/** Asserts a command's exit code, and that what it printed matches. */
export function expect(result, code, pattern = /^/) {
  assert.equal(result.code, code, result.all);
  assert.match(result.all, pattern);
  assert.doesNotMatch(result.stderr, /fault in the script|\n {4}at /);
  return result;
}

export const providerConfig = (url, more = '') => `model_provider = "scripted"
${more}
[model_providers.scripted]
name = "scripted"
base_url = "${url}"
env_key = "SCRIPTED_API_KEY"
stream_max_retries = 1
request_max_retries = 0
[analytics]
enabled = false
`;

const SOURCE = { 'src/app.js': 'export const one = 1;\nexport const two = 2;\n', 'README.md': '# Synthetic project\n' };

/** `t` is a test's context, or anything else with an `after`. */
export async function world(t, { git = true, fake = false, files = SOURCE, folder = 'project', claude = false } = {}) {
  const root = fs.mkdtempSync(path.join(scratch, 'w'));
  const home = path.join(root, 'home dir');
  const bin = path.join(root, 'bin');
  const temp = path.join(root, 'tmp');
  const w = { root, home, bin, project: path.join(root, folder) };
  for (const each of [home, bin, temp, w.project]) fs.mkdirSync(each, { recursive: true });

  const system = isWindows ? [path.join(process.env.SystemRoot, 'System32')] : ['/usr/bin', '/bin'];
  w.env = {
    PATH: [
      bin,
      ...(process.env.TEST_GIT ? [path.dirname(process.env.TEST_GIT)] : []),
      path.dirname(runtime),
      path.dirname(process.execPath),
      ...system,
    ].join(path.delimiter),
    HOME: home,
    TMPDIR: temp,
    SCRIPTED_API_KEY: 'dummy-provider-key',
    GIT_CONFIG_NOSYSTEM: '1',
    DENO_NO_UPDATE_CHECK: '1',
    ...(isWindows && {
      USERPROFILE: home,
      APPDATA: path.join(home, 'App Data'),
      SystemRoot: process.env.SystemRoot,
      TEMP: temp,
    }),
  };

  w.path = (name) => path.resolve(w.project, name.replace(/^~/, home));
  w.read = (name) => fs.readFileSync(w.path(name), 'utf8');
  w.exists = (name) => fs.existsSync(w.path(name));
  w.remove = (name) => fs.rmSync(w.path(name), { recursive: true });
  w.write = (name, content, options = {}) => {
    fs.mkdirSync(path.dirname(w.path(name)), { recursive: true });
    const isData = typeof content !== 'string' && !Buffer.isBuffer(content);
    fs.writeFileSync(w.path(name), isData ? JSON.stringify(content) : content, options);
    return w.path(name);
  };
  w.git = (...args) =>
    execFileSync('git', args, { cwd: w.project, env: w.env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 });
  w.commitAll = (message = 'work') => w.git('add', '-A') + w.git('commit', '-qm', message);

  w.run = (script, args, { env = {}, ...options } = {}) =>
    launch(runtime, [...runtimeArgs, script, ...args], { cwd: w.project, env: { ...w.env, ...env }, ...options });
  for (const name of Object.keys(SKILLS)) {
    w[name] = (...args) => w.run(scriptOf(name), args, typeof args.at(-1) === 'object' ? args.pop() : {});
  }

  /** One sparring round on `w.log`, which it starts if need be. */
  w.log = w.path('talk/debate.md');
  let serial = 0;
  w.draft = (content) => w.write(path.join(root, `draft-${++serial}.md`), content);
  w.ask = (message, ...more) =>
    w.sparring('ask', '--topic', 'Topic', '--log', w.log, '--message-file', w.draft(message), ...more);
  w.state = () => JSON.parse(w.read('talk/.sparring/debate.state.json'));

  /** The live processes that have this world's home. Only Linux can tell. */
  w.processes = () =>
    (process.platform === 'linux' ? fs.readdirSync('/proc') : []).filter((pid) => {
      try {
        return /^\d+$/.test(pid) && fs.readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`HOME=${home}\0`);
      } catch {
        return false;
      }
    });

  if (fake) {
    w.env.CODEX_BIN = fakeCodex;
    w.fakeTurns = (...turns) => w.write('~/fake-turns.json', turns);
    w.fakeCalls = () =>
      w.exists('~/fake-calls.jsonl')
        ? w
            .read('~/fake-calls.jsonl')
            .split('\n')
            .slice(0, -1)
            .map((line) => JSON.parse(line))
        : [];
  } else {
    if (isWindows) w.env.CODEX_BIN = realCodex;
    else fs.symlinkSync(realCodex, path.join(bin, 'codex'));
    w.codex = await startCodexModel();
    t.after(w.codex.close);
    w.write('~/.codex/config.toml', providerConfig(w.codex.url));
  }
  if (claude) {
    w.claude = await startClaudeModel();
    t.after(w.claude.close);
    w.env.CLAUDE_BIN = realClaude;
    Object.assign(w.env, {
      ANTHROPIC_BASE_URL: w.claude.url,
      ANTHROPIC_API_KEY: 'dummy-claude-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      // Claude Code's own ten retries take three minutes.
      CLAUDE_CODE_MAX_RETRIES: '2',
    });
  }

  for (const [name, content] of Object.entries(files)) w.write(name, content);
  if (git) {
    w.write(
      '~/.gitconfig',
      '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n',
    );
    w.git('init', '-q');
    if (Object.keys(files).length > 0) w.commitAll('first');
  }
  return w;
}
