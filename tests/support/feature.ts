// Steps of a synthetic feature, taken through the built script.
import fs from 'node:fs';
import { expect } from './world.ts';

export const SIGNALS = ['plan-ready', 'build-done', 'review-fixes', 'polish-done', 'review-passed', 'committed'];

export const PLAN = {
  feature: 'Greeting',
  spec_file: 'specs/greeting.md',
  tasks: [
    { id: 1, desc: 'Write greet', files: ['src/greet.js'] },
    { id: 2, desc: 'Export it', files: ['src/app.js'], depends_on: [1] },
  ],
};

export const phaseOf = async (w, ...more) => expect(await w.handoff('--plain', ...more), 0).stdout.trim();

export const signalOf = (w, stage) => JSON.parse(w.read(`handoff/${stage}.json`));

/** Runs commands that must succeed, and returns the last one's result. */
export async function steps(w, ...commands) {
  const results = [];
  for (const command of commands) results.push(expect(await w.handoff(...[command].flat()), 0));
  return results.at(-1);
}

export function plan(w, proposal = PLAN) {
  if (!w.exists(proposal.spec_file)) w.write(proposal.spec_file, `# ${proposal.feature}\n\nSay hello.\n`);
  return steps(w, ['plan', '--file', w.draft(proposal)]);
}

export function build(w) {
  w.write('src/greet.js', 'export const greet = () => "hello";\n');
  w.write('src/app.js', `${w.exists('src/app.js') ? w.read('src/app.js') : ''}export * from "./greet.js";\n`);
  return steps(w, ['task', '1'], ['task', '2'], 'built');
}

export const reject = (w, notes) => steps(w, ['review', 'fixes', '--file', w.draft(notes)]);

export async function reachPass(w) {
  await plan(w);
  await build(w);
  await steps(w, ['review', 'pass']);
}

export const committedFiles = (w) =>
  w.git('show', '--format=', '--name-only', '--no-renames', '-z').split('\0').filter(Boolean);

export function setAge(file, secondsAgo) {
  const time = Math.floor(Date.now() / 1000) - secondsAgo;
  fs.utimesSync(file, time, time);
}

/** The Python skill's rule: the last signal that exists. */
export const phaseByExistence = (w) =>
  SIGNALS.findLast((stage) => w.exists(`handoff/${stage}.json`))?.replace('committed', 'done') ?? 'init';

export const hook = (w, name, script) => w.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });

/** Everything that git says of the user's uncommitted work. */
export const standing = (w) =>
  w.git('status', '--porcelain') + w.git('diff') + w.git('diff', '--cached') + w.git('stash', 'list');

export const commitCount = (w) => Number(w.git('rev-list', '--count', 'HEAD'));
