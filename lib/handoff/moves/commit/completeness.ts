import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { digest } from '#base/digest';
import { pathsOf, realPath, relativeTo } from '#base/paths';
import { frame, lines, someOf } from '#base/text';
import { remove } from '#base/write';
import { patchOf } from '#git/changes';
import { git, nulSeparated } from '#git/git';
import { type CheckRunner, checkCommand } from '#handoff/moves/check';
import type { FeatureState } from '#handoff/protocol/state';
import type { Stop } from '#handoff/protocol/stop';
import { ledgerOf } from '#handoff/store/checkpoints';
import type { Session } from '#handoff/store/session';
import { namedFiles } from '#handoff/store/spec';
import { builtFiles, describeLeftOut, type Work, workOf } from '#handoff/store/work';
import { isCode } from '#safety/secrets/names';
import { secrecyTest } from '#safety/secrets/scan';
import { referredTo, stemOf } from './references.ts';
import { copyInto, makeTrialTree } from './trial-tree.ts';

// The check and the reviewer see the working tree, and the commit holds only a part of it.

const MAX_SEARCHED_DIFF = 50_000_000;

const NEVER_NEEDED = /\.(md|log)$/i;

/** A secret or a package is set up in each clone, and a check writes its own output again. */
const candidatesOf = (work: Work) =>
  [...work.leftOut]
    .filter(
      ([file, reason]) =>
        !['secret', 'installed', 'generated', 'litter'].includes(reason) && !secrecyTest(work.scan)(file),
    )
    .map(([file]) => file);

/** The files that the change needs by the look of it. */
function evidentNeeds(state: FeatureState, work: Work, candidates: string[]): string[] {
  const { comparison, leftOut, changes, excluded } = work;
  const named = namedFiles(state);
  const stems = new Set(
    [...nulSeparated(git(comparison.project, ['ls-files', '-z'])), ...pathsOf(changes)].map(stemOf),
  );
  const isBuildsOwn = (file: string) => Object.hasOwn(state.feature.unseen, file) && !file.endsWith('.log');
  // An ignored file is taken for compiler output if a source file has its name.
  const isStranded = (file: string) =>
    isBuildsOwn(file) &&
    (leftOut.get(file) !== 'ignored' || named.has(file) || (isCode(file) && !stems.has(stemOf(file))));
  const inCommit = new Set(excluded.filter((change) => change.kind !== 'added').map((change) => change.path));
  const isSecret = secrecyTest(work.scan);
  const diff = patchOf(
    comparison,
    changes.filter((change) => !isSecret(change.path)),
    MAX_SEARCHED_DIFF,
  ).text;
  return [
    ...new Set([
      ...candidates.filter(isStranded),
      ...referredTo(
        diff,
        candidates.filter((file) => !inCommit.has(file)),
      ),
    ]),
  ];
}

/** Runs the check on what the commit would hold. If it fails, it runs again with the rest, to see that they are why. */
async function tryAlone(state: FeatureState, work: Work, candidates: string[], check: CheckRunner) {
  const scratch = realPath(mkdtempSync(path.join(tmpdir(), 'handoff-trial-')));
  const { root, project } = work.comparison;
  const trial = path.join(scratch, path.basename(root));
  const folder = path.join(trial, relativeTo(root, project));
  try {
    makeTrialTree(trial, state.location, work, ledgerOf(state));
    const absent = candidates.filter((file) => !existsSync(path.join(folder, file)));
    const alone = await check(folder);
    if (alone.passed) return { isKnown: true, remade: absent.filter((file) => existsSync(path.join(folder, file))) };
    copyInto(trial, work, candidates);
    const isKnown = (await check(folder)).passed;
    return { isKnown, failure: isKnown ? alone.output : undefined };
  } finally {
    remove(scratch);
  }
}

const contentKey = (state: FeatureState, work: Work) =>
  digest(JSON.stringify([work.fingerprint, work.excluded, candidatesOf(work), checkCommand(state)]));

/** Whether the present change is known to hold something, and to need no file that its commit leaves out. */
export function isVerified(state: FeatureState): boolean {
  const work = workOf(state);
  const waived = new Set(state.feature.leave_out);
  return (
    builtFiles(state).length > 0 &&
    (candidatesOf(work).every((file) => waived.has(file)) || state.feature.complete === contentKey(state, work))
  );
}

/** Returns a stop if there is nothing to commit, or if the change needs a file that the commit would leave out. */
export async function verify(session: Session, leaveOut: boolean, check: CheckRunner): Promise<Stop | undefined> {
  if (leaveOut) session.update({ leave_out: candidatesOf(workOf(session.state)) });
  const { state } = session;
  if (isVerified(state)) return undefined;
  const work = workOf(state);
  const candidates = candidatesOf(work);
  const isEmpty = builtFiles(state).length === 0;
  if (isEmpty && !candidates.some((file) => Object.hasOwn(state.feature.unseen, file))) {
    const message = lines(
      'The build changed nothing that could be committed.',
      ...describeLeftOut(work),
      'Say what is missing, or drop the feature with "undo".',
    );
    return { reason: 'no-progress', message, goOn: ['jump', 'build', 'what is missing'] };
  }
  const isWorthTrying = checkCommand(state) && candidates.some((file) => !NEVER_NEEDED.test(file));
  const trial = isWorthTrying ? await session.during(() => tryAlone(state, work, candidates, check)) : undefined;
  const needed = evidentNeeds(state, work, candidates).filter((file) => !trial?.remade?.includes(file));
  if (trial && !trial.isKnown)
    session.warnings.push(
      'The check does not work in a copy of the project, so it has not shown that the commit runs without the files that it leaves out.',
    );
  if (needed.length === 0 && trial?.failure === undefined && !isEmpty)
    return void session.update({ complete: contentKey(state, work) });
  const suspects = needed.length > 0 ? needed : candidates.filter((file) => isEmpty || !NEVER_NEEDED.test(file));
  const takeable = suspects.filter((file) => work.leftOut.get(file) !== 'nested');
  const message = lines(
    `Not done: the change needs ${needed.length > 0 ? '' : 'some of '}${someOf(suspects)}, which the commit would leave out.`,
    ...describeLeftOut(
      { ...work, leftOut: new Map([...work.leftOut].filter(([file]) => suspects.includes(file))) },
      true,
    ),
    trial?.failure !== undefined && `Without them, the check fails:\n${frame('check-output', trial.failure)}`,
    takeable.length < suspects.length &&
      'Commit what is in another repository there, or remove its .git to make it part of this one.',
    'The user decides: take in what is needed with "jump review --include FILE", or add --leave-out to go on without.',
  );
  const goOn =
    takeable.length > 0
      ? [
          'jump',
          'review',
          ...takeable.slice(0, 10).map((file) => `--include=${path.join(state.location.project, file)}`),
        ]
      : ['jump', 'review'];
  return { reason: 'incomplete', message, goOn };
}
