import { buildByName } from '../steering/support.ts';
import { runWorld } from '../support/turns.ts';
import { owner, ratio, table, timed } from './measure.ts';

const NAMES = ['one', 'two', 'three'];

async function prepared() {
  const w = await runWorld(owner);
  buildByName(w, { turnMs: 5000 });
  // The sandbox is probed once for a machine, and neither side should pay for that.
  await timed(() => w.handoff('run', 'Add nothing', '--dry-run'));
  return w;
}

/** One run of each, since the scripted models' five seconds a turn leave little to chance. */
export async function worktrees() {
  const [alone, together] = [await prepared(), await prepared()];
  let inTurn = 0;
  for (const name of NAMES) inTurn += await timed(() => alone.handoff('run', `Add ${name}`));
  const times = await Promise.all(
    NAMES.map((name) => timed(() => together.handoff('run', `Add ${name}`, '--worktree'))),
  );
  const atOnce = Math.max(...times);
  table(
    'Three features',
    ['One after another, ms', 'In worktrees, ms', 'Sooner by'],
    [[inTurn, atOnce, ratio(inTurn, atOnce)]],
  );
}
