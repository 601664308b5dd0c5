import path from 'node:path';
import { findClaude } from '../../agents/claude/invocation.ts';
import { readClaudeSettings } from '../../agents/claude/settings.ts';
import { type CodexConfig, readCodexConfig } from '../../agents/codex/config.ts';
import { UserError } from '../../base/errors.ts';
import { GLOB_CHARACTER } from '../../base/paths.ts';
import { someOf } from '../../base/text.ts';
import { findCodex } from '../../process/codex-program.ts';
import type { Program } from '../../process/programs.ts';
import { consentsOf } from '../../safety/consents.ts';
import { canHideFiles } from '../../safety/sandbox.ts';
import { requireConsent, UNPROVEN } from '../../safety/secret-gate.ts';
import { deniable, homeSecrets } from '../../safety/secret-home.ts';
import { hiddenMatches, type Match, pathsToDeny } from '../../safety/secret-scan.ts';
import { type Board, needsPlan } from '../protocol/state.ts';
import { unsavedPaths } from '../store/checkpoints.ts';
import { step } from '../store/location.ts';
import type { Desk } from '../store/session.ts';
import { isPrivate, specPath } from '../store/spec.ts';
import { workOf } from '../store/work.ts';
import type { RunOptions } from './options.ts';

/** One run: the desk, Codex, and what there is to tell the user at the end. */
export interface Crew {
  desk: Desk;
  options: RunOptions;
  codex: Program;
  config: CodexConfig;
  canHide: boolean;
  /** A folder in the system's temp folder, which lasts as long as the run. */
  temp: string;
  warnings: Set<string>;
  announced: number;
  hasSpent: boolean;
}

export const headlessClaude = (project: string) => ({
  claude: findClaude(project),
  settings: readClaudeSettings(project),
});

function needsClaude(board: Board, { as, until }: RunOptions): boolean {
  const { phase } = board;
  const stopsBeforeReview =
    until === 'plan-ready' || until === 'build-done' || (until === 'polish-done' && phase === 'review-fixes');
  const isPastReview = phase === 'review-passed' || phase === 'done';
  return !as && (needsPlan(board) || !(stopsBeforeReview || isPastReview));
}

/** Finds everything that the run will need, so that what is missing is reported before anything is spent. */
export function assemble(desk: Desk, options: RunOptions, temp: string): Crew {
  const { project } = desk.board.place;
  const codex = findCodex(options.codexBin, project);
  if (needsClaude(desk.board, options)) headlessClaude(project);
  const canHide = canHideFiles(codex);
  const { check } = consentsOf(project);
  if (check && !check.unconfined && !canHide) {
    throw new UserError(
      "The check runs code that Codex wrote, and Codex's sandbox is not proven to confine it here. Ask the user; only if they agree, run: " +
        step(desk.board.place, 'allow', 'check', check.command, '--unconfined'),
    );
  }
  return {
    desk,
    options,
    codex,
    config: readCodexConfig(),
    canHide,
    temp,
    warnings: new Set(),
    announced: 0,
    hasSpent: false,
  };
}

/** Looks for secrets afresh, stops for any that needs the user's word, and returns the real paths to keep from an agent. */
export function secretsToDeny({ desk: { board }, canHide, options, warnings }: Crew): string[] {
  const { place } = board;
  const { scan, changes } = workOf(board, '"run"');
  // Before the plan, nothing is the build's own yet.
  const created = new Set(
    board.feature.origin ? changes.filter((change) => change.kind === 'added').map((change) => change.path) : [],
  );
  const spec = specPath(board);
  const isOrdinary = ({ path, isSource, hidden }: Match) =>
    (path === spec && !isPrivate(scan, path)) ||
    (isSource && !hidden && (created.has(path) || path.startsWith('specs/')));
  const secrets = { ...scan, matches: scan.matches.filter((match) => !isOrdinary(match)) };
  requireConsent(
    secrets,
    canHide,
    step(place, 'allow', 'secrets', ...(options.codexBin ? ['--codex-bin', options.codexBin] : [])),
  );
  const hidden = hiddenMatches(secrets).map((match) => match.path);
  if (!canHide) warnings.add(UNPROVEN);
  else if (hidden.length > 0 && !options.dryRun) warnings.add(`Hidden from the agents: ${someOf(hidden)}.`);
  return deniable([...pathsToDeny(secrets), ...homeSecrets()], place.project);
}

/** More read-only paths than this would slow each of the builder's commands. */
const MAX_PROTECTED = 100;

/** What is too large to save must be read-only to the builder. Where it cannot be, the user has to agree to the risk. */
export function unsavedToProtect({ desk: { board }, canHide }: Crew): string[] {
  const { place } = board;
  const agreed = new Set(consentsOf(place.project).unsaved);
  const unsaved = unsavedPaths(board).filter((file) => !agreed.has(file));
  const exposed = unsaved.filter((file, index) => !canHide || index >= MAX_PROTECTED || GLOB_CHARACTER.test(file));
  if (exposed.length === 0) return unsaved.map((file) => path.join(place.project, file));
  throw new UserError(
    `These are too large to save, and no sandbox keeps the builder from destroying them: ${someOf(exposed, 30)}. ` +
      `Ask the user to move them out of the project; or, only if they accept the risk, run: ${step(place, 'allow', 'unsaved')}`,
  );
}
