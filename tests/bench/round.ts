import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { say } from '../support/codex-model.ts';
import { launch, tools, world } from '../support/world.ts';
import { owner, race, ratio, table } from './measure.ts';

/** Each wrapper is set beside the bare binary with that wrapper's own arguments. */
export async function round() {
  const w = await world(owner);
  for (const name of ['.env', '~/.ssh/id_rsa', '~/.codex/auth.json']) w.write(name, { OPENAI_API_KEY: 'dummy' });
  w.codex.fallback = [say('See src/app.js:1.\nSTATUS: CONTINUE')];
  const message = w.draft('Is src/app.js:2 right?');
  let serial = 0;
  const ask = (...more) => w.sparring('ask', '--topic', `Topic ${++serial}`, '--message-file', message, ...more);
  await ask();
  const { command, prompt } = (await ask('--dry-run', '--json')).json;
  const [binary, ...args] = command;
  const bare = (words) => () => launch(binary, words, { cwd: w.project, env: w.env, input: prompt });
  const sdk = w.write(
    '../sdk.mjs',
    `import { Codex } from ${JSON.stringify(pathToFileURL(path.join(tools, '@openai/codex-sdk/dist/index.js')))};
const thread = new Codex().startThread({ sandboxMode: 'read-only', skipGitRepoCheck: true });
console.log((await thread.run(${JSON.stringify(prompt)})).finalResponse);`,
  );

  const time = await race(
    {
      bare: bare(args),
      bareHidingNothing: bare(args.map((word) => word.replace(/,filesystem=.*/, '}'))),
      bareAsSdk: bare(['exec', '--experimental-json', '--sandbox', 'read-only', '--skip-git-repo-check']),
      sdk: () => w.run(sdk, []),
      ask: () => ask(),
      detached: () => ask('--detach'),
    },
    41,
  );
  const sdkAdds = time.sdk - time.bareAsSdk;
  const row = (name, total, floor) => [name, floor, total, total - floor, ratio(total - floor, sdkAdds)];
  table(
    'A round',
    ['', 'Bare Codex, ms', 'Wrapped, ms', 'Added, ms', "Added, over the SDK's"],
    [
      row('One turn on `@openai/codex-sdk`', time.sdk, time.bareAsSdk),
      row('`sparring ask`', time.ask, time.bare),
      row('`sparring ask --detach`', time.detached, time.bare),
    ],
  );
  console.log(
    `\nHiding ${args.join().match(/"deny"/g).length} paths costs Codex itself ${Math.round(time.bare - time.bareHidingNothing)} ms a turn.`,
  );
  console.log(`Processes left resident: ${w.processes().length}.`);
}
