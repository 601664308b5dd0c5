import path from 'node:path';
import { UserError } from '../../base/errors.ts';
import { GLOB_CHARACTER } from '../../base/paths.ts';
import { someOf } from '../../base/text.ts';
import { type Access, type AccessRequest, buildAccess } from '../../safety/access.ts';
import { consentsOf } from '../../safety/consents.ts';
import { UNPROVEN } from '../../safety/secret-gate.ts';
import { hiddenMatches, type Match, type Scan } from '../../safety/secret-scan.ts';
import type { FeatureState } from '../protocol/state.ts';
import { unsavedPaths } from '../store/checkpoints.ts';
import { commandLine } from '../store/location.ts';
import { protectedPaths } from '../store/protected-paths.ts';
import { isPrivate, specPath } from '../store/spec.ts';
import { workOf } from '../store/work.ts';
import type { Setting } from './context.ts';

/** More read-only paths than this would slow each of the builder's commands. */
const MAX_PROTECTED = 100;

/** What is too large to save must be read-only to the builder. Where it cannot be, the user has to agree to the risk. */
function unsavedToProtect(state: FeatureState, canHide: boolean): string[] {
  const { location } = state;
  const agreed = new Set(consentsOf(location.project).unsaved);
  const unsaved = unsavedPaths(state).filter((file) => !agreed.has(file));
  const exposed = unsaved.filter((file, index) => !canHide || index >= MAX_PROTECTED || GLOB_CHARACTER.test(file));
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
  const hidden = hiddenMatches(scan).map((match) => match.path);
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
