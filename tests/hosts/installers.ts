// Each way to install a release, with the real installers and a git server on loopback: install, use, upgrade, use
// again, remove. It needs tests/matrix and, for `skills`, Node 22.20 or later, so it runs from .ci/run.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { networkInterfaces } from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { text, use } from '../support/claude-model.ts';
import { say } from '../support/codex-model.ts';
import { checkout, expect, launch, realClaude, SKILLS, world } from '../support/world.ts';
import { serveGit } from './git-server.ts';
import { scratchClone } from './scratch-clone.ts';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Run this in a network namespace that has only loopback.');

const clone = scratchClone();
const [older, newer] = ['98.0.0', '99.0.0'].map((version) => {
  clone.setVersion(version);
  const { zip } = expect(clone.release(), 0);
  return { version, zip, commit: clone.git('rev-parse', 'release') };
});

const PLUGIN = 'sparring-and-handoff@sparring-and-handoff';
const COPY = 'mkdir -p ~/.claude/skills && cp -R ~/release/skills/* ~/.claude/skills';
const DELETE = 'rm -r ~/.claude/skills/sparring ~/.claude/skills/codex-claude-handoff';

/** The commands of docs/install.md. */
const ROUTES = {
  "Claude Code's plugin install": {
    hosts: ['claude'],
    install: 'claude plugin install sparring-and-handoff --marketplace "$URL#release"',
    upgrade: `claude plugin marketplace update sparring-and-handoff && claude plugin update ${PLUGIN}`,
    remove: `claude plugin uninstall ${PLUGIN}`,
  },
  "Codex's plugin install": {
    hosts: ['codex'],
    install: `codex plugin marketplace add "$URL" --ref release && codex plugin add ${PLUGIN}`,
    upgrade: 'codex plugin marketplace upgrade sparring-and-handoff',
    remove: `codex plugin remove ${PLUGIN}`,
  },
  'skills add': {
    hosts: ['claude', 'codex'],
    install: 'skills add "$URL#release" -g -y -a claude-code codex',
    upgrade: 'skills update -g -y',
    remove: 'skills remove -g -y sparring codex-claude-handoff',
  },
  'a clone and a copy': {
    hosts: ['claude'],
    install: `git clone -b release "$URL" ~/release && ${COPY}`,
    upgrade: `git -C ~/release pull && ${COPY}`,
    remove: DELETE,
  },
  'the zip': {
    hosts: ['claude'],
    install: 'mkdir -p ~/.claude && unzip "$ZIP" -d ~/.claude/skills',
    upgrade: 'unzip -o "$ZIP" -d ~/.claude/skills',
    remove: `${DELETE} ~/.claude/skills/sparring-and-handoff ~/.claude/skills/.claude-plugin`,
  },
  'the zip as a plugin': {
    hosts: ['claude'],
    install: 'unzip "$ZIP" -d ~/plugin && claude plugin install sparring-and-handoff --marketplace ~/plugin',
    upgrade: `unzip -o "$ZIP" -d ~/plugin && claude plugin update ${PLUGIN}`,
    remove: `claude plugin uninstall ${PLUGIN}`,
  },
};

const shell = async (w, command, input = '') =>
  expect(await launch('sh', ['-c', command], { cwd: w.project, env: w.env, input }), 0);

/** The path of a skill's script as each host tells it to its model, or undefined if the host lacks the skill. */
const SCRIPT_IN = {
  async claude(w, name) {
    let script: string | undefined;
    w.claude.script(({ prompt }) => {
      script = prompt.match(new RegExp(`node "([^"]+/${name}\\.mjs)"`))?.[1];
      return [script ? use('Bash', { command: `node "${script}" --routine status` }) : text('No such skill.')];
    });
    const { stdout } = await shell(w, 'claude -p --output-format json --permission-mode default', `/${SKILLS[name]} x`);
    assert.deepEqual(JSON.parse(stdout).permission_denials, []);
    return script;
  },
  async codex(w, name) {
    await shell(w, 'codex exec -', 'Hi');
    const { raw } = w.codex.requests.at(-1);
    const listed = raw.match(new RegExp(`file: ([^()]*/${SKILLS[name]})/SKILL\\.md`))?.[1];
    // Codex shortens the folders that hold skills to r0, r1 and so on.
    const folder = listed?.replace(/^r\d+/, (root) => raw.match(new RegExp(`\`${root}\` = \`([^\`]+)`))[1]);
    return folder && path.join(folder, 'scripts', `${name}.mjs`);
  },
};

async function useBothSkills(w, host, { version }) {
  const scripts = {};
  for (const name of Object.keys(SKILLS)) {
    scripts[name] = await SCRIPT_IN[host](w, name);
    assert.ok(scripts[name], `${host} does not offer ${name}`);
    assert.equal((await w.run(scripts[name], ['--version'])).stdout, `${name} ${version}\n`);
  }
  w.codex.script([say('STATUS: AGREE')]);
  const round = ['ask', '--topic', `${host} ${version}`, '--message-file', w.draft('Hi')];
  expect(await w.run(scripts.sparring, round), 0, /^STATUS: AGREE/);
  expect(await w.run(scripts.handoff, ['status']), 0, /"phase": "init"/);
}

async function worldWithInstallers(t) {
  const w = await world(t, { claude: true });
  fs.symlinkSync(realClaude, path.join(w.bin, 'claude'));
  fs.symlinkSync(path.join(checkout, 'tests/matrix/node_modules/.bin/skills'), path.join(w.bin, 'skills'));
  w.write('../bin/npm', '#!/bin/sh\necho "$@" >> "$HOME/npm-calls"\nexit 1\n', { mode: 0o755 });
  // `skills update` tracks only a repository whose address has an owner and a name.
  const remote = w.path('../owner/skills.git');
  w.git('init', '-q', '--bare', remote);
  const server = await serveGit(w.root);
  t.after(server.close);
  Object.assign(w.env, { URL: `${server.url}/owner/skills.git`, DISABLE_TELEMETRY: '1' });
  w.publish = ({ commit, zip }) => {
    clone.git('push', '-q', remote, 'main', `${commit}:refs/heads/release`);
    w.env.ZIP = zip;
  };
  return w;
}

for (const [route, { hosts, install, upgrade, remove }] of Object.entries(ROUTES)) {
  test(`${route} gives both skills, upgrades them and removes them`, async (t) => {
    const w = await worldWithInstallers(t);
    for (const [release, command] of [
      [older, install],
      [newer, upgrade],
    ]) {
      w.publish(release);
      await shell(w, command);
      for (const host of hosts) await useBothSkills(w, host, release);
    }
    await shell(w, remove);
    for (const host of hosts) assert.equal(await SCRIPT_IN[host](w, 'sparring'), undefined);
    assert.doesNotMatch(w.exists('~/npm-calls') ? w.read('~/npm-calls') : '', /\b(ci|install|run)\b/);
  });
}

test("the branch passes Claude Code's strict validation", async (t) => {
  const w = await worldWithInstallers(t);
  w.publish(newer);
  await shell(w, 'git clone -b release "$URL" ~/release && claude plugin validate --strict ~/release');
});

test("the zip leaves the user's own skills and README as they were", async (t) => {
  const w = await worldWithInstallers(t);
  w.publish(newer);
  w.write('~/.claude/skills/README.md', 'Mine');
  w.write('~/.claude/skills/mine/SKILL.md', '---\nname: mine\ndescription: My own skill\n---\n');
  await shell(w, `${ROUTES['the zip'].upgrade} && claude -p Hi`);
  assert.equal(w.read('~/.claude/skills/README.md'), 'Mine');
  const listed = w.claude.last().raw.match(/(?<=\\n- )[\w:-]*(mine|sparring|handoff)(?=: )/g);
  assert.deepEqual(listed.sort(), ['codex-claude-handoff', 'mine', 'sparring']);
});
