import { existsSync } from 'node:fs';
import path from 'node:path';
import { UserError } from '#base/errors';
import { readJson } from '#base/files';
import { isWithin, realPath } from '#base/paths';
import { ownCommand } from '#cli/shell';
import { type State, StateSchema } from '#sparring/debate/state';
import type { Layout } from './layout.ts';

export interface Discussion {
  files: Layout;
  state: State;
}

export function requireDiscussion(files: Layout): void {
  if (existsSync(files.state)) return;
  throw new UserError(
    `There is no discussion at ${files.log}: ${files.state} is missing. ` +
      `Begin one with "ask --topic", or list this project's with: ${ownCommand('status')}`,
  );
}

/** A log that lay inside its project, and has been moved or copied along with it, shows where the project is now. */
function presentProject({ project, log }: State, actualLog: string): string {
  if (!isWithin(project, log)) return project;
  const tail = path.sep + path.relative(project, log);
  const actual = realPath(actualLog);
  return actual.endsWith(tail) && actual !== realPath(log) ? actual.slice(0, -tail.length) : project;
}

export function readDiscussion(files: Layout): Discussion {
  requireDiscussion(files);
  const state = readJson(
    files.state,
    StateSchema,
    'Correct or restore it, or start a new discussion; the log is intact.',
  );
  const project = presentProject(state, files.log);
  return {
    files,
    state: { ...state, project: existsSync(project) ? realPath(project) : project, log: realPath(files.log) },
  };
}
