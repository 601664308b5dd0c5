import { readdirSync } from 'node:fs';
import path from 'node:path';
import { digest } from '#base/digest';
import { attempt, UserError } from '#base/errors';
import { isFile, readText } from '#base/files';
import { projectPath, withSlashes } from '#base/paths';
import { oneLine } from '#base/text';
import { askGit } from '#git/git';
import { type FeatureState, signalAt } from '#handoff/protocol/state';
import { type Scan, secrecyTest } from '#safety/secrets/scan';

export const isDocumentName = (file: string) => /\.(md|mdx|markdown|txt|rst|adoc)$/i.test(file);

/** Whether a project-relative file must stay out of a brief: a secret, or anything but a document that git ignores. */
export function isPrivate(scan: Scan, file: string): boolean {
  // A spec takes its name from its feature, which may well be "secrets".
  const isSpec = file.startsWith('specs/') && isDocumentName(file);
  if (isSpec) return scan.matches.some((match) => match.path !== file && match.real === path.join(scan.project, file));
  if (secrecyTest(scan)(file) || /(^|\/)\.git\//i.test(file)) return true;
  return !isDocumentName(file) && askGit(scan.project, ['check-ignore', '--', `./${file}`]) !== undefined;
}

/** The text of a document that goes into a brief. A plan must not be a way to print a secret. */
export function readDocument(scan: Scan, written: string): string {
  const { project } = scan;
  const relative = projectPath(project, written);
  const refuse = (why: string) =>
    new UserError(`${oneLine(written, 200)} ${why}. A spec is a Markdown file under specs/.`);
  if (relative === undefined) throw refuse('is outside the project');
  if (!isFile(path.join(project, relative))) throw refuse('does not exist');
  if (isPrivate(scan, relative)) throw refuse('is a store of keys, or a private file that git ignores');
  return readText(path.join(project, relative)).trim();
}

export const specPath = ({ location, plan }: FeatureState) =>
  plan?.spec_file ? projectPath(location.project, plan.spec_file) : undefined;

/** A change of white space alone is no edit. */
export const digestOfSpec = (project: string, spec: string | undefined) =>
  spec && attempt(() => digest(oneLine(readText(path.join(project, spec)))));

export function isSpecEdited(state: FeatureState): boolean {
  const planned = state.feature.planned_spec;
  // A plan that was edited by hand may have its tasks revised already.
  if (!planned || !signalAt(state, 'plan-ready')?.marked) return false;
  return (digestOfSpec(state.location.project, specPath(state)) ?? planned) !== planned;
}

export function specFiles(project: string): string[] {
  const names = attempt(() => readdirSync(path.join(project, 'specs'), { recursive: true, encoding: 'utf8' })) ?? [];
  return names.map((name) => `specs/${withSlashes(name)}`).filter((file) => isFile(path.join(project, file)));
}

/** The files that the plan names one by one. */
export function namedFiles(state: FeatureState): Set<string> {
  const files = new Set((state.plan?.tasks ?? []).flatMap((task) => task.files));
  const paths = [...files].map((file) => projectPath(state.location.project, file));
  return new Set([specPath(state), ...paths].filter((file) => file !== undefined));
}
