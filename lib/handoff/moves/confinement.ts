import { existsSync } from 'node:fs';
import path from 'node:path';
import { variablePolicy } from '#agents/agents';
import { succeeds, UserError } from '#base/errors';
import { pathsOf, repositoryRoot } from '#base/paths';
import { someOf } from '#base/text';
import { hostSandboxAdvice } from '#cli/host';
import { isRoutine } from '#cli/routine';
import type { FeatureState } from '#handoff/protocol/state';
import { unsavedPaths } from '#handoff/store/checkpoints';
import { guarded } from '#handoff/store/guard';
import { commandLine } from '#handoff/store/location';
import { protectedPaths } from '#handoff/store/protected-paths';
import type { Session } from '#handoff/store/session';
import { isPrivate, specPath } from '#handoff/store/spec';
import { scanOf } from '#handoff/store/tree';
import { workOf } from '#handoff/store/work';
import type { Invocation } from '#process/programs';
import type { Job } from '#process/supervise';
import { type Access, type AccessRequest, buildAccess, canHide, type Sandbox } from '#safety/access';
import { findCodex } from '#safety/codex-program';
import { runConfined } from '#safety/confined';
import { consentsOf } from '#safety/consents';
import { projectFilters } from '#safety/filters';
import { findSandbox } from '#safety/probe';
import type { Match, Scan } from '#safety/secrets/scan';

/** More read-only paths than this would slow each of the builder's commands. */
const MAX_PROTECTED = 100;

/** What is too large to save must be read-only to the builder. Where it cannot be, the user has to agree to the risk. */
function unsavedToProtect(state: FeatureState, isProven: boolean): string[] {
  const { location } = state;
  const agreed = new Set(consentsOf(location.project).unsaved);
  const unsaved = unsavedPaths(state).filter((file) => !agreed.has(file));
  const exposed = unsaved.slice(isProven ? MAX_PROTECTED : 0);
  if (exposed.length === 0) return unsaved.map((file) => path.join(location.project, file));
  throw new UserError(
    `These are too large to save, and no sandbox keeps the builder from destroying them: ${someOf(exposed, 30)}. ` +
      `Ask the user to move them out of the project; or, only if they accept the risk, run: ${commandLine(location, 'allow', 'unsaved')}`,
  );
}

/** The secrets in the project now. The spec, and source code that the feature itself creates, are ordinary work. */
export function secretsOf(state: FeatureState): Scan {
  const scan = scanOf(state);
  const changes = state.feature.origin ? workOf(state).changes : [];
  const created = new Set(pathsOf(changes.filter((change) => change.kind === 'added')));
  const spec = specPath(state);
  const isOrdinary = ({ path: file, isSource, hidden }: Match) =>
    (file === spec && !isPrivate(scan, file)) ||
    (isSource && !hidden && (created.has(file) || file.startsWith('specs/')));
  return { ...scan, matches: scan.matches.filter((match) => !isOrdinary(match)) };
}

/** Our own git commands would run what a builder made of such a filter. */
function requireNoProjectFilter({ location }: FeatureState): void {
  const repository = repositoryRoot(location.project);
  const names = repository && !consentsOf(location.project).hooks ? projectFilters(repository) : [];
  if (names.length === 0) return;
  throw new UserError(
    `Git's filter ${someOf(names)} runs code from the project outside any sandbox, and Codex could change that code. ` +
      `Ask the user; only if they agree, run: ${commandLine(location, 'allow', 'hooks')}`,
  );
}

/** The builder, and the code that it writes, can change the project or a copy of it, apart from what judges them. */
export function writeAccess(
  state: FeatureState,
  sandbox: Sandbox,
  request: Partial<AccessRequest> & { seat: string },
): Access {
  const { project } = state.location;
  const { root = project, writable: more } = request;
  if (request.seat === 'builder') requireNoProjectFilter(state);
  const inGit = repositoryRoot(project)
    ? [
        path.join(project, '.git'),
        ...protectedPaths(state, request.seat !== 'hooks'),
        ...unsavedToProtect(state, canHide(sandbox)),
      ]
    : [state.location.folder];
  const except = [
    ...inGit.filter((file) => file !== path.join(project, '.git') || existsSync(file)),
    ...(more?.except ?? []),
  ];
  return buildAccess({
    ...request,
    scan: secretsOf(state),
    sandbox,
    writable: { folders: [root, ...(more?.folders ?? [])], except },
  });
}

const WORDS = { check: 'The check runs', hooks: "The repository's git hooks may run" };

/**
 * The sandbox for the check or the hooks, unless the user has lifted it. Where none is proven, a run or a pre-approved
 * command asks for that; a command that the user gave or approved runs the code as their own terminal would.
 */
export function sandboxFor(
  what: keyof typeof WORDS,
  { location }: FeatureState,
  driven?: Sandbox,
): Sandbox | undefined {
  const { check, hooks } = consentsOf(location.project);
  if (what === 'check' ? !check || check.unconfined : hooks) return undefined;
  // Inside a host's sandbox another cannot start, and that one confines the code.
  if (!driven && hostSandboxAdvice()) return undefined;
  const hasCodex = () => succeeds(() => findCodex(undefined, location.project));
  const sandbox = driven ?? (hasCodex() ? findSandbox(location.project) : undefined);
  if (sandbox && canHide(sandbox)) return sandbox;
  if (!driven && !isRoutine()) return undefined;
  const lift = what === 'check' ? [check?.command ?? '', '--unconfined'] : [];
  throw new UserError(
    `${WORDS[what]} code that Codex wrote, and Codex's sandbox is not proven to confine it here. Ask the user; only if they agree, run: ${commandLine(location, 'allow', what, ...lift)}`,
  );
}

/** Runs project code under the guard. What the sandbox kept from it becomes a warning. */
export async function runProjectCode(session: Session, command: Invocation, access: Access | undefined, job: Job) {
  const confinement = access && { access, policy: variablePolicy() };
  const run = () => runConfined(command, confinement, job);
  // A formatter in a hook that the user has let out of the sandbox may rewrite the spec.
  const { blocks, code, output, stopped } = await (access || !command.env.GIT_INDEX_FILE
    ? guarded(session.state, access, run)
    : run());
  session.warnings.push(...blocks);
  return { output, stopped, passed: code === 0 };
}
