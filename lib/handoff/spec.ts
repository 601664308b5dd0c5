import { readdirSync } from 'node:fs';
import path from 'node:path';
import { attempt, UserError } from '../shared/errors.ts';
import { isFile, readText } from '../shared/files.ts';
import { projectPath, withSlashes } from '../shared/paths.ts';
import { isKeyStorePath } from '../shared/secret-names.ts';
import { oneLine } from '../shared/text.ts';
import type { Board } from './board.ts';

/** The text of a document that goes into a brief. A plan must not be a way to print a secret. */
export function readDocument(project: string, written: string): string {
  const relative = projectPath(project, written);
  const refuse = (why: string) =>
    new UserError(`${oneLine(written, 200)} ${why}. A spec is a Markdown file under specs/.`);
  if (relative === undefined) throw refuse('is outside the project');
  if (isKeyStorePath(relative) && !/^specs\/.*\.txt$/.test(relative)) throw refuse('is named like a store of keys');
  if (!isFile(path.join(project, relative))) throw refuse('does not exist');
  return readText(path.join(project, relative)).trim();
}

export const specPath = ({ place, plan }: Board) =>
  plan?.spec_file ? projectPath(place.project, plan.spec_file) : undefined;

export function specFiles(project: string): string[] {
  const names = attempt(() => readdirSync(path.join(project, 'specs'), { recursive: true, encoding: 'utf8' })) ?? [];
  return names.map((name) => `specs/${withSlashes(name)}`).filter((file) => isFile(path.join(project, file)));
}
