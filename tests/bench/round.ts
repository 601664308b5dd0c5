import { say } from '../support/codex-model.ts';
import { buildRelease } from '../support/release.ts';
import { launch, scriptOf, world } from '../support/world.ts';
import { owner, race, ratio, table } from './measure.ts';

/** The contenders for one script. Each script has its own world, so that neither reads what the other stored. */
async function contendersOf(script) {
  const w = await world(owner);
  for (const name of ['.env', '~/.ssh/id_rsa', '~/.codex/auth.json']) w.write(name, { OPENAI_API_KEY: 'dummy' });
  w.codex.fallback = [say('See src/app.js:1.\nSTATUS: CONTINUE')];
  const message = w.draft('Is src/app.js:2 right?');
  let serial = 0;
  const ask = (...more) => w.run(script, ['ask', '--topic', `Topic ${++serial}`, '--message-file', message, ...more]);
  await ask();
  const { command, prompt } = (await ask('--dry-run', '--json')).json;
  const [binary, ...args] = command;
  const bare = (words) => launch(binary, words, { cwd: w.project, env: w.env, input: prompt });
  return { w, args, ask, bare };
}

/** Each script is set beside the bare binary with that script's own arguments, which change what Codex itself costs. */
export async function round() {
  const today = await contendersOf(scriptOf('sparring'));
  const release = await contendersOf(buildRelease()('sparring'));
  const contenders = { hidingNothing: () => today.bare(today.args.map((word) => word.replace(/,filesystem=.*/, '}'))) };
  for (const [version, { args, ask, bare }] of Object.entries({ today, release })) {
    contenders[`${version} bare`] = () => bare(args);
    contenders[`${version} ask`] = () => ask();
    contenders[`${version} ask --detach`] = () => ask('--detach');
  }
  const time = await race(contenders, 101);

  const figures = (version, command) => {
    const [floor, total] = [time[`${version} bare`], time[`${version} ${command}`]];
    return [floor, total, total - floor];
  };
  const rows = ['ask', 'ask --detach'].flatMap((command) => {
    const [now, then] = [figures('today', command), figures('release', command)];
    // The sandboxes differ, so what today's script adds is laid on the first release's bare Codex.
    const whole = then[0] + now[2];
    return [
      [`\`sparring ${command}\``, ...now, ratio(whole, then[1])],
      ['The same in the first release', ...then, ''],
    ];
  });
  table(
    'A round',
    ['', 'Bare Codex, ms', 'Wrapped, ms', 'Added, ms', 'Over the first release, at the same cost of Codex'],
    rows,
  );
  console.log(
    `\nIts sandbox's profile costs Codex itself ${Math.round(time['today bare'] - time.hidingNothing)} ms a turn.`,
  );
  console.log(`Processes left resident: ${today.w.processes().length}.`);
}
