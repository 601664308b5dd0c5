import { UserError } from '../../base/errors.ts';
import { someOf } from '../../base/text.ts';
import type { Report } from '../../cli/output.ts';
import { requireSound } from '../commands/transition.ts';
import { requireStillReviewed } from '../moves/commit/commit.ts';
import { incompleteness } from '../moves/commit/completeness.ts';
import { ACTORS, MILESTONES } from '../protocol/files.ts';
import { type Board, needsPlan } from '../protocol/state.ts';
import { capped, type Stop } from '../protocol/stop.ts';
import { nextTask } from '../protocol/tasks.ts';
import { checkpoint } from '../store/checkpoints.ts';
import { withLapse } from '../store/load.ts';
import { workOf } from '../store/work.ts';
import { previewClaude } from './architect.ts';
import { previewBuilder } from './builder.ts';
import type { Crew } from './context.ts';
import { checkBeforeBuild, executeConfined, passCheck } from './drive-check.ts';
import { drivePlan, driveReview } from './drive-claude.ts';
import { driveCommit } from './drive-commit.ts';
import type { RunOptions } from './options.ts';
import { planAssignment, reviewAssignment } from './seats.ts';
import { driveBuild, drivePolish, polishAssignment, taskAssignment } from './steps.ts';

const YOUR_TURN: Stop = { reason: 'your-turn', message: "Codex's part is done for now." };

const isReviewDue = ({ phase }: Board) => phase === 'build-done' || phase === 'polish-done';

/** The stops that follow from the board alone, in the order in which they count. */
export function stopFor(board: Board, { until, as, maxReviews, maxSpecIssues }: RunOptions): Stop | undefined {
  const { phase, feature } = board;
  const reached = (MILESTONES as readonly string[]).indexOf(phase);
  if (phase === 'done') return { reason: 'done', message: 'The feature is committed.' };
  if (until && reached >= MILESTONES.indexOf(until))
    return { reason: 'until', message: `Stopped at ${phase}, as --until ${until} asks.` };
  if (phase === 'review-fixes' && feature.recurring?.length) {
    return {
      reason: 'no-progress',
      message: `Stopped: the same finding keeps coming back (${someOf(feature.recurring)}). The user should judge it; see review-notes.md.`,
    };
  }
  const needsReview = phase === 'review-fixes' || (isReviewDue(board) && !as);
  if (needsReview && feature.reviews >= maxReviews) return capped(feature.reviews, 'reviews', '--max-reviews');
  if (phase === 'spec-issue' && feature.spec_issues >= maxSpecIssues)
    return capped(feature.spec_issues, 'spec issues', '--max-spec-issues');
  const isHookToMend = phase === 'review-passed' && feature.hook_failure && !feature.hook_failure.repaired;
  return as && ACTORS[phase] !== 'codex' && !isReviewDue(board) && !isHookToMend ? YOUR_TURN : undefined;
}

async function takeStep(crew: Crew): Promise<Stop | undefined> {
  const { desk, options } = crew;
  const { phase } = desk.board;
  if (needsPlan(desk.board)) return drivePlan(crew);
  if (phase === 'plan-ready') return driveBuild(crew);
  if (phase === 'review-fixes') return drivePolish(crew);
  const stop = await passCheck(crew);
  // A repair may have ended in an objection, or changed what a hand-written pass had covered.
  desk.board = withLapse(desk.board);
  if (stop || desk.board.phase !== phase) return stop;
  const judged = workOf(desk.board);
  checkpoint(desk);
  const gap = await incompleteness(desk, options.leaveOut, (folder) => executeConfined(crew, folder));
  if (gap) return gap;
  if (phase !== 'review-passed') return options.as ? YOUR_TURN : driveReview(crew);
  requireStillReviewed(desk, judged);
  return driveCommit(crew);
}

/** Takes one step after another, through the same transitions as the manual commands, until there is a reason to stop. */
export async function drive(crew: Crew): Promise<Stop> {
  for (;;) {
    // A repair may have changed what a pass had covered.
    crew.desk.board = withLapse(crew.desk.board);
    const { board } = crew.desk;
    requireSound(board);
    if (crew.desk.lock.cancelled) throw new UserError('The run was cancelled.', 2);
    const stop = stopFor(board, crew.options);
    if (stop?.reason === 'no-progress') board.feature.recurring = undefined;
    const ended = stop ?? (await checkBeforeBuild(crew)) ?? (await takeStep(crew));
    if (ended) return ended;
  }
}

/** The next agent turn, as `--dry-run` shows it. */
export function preview(crew: Crew): Report {
  const { board } = crew.desk;
  const { phase, plan } = board;
  const stop = stopFor(board, crew.options);
  const task = nextTask(plan?.tasks ?? []);
  if (!stop && phase === 'plan-ready' && task) return previewBuilder(crew, taskAssignment(task));
  if (!stop && phase === 'review-fixes') return previewBuilder(crew, polishAssignment(board));
  if (stop || crew.options.as || phase === 'review-passed') {
    const text = `Dry run: no agent would be called. ${stop?.message ?? `The phase is ${phase}.`}`;
    return { text, data: { folder: board.place.project, command: null, prompt: null } };
  }
  return previewClaude(crew, needsPlan(board) ? planAssignment(board) : reviewAssignment(board, true));
}
