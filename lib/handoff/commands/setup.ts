import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { UserError } from '../../base/errors.ts';
import { readText } from '../../base/files.ts';
import { lines, paragraphs } from '../../base/text.ts';
import { makeIgnoredFolder, writeWhole } from '../../base/write.ts';
import type { Report } from '../../cli/output.ts';
import { changeConsents, listConsents, secretsToConfirm } from '../../setup/allow.ts';
import { nextLine } from '../moves/advice.ts';
import { checkCommand, describeCheck, runCheck } from '../moves/check.ts';
import { readBoard } from '../protocol/state.ts';
import { unsavedPaths } from '../store/checkpoints.ts';
import { withLapse } from '../store/load.ts';
import { findPlace, type PlaceOptions, requireOwnFolder, scratchFile, step } from '../store/location.ts';
import { saveFeature } from '../store/session.ts';
import { withDesk } from './transition.ts';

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
