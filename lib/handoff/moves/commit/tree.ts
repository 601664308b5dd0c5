import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { attempt, messageOf, succeeds, UserError } from '#base/errors';
import { readIfThere } from '#base/files';
import { pathsOf } from '#base/paths';
import { oneLine, paragraphs, someOf } from '#base/text';
import { remove } from '#base/write';
import {
  type Comparison,
  contentsOf,
  differences,
  listChanges,
  parseRawDiff,
  stage,
  stagedChanges,
} from '#git/changes';
import { askGit, git, gitPath } from '#git/git';
import { requireNoOperation } from '#git/history';
import type { Location } from '#handoff/protocol/files';
import type { FeatureState } from '#handoff/protocol/state';
import { readDocument, specPath } from '#handoff/store/spec';
import { isInProject } from '#handoff/store/tree';
import type { Work } from '#handoff/store/work';
import { builtFiles, workOf } from '#handoff/store/work';

// The commit is made with git's plumbing, from a private index. So whatever else the user has staged stays out, and we
// get to look at the tree between the hooks and the commit.

type Index = { GIT_INDEX_FILE: string };

export function requireCommittable(root: string): void {
  const probe = path.join(gitPath(root, 'objects'), `tmp_handoff_${process.pid}`);
  if (!succeeds(() => writeFileSync(probe, ''))) {
    throw new UserError(
      `.git is read-only here, as it is inside Codex's sandbox, so nothing can be committed. The pass stands: run "commit" from Claude Code or a terminal.`,
    );
  }
  remove(probe);
  requireNoOperation(root);
}

/** Stages the reviewed content on top of HEAD, and nothing else. Returns what the commit would change. */
export function stageReviewed(
  location: Location,
  { comparison, changes, leftOut }: Work,
  head: Comparison,
  env: Index,
) {
  const { root, base, committed } = comparison;
  const range = head.base && head.base !== base ? [...(base ? [base] : ['--root']), head.base] : undefined;
  // A file that was committed midway, and is now as it was at the base, is no change but must be staged.
  const undone = parseRawDiff(
    comparison,
    range ? git(root, ['diff-tree', '-r', '-z', '--no-commit-id', ...range]) : '',
  ).filter(
    (change) =>
      isInProject(location, change.path) &&
      !leftOut.has(change.path) &&
      (committed?.includes(change.repositoryPath) ?? true),
  );
  const reviewed = {
    ...Object.fromEntries(undone.map((change) => [change.path, change.before])),
    ...contentsOf(changes),
  };
  stage(head, [...new Set([...undone, ...changes].map((change) => change.repositoryPath))].sort(), env);
  const staged = stagedChanges(head, env);
  const expected = { ...contentsOf(undone), ...contentsOf(staged) };
  const moved = differences(reviewed, expected).filter(
    (file) => Object.hasOwn(expected, file) || !head.base || head.base === base,
  );
  if (moved.length > 0) throw new UserError(`${someOf(moved)} changed just now, so the pass has lapsed. Review again.`);
  return staged;
}

/** Takes out of the index what hooks have added to it, and refuses if they have taken a reviewed change out. */
export function keepReviewed(reviewed: Record<string, string>, head: Comparison, env: Index) {
  const staged = stagedChanges(head, env);
  const added = staged.filter((change) => !Object.hasOwn(reviewed, change.path));
  git(head.root, ['update-index', '-z', '--index-info'], {
    env,
    input: added.map((change) => `${change.before}\t${change.repositoryPath}`),
  });
  const kept = contentsOf(stagedChanges(head, env));
  const absent = Object.keys(reviewed).filter((file) => !Object.hasOwn(kept, file));
  // A formatter may leave a file as HEAD has it.
  const dirty = new Set(absent.length > 0 ? listChanges(head, absent).changes.map((change) => change.path) : []);
  const dropped = absent.filter((file) => dirty.has(file));
  if (dropped.length > 0 || Object.keys(kept).length === 0)
    throw new UserError(
      `A git hook took ${someOf(dropped.length > 0 ? dropped : absent)} out of the commit, so nothing is committed. Correct the hook, then run "commit" again.`,
      2,
    );
  return { paths: Object.keys(kept), added: pathsOf(added) };
}

/** Makes the commit object, which no branch has yet. */
export function commitTree({ root, base }: Comparison, message: string, env: Index): string {
  const cleaned = git(root, ['stripspace'], { input: readIfThere(message) });
  if (!cleaned) throw new UserError('A git hook emptied the message, so nothing is committed.', 2);
  writeFileSync(message, cleaned);
  const isSigned = askGit(root, ['config', '--type=bool', 'commit.gpgSign']) === 'true';
  const args = ['commit-tree', ...(base ? ['-p', base] : []), ...(isSigned ? ['-S'] : []), '-F', message];
  try {
    return git(root, [...args, git(root, ['write-tree'], { env }).trim()], { mayAsk: true }).trim();
  } catch (error) {
    throw new UserError(
      `Nothing is committed. ${messageOf(error)}${isSigned ? ' Git can ask for a passphrase if "commit" runs in a terminal.' : ''}`,
      2,
    );
  }
}

const MAX_LISTED_TASKS = 50;

export function defaultMessage(state: FeatureState): string {
  const { plan } = state;
  const spec = specPath(state);
  const heading =
    spec &&
    attempt(() => readDocument(workOf(state).scan, spec).match(/^# +(?:(?:spec|feature)\s*[:：]\s*)?(.+)/im)?.[1]);
  const title = oneLine(
    (heading && !/^spec(ification)?$/i.test(heading) ? heading : plan?.feature) ||
      `chore: update ${someOf(builtFiles(state), 2)}`,
  );
  const summary = title.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());
  const subject = /^[a-z]+(\(.*\))?!?: /.test(title) ? title : `feat: ${summary}`;
  const done = (plan?.tasks ?? [])
    .filter((task) => task.status === 'completed')
    .map((task) => `- ${oneLine(task.desc, 98)}`);
  const more = done.length > MAX_LISTED_TASKS ? [`- and ${done.length - MAX_LISTED_TASKS} more`] : [];
  return paragraphs(
    oneLine(subject, 72),
    [...done.slice(0, MAX_LISTED_TASKS), ...more].join('\n'),
    spec && `Spec: ${spec}`,
  );
}
