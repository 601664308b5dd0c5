import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { changeConsents, listConsents, secretsToConfirm } from '../shared/allow.ts';
import { UserError } from '../shared/errors.ts';
import { readText } from '../shared/files.ts';
import type { Report } from '../shared/output.ts';
import { lines, paragraphs } from '../shared/text.ts';
import { makeIgnoredFolder, writeWhole } from '../shared/write.ts';
import { readBoard } from './board.ts';
import { checkCommand, describeCheck, runCheck } from './check.ts';
import { unsavedPaths } from './checkpoints.ts';
import { withDesk } from './desk.ts';
import { withLapse } from './lapse.ts';
import { findPlace, type PlaceOptions, requireOwnFolder, scratchFile, step } from './place.ts';
import { saveFeature } from './save.ts';
import { nextLine } from './turns.ts';

/** Adds the skill's own CLAUDE.md to the project's, once, in the line ends that the project's has. */
function addArchitectRules(file: string): boolean {
  const rules = readText(fileURLToPath(new URL('../CLAUDE.md', import.meta.url))).trim();
  const existing = existsSync(file) ? readText(file).trimEnd() : '';
  if (existing.includes(rules.split('\n')[0] ?? '')) return false;
  const text = `${paragraphs(existing, rules)}\n`;
  writeWhole(file, existing && readFileSync(file).includes('\r') ? text.replaceAll('\n', '\r\n') : text);
  return true;
}

export function init(options: PlaceOptions & { claudeMd: boolean }): Report {
  const place = findPlace(options, true);
  requireOwnFolder(place);
  const addedRules = options.claudeMd && addArchitectRules(path.join(place.project, 'CLAUDE.md'));
  mkdirSync(path.join(place.project, 'specs'), { recursive: true });
  makeIgnoredFolder(place.folder);
  const board = withLapse(readBoard(place));
  const text = lines(
    `Ready in ${place.project}: specs/ is for specs, and git ignores handoff/.`,
    addedRules && "The architect's rules are added to CLAUDE.md.",
    !checkCommand(board) && `No check is set. The user can name one: ${step(place, 'allow', 'check', 'npm test')}`,
    nextLine(board),
  );
  return { text, data: { project: place.project, phase: board.phase, added_rules: addedRules } };
}

interface AllowOptions extends PlaceOptions {
  what: 'check' | 'network' | 'secrets' | 'unsaved' | undefined;
  command: string[] | undefined;
  unconfined: boolean;
  revoke: boolean;
  codexBin: string | undefined;
}

export function allow(options: AllowOptions) {
  const { what, unconfined, revoke } = options;
  const { project } = findPlace(options);
  const command = options.command?.join(' ');
  if (what !== 'check' && (command || unconfined))
    throw new UserError('Only "allow check" takes a command or --unconfined.');
  if (!what) return listConsents(project, revoke);
  if (revoke) return changeConsents(project, { [what]: undefined });
  if (what === 'network') return changeConsents(project, { network: true });
  if (what === 'secrets') return changeConsents(project, { secrets: secretsToConfirm(project, options.codexBin) });
  if (what === 'unsaved') return changeConsents(project, { unsaved: unsavedPaths(readBoard(findPlace(options))) });
  if (!command) throw new UserError('Name the command, in quotes: allow check "npm test".');
  return changeConsents(project, { check: { command, unconfined } });
}

export const check = (options: PlaceOptions & { checkTimeout: number }): Promise<Report> =>
  withDesk(findPlace(options), async (desk) => {
    const { board } = desk;
    const command = checkCommand(board);
    if (!command)
      throw new UserError(
        `No check is set. Ask the user which command it is; they allow it with: ${step(board.place, 'allow', 'check', 'COMMAND')}`,
      );
    const result = await runCheck(desk, command, options.checkTimeout);
    // A broken record is the user's to restore, so it is not written over.
    if (board.problems.length === 0) saveFeature(desk);
    const failure = result.passed
      ? undefined
      : `The check failed. Its whole output is in ${scratchFile(board.place, 'check.txt')}`;
    return { text: describeCheck(result), data: { command, passed: result.passed, output: result.output }, failure };
  });
