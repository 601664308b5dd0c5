import { structured, use } from '../support/claude-model.ts';
import { pause, say, shell } from '../support/codex-model.ts';
import { steps } from '../support/feature.ts';
import { verdict } from '../support/turns.ts';
import { until } from '../support/world.ts';

export const statusOf = async (w, ...more) => (await steps(w, ['status', '--json', ...more])).json;

export const lastMessage = (w, ref = 'HEAD') => w.git('log', '-1', '--format=%B', ref).trim();

/** Starts a run, and kills it once `model` has its first request. */
export async function killAtRequest(w, model, ...args) {
  const before = model.requests.length;
  model.script(() => new Promise(() => {}));
  const doomed = w.handoff('run', ...args);
  await until(() => model.requests.length > before);
  doomed.child.kill('SIGKILL');
  await doomed;
}

/** Scripts both models for any number of features at once. The request "Add NAME" becomes the file NAME.txt. */
export function buildByName(w, { turnMs = 0, command = (name) => `echo ${name} > ${name}.txt` } = {}) {
  w.codex.fallback = ({ prompt, isAfterTool }) =>
    isAfterTool ? [pause(turnMs), say('STATUS: DONE')] : [shell(command(prompt.match(/Write (\w+)/)[1]))];
  w.claude.fallback = async ({ prompt, results }) => {
    const name = prompt.match(/<request>\nAdd (\w+)/)[1];
    const spec_file = `specs/${name}.md`;
    const isPlanner = prompt.includes('You are the architect');
    if (isPlanner && results.length === 0) {
      const folder = prompt.match(/You work in (.*), which is/)[1];
      return [use('Write', { file_path: `${folder}/${spec_file}`, content: `# Add ${name}\n` })];
    }
    await new Promise((resolve) => setTimeout(resolve, turnMs));
    const tasks = [{ id: 1, desc: `Write ${name}`, files: [`${name}.txt`] }];
    return isPlanner ? [structured({ feature: name, spec_file, tasks })] : verdict('pass');
  };
}
