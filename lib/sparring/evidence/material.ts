import { attempt, UserError } from '#base/errors';
import { isFile, MAX_FILE_BYTES, readText, statOf } from '#base/files';
import { isWithin, leavesFolder, realPath, relativeTo } from '#base/paths';
import { counted, excerpt, frame, lines, oneLine } from '#base/text';
import { blindSpotsOf, describeChange, listChanges, patchOf } from '#git/changes';
import { forkPoint, requireRepository, resolveCommit } from '#git/git';
import { isSparringFile } from '#safety/secrets/names';
import { requireNoSecret, type Scan, secrecyTest } from '#safety/secrets/scan';

/** About 50,000 tokens for the diff, and as much for all attachments together. */
const BUDGET = 200_000;

export interface Material {
  /** For the log. */
  label: string;
  /** For Codex. */
  text: string;
  /** Whether Codex gets content, and not only names. */
  isEvidence: boolean;
}

/** The uncommitted work, and with `ref` also what the branch has committed since it left that. */
export function diffMaterial(scan: Scan, ref: string | undefined): Material {
  const { project } = scan;
  const root = requireRepository(project, ref ? '--base' : '--diff');
  const comparison = { project, root, base: ref ? forkPoint(root, ref) : (resolveCommit(root, 'HEAD') ?? null) };
  const isSecret = secrecyTest(scan);
  const { flagged, inSubmodules } = blindSpotsOf(comparison);
  const { changes, installed, repositories } = listChanges(comparison, flagged);
  const all = changes.filter((change) => !isSparringFile(project, change.path));
  const elsewhere = [...inSubmodules, ...repositories].filter((file) => !isSecret(file));
  if (all.length + elsewhere.length === 0)
    throw new UserError('There is no change to attach. Leave --diff out, or name an earlier commit with --base.');
  const open = all.filter((change) => !isSecret(change.path));
  const patch = patchOf(
    comparison,
    open.filter((change) => !leavesFolder(change.path)),
    BUDGET,
  );
  const omitted = new Set(patch.omitted);
  const listed = open.map((change) => {
    const note = leavesFolder(change.path)
      ? ' (outside the project; not shown)'
      : omitted.has(change)
        ? ' (too big to attach; read it yourself)'
        : '';
    return describeChange(change) + note;
  });
  listed.push(
    ...elsewhere.map((file) => `${oneLine(file)} (in another repository; read it yourself)`),
    ...installed.map((folder) => `${oneLine(folder)}/ (installed packages; not shown)`),
  );
  const scope = ref ? `the changes since ${oneLine(ref)}` : 'the uncommitted changes';
  const secrets = all.length - open.length;
  const tally = [
    counted(open.length, 'file'),
    elsewhere.length && `${elsewhere.length} more in other repositories`,
    omitted.size && `${omitted.size} too big and only listed`,
    secrets && `${counted(secrets, 'secret')} left out`,
  ];
  const label = `${scope} (${tally.filter(Boolean).join(', ')})`;
  const names = excerpt(listed.join('\n'), BUDGET, 'Ask git for the other names.');
  return {
    label,
    text: lines(`Attached: ${label}.`, frame('changed-files', names), patch.text && frame('diff', patch.text)),
    isEvidence: patch.text !== '',
  };
}

export function attachments(files: string[], scan: Scan): Material[] {
  const { project } = scan;
  let room = BUDGET;
  return files.map((file) => {
    const real = realPath(file);
    const label = oneLine(isWithin(project, real) ? relativeTo(project, real) : real);
    // Reading names the cause.
    if (!isFile(file) || (statOf(file)?.size ?? 0) > MAX_FILE_BYTES) readText(file);
    requireNoSecret(file, scan);
    const content = attempt(() => readText(file));
    if (content === undefined || content.length > room) {
      const why = content === undefined ? 'not UTF-8 or UTF-16 text' : 'too big to attach';
      return {
        label: `${label} (${why}; only listed)`,
        text: `Read this file yourself, as it is ${why}: ${label}`,
        isEvidence: false,
      };
    }
    room -= content.length;
    return {
      label,
      text: `Attached: ${label}\n${frame('attachment', content.trimEnd())}`,
      isEvidence: content.trim() !== '',
    };
  });
}
