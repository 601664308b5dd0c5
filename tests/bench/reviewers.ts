import { setTimeout as sleep } from 'node:timers/promises';
import { pause, say } from '../support/codex-model.ts';
import { build, plan } from '../support/feature.ts';
import { runWorld, verdict } from '../support/turns.ts';
import { owner, ratio, table, timed } from './measure.ts';

async function timeReview(reviewer) {
  const w = await runWorld(owner);
  w.claude.fallback = () => sleep(5000, verdict('pass'));
  w.codex.fallback = [pause(5000), say('{"verdict": "pass", "findings": []}')];
  await plan(w);
  await build(w);
  // The sandbox is probed once for a machine, and neither side should pay for that.
  await timed(() => w.handoff('run', '--dry-run'));
  return timed(() => w.handoff('run', '--reviewer', reviewer, '--until', 'review-passed'));
}

/** One run of each, since the scripted models' five seconds leave little to chance. */
export async function reviewers() {
  const [one, both] = [await timeReview('claude'), await timeReview('both')];
  table('A review', ['By Claude, ms', 'By both, ms', 'Ratio'], [[one, both, ratio(both, one)]]);
}
