import { PLAN, plan } from '../support/feature.ts';
import { buildRelease } from '../support/release.ts';
import { SKILLS, scriptOf, world } from '../support/world.ts';
import { median, owner, race, ratio, table, timed } from './measure.ts';

/** The quick commands of one version, in a world of their own whose files that version wrote. */
async function quickCommands(scriptFor) {
  const w = await world(owner, { fake: true });
  for (const name of Object.keys(SKILLS)) w[name] = (...args) => w.run(scriptFor(name), args);
  await w.ask('Hi');
  await plan(w);
  const note = w.draft('A note');
  let serial = 0;
  return {
    '`handoff --plain`': () => w.handoff('--plain'),
    '`sparring status`': () => w.sparring('status', '--log', w.log),
    '`sparring start`': () => w.sparring('start', '--topic', `T${++serial}`),
    '`sparring wait`': () => w.sparring('wait', '--log', w.log),
    '`sparring note`': () => w.sparring('note', '--log', w.log, '--message-file', note),
    '`handoff next` (build)': () => w.handoff('next'),
    '`handoff allow`': () => w.handoff('allow'),
    '`handoff --help`': () => w.handoff('--help'),
  };
}

export async function startUp() {
  const w = await world(owner, { fake: true });
  const empty = w.write('../empty.mjs', '');
  const [today, release] = [await quickCommands(scriptOf), await quickCommands(buildRelease())];
  const contenders = { empty: () => w.run(empty, []), ...today };
  for (const [name, command] of Object.entries(release)) contenders[`release ${name}`] = command;
  const added = {
    '`handoff defaults`': () => w.handoff('defaults', '--max-reviews', '4'),
    '`handoff install`, then `uninstall`': async () => {
      await w.handoff('install');
      return w.handoff('uninstall');
    },
  };
  const time = await race({ ...contenders, ...added }, 101);
  const rows = Object.keys(today).map((name) => {
    const [now, then] = [time[name], time[`release ${name}`]];
    return [name, now, ratio(now, time.empty), then, ratio(now, then)];
  });
  table(
    'Start-up',
    ['', 'ms', 'Over an empty script', 'First release, ms', 'Over the first release'],
    [
      ['An empty script', time.empty, '', '', ''],
      ...rows,
      ...Object.keys(added).map((name) => [name, time[name], ratio(time[name], time.empty), '', '']),
    ],
  );
}

/** Takes one feature through each manual command, and returns the time of each. */
async function walk(w, tasks, files, serial) {
  const times = {};
  const take = async (name, ...args) => {
    times[name] = await timed(() => w.handoff(...args));
  };
  const list = Array.from({ length: tasks }, (_, id) => ({
    id,
    desc: `Task ${id}`,
    files: [`gen/${id}`],
    depends_on: id ? [id - 1] : [],
  }));
  w.write(PLAN.spec_file, `# Feature ${serial}`);
  await take('plan', 'plan', '--file', w.draft({ ...PLAN, tasks: list }));
  await take('next (build)', 'next');
  const edit = (text) => {
    for (let n = 0; n < files; n++)
      w.write(`gen/${n % tasks}/f${n}.js`, `export default [${n}, ${serial}, '${text}'];\n`);
  };
  edit('new');
  await take('task', 'task', '0');
  const signal = JSON.parse(w.read('handoff/plan-ready.json'));
  w.write('handoff/plan-ready.json', { ...signal, tasks: list.map((task) => ({ ...task, status: 'completed' })) });
  await take('built', 'built');
  await take('next (review)', 'next');
  await take('review fixes', 'review', 'fixes', '--file', w.draft('[P1] wrong\n[P1] odd'));
  await take('waive', 'waive', 'P1-2', '--note', 'as it should be');
  await take('fixed', 'fixed', 'P1-1', '--note', 'right');
  await take('polished', 'polished');
  await take('check', 'check');
  await take('review pass', 'review', 'pass');
  await take('--plain (checks the pass)', '--plain');
  await take('commit', 'commit');

  // Two more features change the same files, the second after the user has, and both are dropped.
  await w.handoff('jump', 'build', 'Change them');
  await take('run --dry-run', 'run', '--dry-run');
  edit('changed');
  await w.handoff('task', '1');
  await take('undo', 'undo');
  edit('mine');
  await take('jump build, over as many edits of the user', 'jump', 'build', 'Change them again');
  w.fakeTurns({ shell: 'for file in gen/*/*; do echo more >> $file; done', reply: 'STATUS: DONE' });
  await w.handoff('allow', 'check', '--revoke');
  await take('run, for one turn that edits them', 'run', '--until', 'build-done');
  await take('undo, keeping those edits', 'undo');
  return times;
}

export async function handoffAtScale() {
  const sizes = [
    [2, 2],
    [100, 500],
    [1000, 5000],
  ];
  const runs = sizes.map(() => []);
  for (let serial = 0; serial < 3; serial++) {
    for (const [index, [tasks, files]] of sizes.entries()) {
      const w = await world(owner, { fake: true });
      await w.handoff('allow', 'check', 'exit 0');
      runs[index].push(await walk(w, tasks, files, serial));
    }
  }
  const rows = Object.keys(runs[0][0]).map((name) => {
    const [small, medium, large] = runs.map((times) => median(times.map((each) => each[name])));
    return [name.replace(/^[^,(]*[^,( ]/, '`$&`'), small, medium, large, ratio(large, medium)];
  });
  table(
    'Handoff commands',
    ['', ...sizes.map(([tasks, files]) => `${tasks} tasks, ${files} files, ms`), 'Ten times the input'],
    rows,
  );
}
