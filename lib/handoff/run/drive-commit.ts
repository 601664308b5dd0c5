import { frame, paragraphs, someOf } from '../../base/text.ts';
import { commitReviewed } from '../moves/commit/commit.ts';
import { HookFailure } from '../moves/commit/hooks.ts';
import type { Feature } from '../protocol/feature.ts';
import { capped, noProgress, type Stop } from '../protocol/stop.ts';
import { saveFeature } from '../store/session.ts';
import { workOf } from '../store/work.ts';
import type { Crew } from './context.ts';
import { announce, record, report } from './record.ts';
import { assign } from './steps.ts';

type Failure = NonNullable<Feature['hook_failure']>;

const describe = ({ hook, output }: Failure) => `The ${hook} hook failed:\n${frame('hook-output', output)}`;

function repair(crew: Crew, failure: Failure): Promise<Stop | undefined> {
  const task =
    failure.hook === 'pre-commit'
      ? 'Make the pre-commit hook pass, without weakening it.'
      : `A hook refused this commit message. Change no file; give a message that it accepts, between <message> tags.\n${frame('refused', failure.message)}`;
  const question = paragraphs(task, describe(failure));
  return assign(crew, { activity: 'Polish', title: `the failing ${failure.hook} hook`, question }, (reply) => {
    const { feature } = crew.desk.board;
    const message = failure.hook === 'pre-commit' ? undefined : reply.match(/<message>(.*)<\/message>/s)?.[1]?.trim();
    Object.assign(feature, {
      hook_failure: { ...failure, repaired: true },
      commit_message: message || feature.commit_message,
    });
    return void saveFeature(crew.desk);
  });
}

/** Commits. A hook that fails goes back to Codex, as a failing check does. */
export async function driveCommit(crew: Crew): Promise<Stop | undefined> {
  const { desk, options } = crew;
  const earlier = desk.board.feature.hook_failure;
  // While a repair is under way its question must stay the same, or a reply that outlived a crash would not fit it.
  if (earlier && !earlier.repaired && (desk.board.feature.turn || options.as)) return repair(crew, earlier);
  const { mixed } = workOf(desk.board);
  if (mixed.length > 0) {
    const message = `The review passed, but these files also hold the user's earlier edits, which would be committed with them: ${someOf(mixed)}. Ask the user.`;
    return { reason: 'mixed-files', message, goOn: ['commit'] };
  }
  announce(crew, 'Commit');
  record(crew, 'Commit');
  try {
    return void report(crew, await commitReviewed(desk));
  } catch (error) {
    const { feature } = desk.board;
    const failure = feature.hook_failure;
    if (!(error instanceof HookFailure) || !failure) throw error;
    announce(crew, `  The ${failure.hook} hook failed.`);
    record(crew, undefined, describe(failure));
    const isSame =
      earlier?.hook === failure.hook && earlier.content === failure.content && earlier.message === failure.message;
    if (!isSame) feature.failed_checks++;
    const isCapped = feature.failed_checks >= options.maxChecks;
    const stop =
      isSame && earlier.repaired
        ? noProgress('the hook fixed')
        : isCapped && capped(feature.failed_checks, 'failed checks', '--max-checks');
    return stop ? { ...stop, message: paragraphs(stop.message, describe(failure)) } : repair(crew, failure);
  }
}
