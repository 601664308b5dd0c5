import { pathToFileURL } from 'node:url';
import { HOSTILE_PIECES, READERS } from '../support/readers.ts';
import { world } from '../support/world.ts';
import { owner, race, ratio, table } from './measure.ts';

async function projectOf(files) {
  const w = await world(owner, { fake: true });
  for (let n = 0; n < files; n++) w.write(`pkg${n % 50}/dir${n % 5000}/file${n}.ts`, '');
  if (files > 0) w.commitAll();
  w.write('.env', 'x');
  await w.sparring('allow', 'secrets');
  const message = w.draft('Hi');
  return () => w.sparring('ask', '--topic', 'T', '--message-file', message, '--dry-run');
}

async function logOf(rounds) {
  const w = await world(owner, { fake: true });
  const text = 'A sentence of the debate, with a citation of src/app.js:1.\n'.repeat(60);
  w.fakeTurns(...Array.from({ length: rounds }, () => ({ reply: `${text}STATUS: CONTINUE` })));
  for (let round = 0; round < rounds; round++) await w.ask(text);
  return { ask: () => w.ask('Hi'), status: () => w.sparring('status', '--log', w.log) };
}

/** A change of this many files, of which a thread has had an earlier version. */
async function changeOf(files) {
  const w = await world(owner, { fake: true });
  const edit = (text) => {
    for (let n = 0; n < files; n++) w.write(`dir${n % 20}/file${n}.ts`, `export const a = ${n};\n// ${text}\n`);
  };
  edit('committed');
  w.commitAll();
  edit('first');
  await w.ask('Hi', '--diff');
  edit('second');
  return {
    diff: () => w.ask('Again', '--diff', '--dry-run'),
    commit: () => w.ask('And', '--commit', 'HEAD', '--dry-run'),
  };
}

async function discussionsOf(count) {
  const w = await world(owner, { fake: true });
  for (let n = 0; n < count; n++) await w.sparring('start', '--topic', `Topic ${n}`);
  return () => w.sparring('ask', '--continue', 'And then?', '--dry-run');
}

async function eventsOf(megabytes) {
  const w = await world(owner, { fake: true });
  const hook = w.write(
    '../peak.mjs',
    `import fs from 'node:fs';
if (process.argv[1].endsWith('sparring.mjs')) process.on('exit', () => fs.writeFileSync(${JSON.stringify(w.path('../peak'))}, fs.readFileSync('/proc/self/status')));`,
  );
  const env = process.platform === 'linux' ? { NODE_OPTIONS: `--import=${pathToFileURL(hook)}` } : {};
  return {
    ask: () => w.fakeTurns({ megabytes }) && w.ask('Hi', { env }),
    peak: () =>
      w.exists('../peak')
        ? `${Math.round(w.read('../peak').match(/VmHWM:\s*(\d+)/)[1] / 1024)} MB`
        : 'measured on Linux only',
  };
}

const readAll = (bytes) => () => {
  for (const piece of HOSTILE_PIECES)
    for (const read of Object.values(READERS)) read(piece.repeat(bytes / piece.length));
};

export async function sparringAtScale() {
  const rows = [];
  const compare = async (name, small, large, rounds = 7) => {
    const time = await race({ small, large }, rounds);
    rows.push([name, time.small, time.large, ratio(time.large, time.small)]);
  };
  const [none, medium, huge] = [await projectOf(0), await projectOf(10_000), await projectOf(100_000)];
  await compare('`ask --dry-run`, 10,000 and 100,000 files', medium, huge);
  const scan = await race({ none, huge }, 11);
  const [short, long] = [await logOf(20), await logOf(200)];
  await compare('`status`, 20 and 200 rounds', short.status, long.status);
  await compare('`ask` on a fake Codex, 20 and 200 rounds', short.ask, long.ask);
  const [narrow, wide] = [await changeOf(50), await changeOf(500)];
  await compare('A second `ask --diff --dry-run`, 50 and 500 changed files', narrow.diff, wide.diff);
  await compare('`ask --commit --dry-run`, 50 and 500 files', narrow.commit, wide.commit);
  await compare(
    '`ask --continue --dry-run`, 20 and 200 discussions',
    await discussionsOf(20),
    await discussionsOf(200),
  );
  const [few, many] = [await eventsOf(10), await eventsOf(100)];
  await compare('`ask` on a fake Codex, 10 and 100 MB of events', few.ask, many.ask, 3);
  await compare(
    `${Object.keys(READERS).length} readers on ${HOSTILE_PIECES.length} hostile texts, 0.1 and 1 MB each`,
    readAll(1e5),
    readAll(1e6),
    1,
  );
  table('Sparring at scale', ['', 'Smaller, ms', 'Larger, ms', 'Ten times the input'], rows);
  console.log(
    `\nThe secret scan adds ${Math.round(scan.huge - scan.none)} ms for 100,000 files. Peak memory with 100 MB of events: ${many.peak()}.`,
  );
}
