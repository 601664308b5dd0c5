import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Agent } from '#agents/agent';
import { claudeAgent, codexAgent } from '#agents/agents';
import { UserError } from '#base/errors';
import { pathsOf } from '#base/paths';
import { someOf } from '#base/text';
import type { FeatureState } from '#handoff/protocol/state';
import { unsavedPaths } from '#handoff/store/checkpoints';
import { protectedPaths } from '#handoff/store/guard';
import { commandLine } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { isPrivate, specPath } from '#handoff/store/spec';
import { workOf } from '#handoff/store/work';
import { findCodex } from '#process/codex-program';
import type { Program } from '#process/programs';
import { type Access, type AccessRequest, buildAccess, UNPROVEN } from '#safety/access';
import { consentsOf } from '#safety/consents';
import { canHideFiles } from '#safety/sandbox';
import { hiddenMatches, type Match, type Scan } from '#safety/secret-scan';
import type { RunOptions } from './options.ts';

/** What all the steps of a run share. A dry run has only this. */
export interface Setting {
  options: RunOptions;
  codex: Agent;
  claude: Agent;
  /** The Codex whose sandbox confines the builder and the check, and whether that was seen to work. */
  sandbox: { codex: Program; isProven: boolean };
  /** A folder in the system's temp folder, which lasts as long as the run. */
  temp: string;
  /** What there is to tell the user at the end. */
  warnings: Set<string>;
  /** The user's answer, until the builder has had it. */
  answer: string | undefined;
}

export interface Run extends Setting {
  session: Session;
  announced: number;
  hasSpent: boolean;
}

export function settingFor({ location }: FeatureState, options: RunOptions): Setting {
  const { project } = location;
  const codex = findCodex(options.codexBin, project);
  const isProven = canHideFiles(codex);
  const { check } = consentsOf(project);
  if (check && !check.unconfined && !isProven) {
    throw new UserError(
      "The check runs code that Codex wrote, and Codex's sandbox is not proven to confine it here. Ask the user; only if they agree, run: " +
        commandLine(location, 'allow', 'check', check.command, '--unconfined'),
    );
  }
  return {
    options,
    codex: codexAgent(project, options.codexBin),
    claude: claudeAgent(project),
    sandbox: { codex, isProven },
    temp: path.join(tmpdir(), `handoff-${randomUUID()}`),
    warnings: new Set(),
    answer: options.answer,
  };
}

/** More read-only paths than this would slow each of the builder's commands. */
const MAX_PROTECTED = 100;

/** What is too large to save must be read-only to the builder. Where it cannot be, the user has to agree to the risk. */
function unsavedToProtect(state: FeatureState, canHide: boolean): string[] {
  const { location } = state;
  const agreed = new Set(consentsOf(location.project).unsaved);
  const unsaved = unsavedPaths(state).filter((file) => !agreed.has(file));
  const exposed = unsaved.slice(canHide ? MAX_PROTECTED : 0);
  if (exposed.length === 0) return unsaved.map((file) => path.join(location.project, file));
  throw new UserError(
    `These are too large to save, and no sandbox keeps the builder from destroying them: ${someOf(exposed, 30)}. ` +
      `Ask the user to move them out of the project; or, only if they accept the risk, run: ${commandLine(location, 'allow', 'unsaved')}`,
  );
}

/** The secrets in the project now. The spec, and source code that the feature itself creates, are ordinary work. */
function secretsOf(state: FeatureState): Scan {
  const { scan, changes } = workOf(state);
  // Before the plan, nothing is the build's own yet.
  const created = new Set(
    state.feature.origin ? changes.flatMap((change) => (change.kind === 'added' ? change.path : [])) : [],
  );
  const spec = specPath(state);
  const isOrdinary = ({ path: file, isSource, hidden }: Match) =>
    (file === spec && !isPrivate(scan, file)) ||
    (isSource && !hidden && (created.has(file) || file.startsWith('specs/')));
  return { ...scan, matches: scan.matches.filter((match) => !isOrdinary(match)) };
}

export function readAccess(
  { options, sandbox: { isProven }, warnings }: Setting,
  state: FeatureState,
  more: Partial<AccessRequest> = {},
): Access {
  const scan = secretsOf(state);
  const allowCommand = commandLine(
    state.location,
    'allow',
    'secrets',
    ...(options.codexBin ? ['--codex-bin', options.codexBin] : []),
  );
  const access = buildAccess({ scan, isProven, allowCommand, ...more });
  const hidden = pathsOf(hiddenMatches(scan));
  if (!isProven) warnings.add(UNPROVEN);
  else if (hidden.length > 0) warnings.add(`Hidden from the agents: ${someOf(hidden)}.`);
  return access;
}

/** The builder, and the code that it writes, can change the project or a copy of it, apart from what judges them. */
export function writeAccess(
  setting: Setting,
  state: FeatureState,
  root = state.location.project,
  more: Partial<AccessRequest> = {},
): Access {
  const except = [...protectedPaths(state), ...unsavedToProtect(state, setting.sandbox.isProven)];
  return readAccess(setting, state, { root, writable: { folder: root, except }, ...more });
}

/** Package managers keep their caches in the home folder, which the sandbox makes read-only. */
export const cacheVariables = ({ temp }: Setting) =>
  Object.fromEntries(
    ['npm_config_cache', 'YARN_CACHE_FOLDER', 'PIP_CACHE_DIR', 'UV_CACHE_DIR', 'GOCACHE'].map((name) => [
      name,
      path.join(temp, name),
    ]),
  );
