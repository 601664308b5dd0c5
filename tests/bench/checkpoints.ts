import { takeSnapshot } from '../../lib/git/snapshot.ts';
import { PLAN, plan } from '../support/feature.ts';
import { launch, world } from '../support/world.ts';
import { owner, race, ratio, table } from './measure.ts';

const [FILES, IGNORED] = [100_000, 50_000];

/** A checkpoint has no command of its own, so it is timed in this process, and inside a command that takes one. */
export async function checkpoints() {
  const w = await world(owner, { fake: true, files: { '.gitignore': 'node_modules\n' } });
  for (let n = 0; n < FILES; n++) w.write(`pkg${n % 50}/dir${n % 5000}/file${n}.ts`, `${n}\n`);
  for (let n = 0; n < IGNORED; n++) w.write(`node_modules/p${n % 2000}/file${n}.js`, '');
  w.commitAll();
  await new Promise((resolve) => setTimeout(resolve, 1100));
  w.git('status');
  // A task that is already completed takes no checkpoint, so each call has its own.
  await plan(w, { ...PLAN, tasks: Array.from({ length: 40 }, (_, id) => ({ id, desc: `Task ${id}` })) });
  const scope = { root: w.project, project: w.project, objects: w.path('../tmp'), isOwn: () => false };
  let [serial, last] = [0, undefined];
  const rows = [];
  for (const changed of [1, 100, 1000, 10_000]) {
    const edit = () => {
      serial++;
      for (let n = 0; n < changed; n++) w.write(`pkg${n % 50}/dir${n % 5000}/file${n}.ts`, `${n} ${serial}\n`);
    };
    const contenders = {
      status: () => launch('git', ['--no-optional-locks', 'status', '--porcelain'], { cwd: w.project, env: w.env }),
      checkpoint: () => {
        last = takeSnapshot(scope, last);
      },
      task: () => w.handoff('task', String(serial)),
    };
    const time = await race(contenders, 7, edit);
    rows.push(
      [
        changed,
        time.status,
        time.checkpoint,
        ratio(time.checkpoint, time.status),
        time.task,
        ratio(time.task, time.status),
      ].map((cell, index) => (index ? cell : String(cell))),
    );
  }
  table(
    `Checkpoints: ${FILES} tracked files, and ${IGNORED} in node_modules`,
    [
      'Changed files',
      '`git status`, ms',
      'Snapshot, ms',
      'Over `git status`',
      'A whole command that takes one, ms',
      'Over `git status`',
    ],
    rows,
  );
}
