import { UserError } from '#base/errors';
import { leavesFolder, pathsOf } from '#base/paths';
import { counted, excerpt, frame, lines, oneLine } from '#base/text';
import {
  blindSpotsOf,
  type Change,
  type Comparison,
  committedChanges,
  committedPatchOf,
  describeChange,
  listChanges,
  patchOf,
} from '#git/changes';
import { askGit, forkPoint, git, requireRepository, resolveCommit } from '#git/git';
import { comparableText, revisionsOf } from '#git/text-diff';
import { isSparringFile } from '#safety/secrets/names';
import { type Scan, secrecyTest } from '#safety/secrets/scan';
import { BUDGET, type Material, type Sent } from './material.ts';

type Patch = ReturnType<typeof patchOf>;

const inProject = (changes: Change[]) => changes.filter((change) => !leavesFolder(change.path));

function listing(changes: Change[], patch: Patch): string[] {
  const omitted = new Set(patch.omitted);
  return changes.map((change) => {
    if (leavesFolder(change.path)) return `${describeChange(change)} (outside the project; not shown)`;
    return describeChange(change) + (omitted.has(change) ? ' (too big to attach; read it yourself)' : '');
  });
}

function labelOf(scope: string, files: number, patch: Patch, secrets: number, elsewhere = 0): string {
  const tally = [
    counted(files, 'file'),
    elsewhere && `${elsewhere} more in other repositories`,
    patch.omitted.length && `${patch.omitted.length} too big and only listed`,
    secrets && `${counted(secrets, 'secret')} left out`,
  ];
  return `${scope} (${tally.filter(Boolean).join(', ')})`;
}

const framed = (opening: string, names: string[], diff: string) =>
  lines(
    opening,
    names.length > 0 && frame('changed-files', excerpt(names.join('\n'), BUDGET, 'Ask git for the other names.')),
    diff && frame('diff', diff),
  );

/** What the thread lacks of the present changes, given its copies of the earlier ones. */
function changesSince(
  comparison: Comparison,
  changes: Change[],
  copies: Map<string, NonNullable<Sent['files'][string]>>,
) {
  const { project } = comparison;
  const isKnown = ({ path: name, before }: Change) =>
    // Against any other base, the file has changes that the thread never saw.
    [copies.get(name)?.before, copies.get(name)?.content].includes(before);
  const changed = changes.filter((change) => !isKnown(change) || change.content !== copies.get(change.path)?.content);
  const current = new Set(pathsOf(changes));
  const gone = [...copies.keys()].filter((name) => !current.has(name));
  const revisable = [...changed.filter(isKnown), ...gone.map((name) => ({ path: name }))];
  const revisions = revisionsOf(project, revisable, copies, BUDGET, 'as you last got it');
  let room = BUDGET;
  for (const [name, diff] of revisions) {
    if (diff.length > room) revisions.delete(name);
    else room -= diff.length;
  }
  const whole = changed.filter((change) => !revisions.has(change.path));
  const names = gone.map((name) => {
    const present = comparableText(project, name, BUDGET);
    const isAsSent = present !== undefined && present === copies.get(name)?.text;
    const how = isAsSent ? 'as you last got it' : revisions.has(name) ? 'see the diff' : 'look at it yourself';
    return `${oneLine(name)} (no longer differs from the base; ${how})`;
  });
  const patch = whole.length > 0 ? patchOf(comparison, inProject(whole), room) : { text: '', omitted: [] };
  return {
    names: [...listing(whole, patch), ...names],
    diff: lines(...revisions.values(), patch.text),
    omitted: patch.omitted,
  };
}

/** The uncommitted work, and with `ref` also what the branch has committed since it left that. */
export function diffMaterial(scan: Scan, ref: string | undefined, sent: Sent): Material {
  const { project } = scan;
  const root = requireRepository(project, ref ? '--base' : '--diff');
  const comparison = { project, root, base: ref ? forkPoint(root, ref) : (resolveCommit(root, 'HEAD') ?? null) };
  const isSecret = secrecyTest(scan);
  const { flagged, inSubmodules } = blindSpotsOf(comparison);
  const { changes, installed, repositories } = listChanges(comparison, flagged);
  const all = changes.filter((change) => !isSparringFile(project, change.path));
  const elsewhere = [...inSubmodules, ...repositories].filter((file) => !isSecret(file));
  if (all.length + elsewhere.length === 0)
    throw new UserError(
      'There is no change to attach. Leave --diff out, or name an earlier commit with --base or --commit.',
    );
  const open = all.filter((change) => !isSecret(change.path));
  const patch = patchOf(comparison, inProject(open), BUDGET);
  const others = [
    ...elsewhere.map((file) => `${oneLine(file)} (in another repository; read it yourself)`),
    ...installed.map((folder) => `${oneLine(folder)}/ (installed packages; not shown)`),
  ];
  const scope = ref ? `the changes since ${oneLine(ref)}` : 'the uncommitted changes';
  const label = labelOf(scope, open.length, patch, all.length - open.length, elsewhere.length);

  const copies = new Map(
    Object.entries(sent.files).flatMap(([name, copy]) => (copy && !isSecret(name) ? [[name, copy] as const] : [])),
  );
  const since = copies.size > 0 ? changesSince(comparison, open, copies) : undefined;
  const omitted = new Set([...patch.omitted, ...(since?.omitted ?? [])]);
  const shown = inProject(open).filter((change) => !omitted.has(change));
  const files = Object.fromEntries([
    ...[...copies.keys()].map((name) => [name, null]),
    ...shown.map(({ path: name, content, before }) => [
      name,
      { content, before, text: comparableText(project, name, BUDGET) },
    ]),
  ]);
  const news =
    since?.diff || since?.names.length
      ? 'Only what is new since you last got a diff follows'
      : 'Nothing is new since you last got a diff';
  return {
    label,
    text: framed(`Attached: ${label}.`, [...listing(open, patch), ...others], patch.text),
    update: since && framed(`Attached: ${label}. ${news}.`, [...since.names, ...others], since.diff),
    isEvidence: patch.text !== '',
    sent: { files },
  };
}

/** A commit is compared with its first parent, and the end of a range with where it left the start. */
function endsOf(root: string, ref: string): { base: string | null; commit: string } {
  const [, from, to = ref] = ref.match(/^(.*?)\.{2,3}(.*)$/s) ?? [];
  const commit = resolveCommit(root, to || 'HEAD');
  if (commit && from === undefined) return { commit, base: resolveCommit(root, `${commit}^`) ?? null };
  const start = commit && resolveCommit(root, from || 'HEAD');
  const base = start && askGit(root, ['merge-base', start, commit]);
  if (commit && base) return { commit, base };
  throw new UserError(
    `--commit "${oneLine(ref, 80)}" is neither a commit nor a range A..B with a shared history. Correct it.`,
  );
}

/** One commit or a range, without the messages: being told that a change is sound hides its faults. */
export function commitMaterial(scan: Scan, ref: string, sent: Sent): Material {
  const { project } = scan;
  const root = requireRepository(project, '--commit');
  const { base, commit } = endsOf(root, ref);
  const comparison = { project, root, base };
  const all = committedChanges(comparison, commit).filter((change) => !isSparringFile(project, change.path));
  if (all.length === 0)
    throw new UserError(`--commit "${oneLine(ref, 80)}" changes no file. Name another commit or range.`);
  const isSecret = secrecyTest(scan);
  const open = all.filter((change) => !isSecret(change.path));
  const patch = committedPatchOf(comparison, inProject(open), BUDGET);
  const short = git(root, ['rev-parse', '--short', commit]).trim();
  const scope = ref.includes('..') ? `the commits ${oneLine(ref)}, up to ${short}` : `the commit ${short}`;
  const label = labelOf(scope, open.length, patch, all.length - open.length);
  const range = `${base}..${commit}`;
  const opening = `Attached: ${label}. Citations are checked against the working tree, which may differ.`;
  return {
    label,
    text: framed(opening, listing(open, patch), patch.text),
    update: sent.commits.includes(range) ? `Attached: ${label}, which you already have.` : undefined,
    isEvidence: patch.text !== '',
    sent: { commits: [range] },
  };
}
