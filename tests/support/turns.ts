// Scripted turns for the builder, the planner and the reviewer.
import { structured, use } from './claude-model.ts';
import { say, shell } from './codex-model.ts';
import { PLAN } from './feature.ts';
import { launch, world } from './world.ts';

export const DONE = [say('Built.\nSTATUS: DONE')];

/** The two replies of a Codex turn that runs one command. */
export const doing = (command, closing = 'STATUS: DONE') => [[shell(command)], [say(closing)]];

export const BUILD = [...doing('echo one > src/greet.js'), ...doing('echo two >> src/app.js')];

export const planning = (w, spec = '# Greeting\n') => [
  [use('Write', { file_path: w.path(PLAN.spec_file), content: spec })],
  [structured(PLAN)],
];

export const verdict = (word, ...findings) => [structured({ verdict: word, findings })];

export const finding = (severity, desc, id = undefined) => ({ severity, desc, id });

export const runWorld = (t, options = {}) => world(t, { claude: true, ...options });

/** The prompts of Codex's turns, without the requests that only carry a command's output. */
export const builderPrompts = (w) =>
  w.codex.requests.filter((request) => !request.isAfterTool).map((request) => request.prompt);

/**
 * Scripts both models to answer from the prompt alone, so that a turn can be killed and asked again. The first build
 * fails the check `test -f checked`, and the first review asks for a fix.
 */
export function answerAnything(w, onTurn = () => {}) {
  const COMMANDS = {
    'Task 1': 'echo one > src/greet.js',
    'Task 2': 'echo two > src/app.js',
    'Make the check pass': 'touch checked',
    'found these': 'echo fixed > src/greet.js',
  };
  w.codex.fallback = async ({ prompt, isAfterTool }) => {
    const name = Object.keys(COMMANDS).find((key) => prompt.includes(key));
    await onTurn(name, isAfterTool);
    return isAfterTool ? DONE : [shell(COMMANDS[name])];
  };
  w.claude.fallback = async ({ prompt, results }) => {
    const isPlanner = prompt.includes('You are the architect');
    await onTurn(isPlanner ? 'plan' : 'review', results.length > 0);
    if (!isPlanner) return prompt.includes('+fixed') ? verdict('pass') : verdict('fixes', finding('P1', 'not fixed'));
    return planning(w)[Math.min(results.length, 1)];
  };
}

export const FAILS_AFTER_BUILD = 'test ! -f src/greet.js || test -f checked';

/** Runs the command that a run's last line printed, exactly as printed. */
export const goOn = (w, { all }) =>
  launch('/bin/sh', ['-c', all.match(/^Next[^:]*: (.*)$/m)[1]], { cwd: w.project, env: w.env });
