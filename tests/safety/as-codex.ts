import { say, shell } from '../support/codex-model.ts';
import { doing } from '../support/turns.ts';
import { expect } from '../support/world.ts';

/** Runs commands as the partner in one round, and returns what they printed. */
export async function explore(w, commands, ...more) {
  w.codex.script(...commands.map((command) => [typeof command === 'string' ? shell(command) : command]), [
    say('STATUS: CONTINUE'),
  ]);
  const result = expect(await w.ask('Look around', ...more), 0);
  return { ...result, seen: w.codex.last().outputs.slice(-commands.length).join('\n') };
}

/** Runs a command as the builder of a planned feature, who then stops for the user. */
export async function asBuilder(w, command) {
  w.codex.script(...doing(command, 'STATUS: NEED_USER'));
  const result = await w.handoff('run');
  return { ...result, seen: w.codex.requests.length > 0 ? String(w.codex.last().outputs.at(-1)) : '' };
}

/** A command that prints what a server answers. */
export const fetching = (url) =>
  `node -e 'fetch("${url}").then((r) => r.text()).then(console.log, (e) => console.log(e.cause.code))'`;
