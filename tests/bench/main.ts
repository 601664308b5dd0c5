// npm run bench [-- PART...]. Every figure is a median of interleaved runs, in an environment built from nothing.
import { cpus } from 'node:os';
import { bytes } from './bytes.ts';
import { checkpoints } from './checkpoints.ts';
import { handoffAtScale, startUp } from './commands.ts';
import { cleanUp } from './measure.ts';
import { reviewers } from './reviewers.ts';
import { round } from './round.ts';
import { sparringAtScale } from './scale.ts';
import { worktrees } from './worktrees.ts';

const PARTS = { round, startUp, sparringAtScale, handoffAtScale, checkpoints, bytes, worktrees, reviewers };
const chosen = process.argv.slice(2);

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`);
try {
  for (const name of chosen.length > 0 ? chosen : Object.keys(PARTS)) await PARTS[name]();
} finally {
  cleanUp();
}
