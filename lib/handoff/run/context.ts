import type { Agent } from '#agents/agent';
import { claudeAgent, codexAgent } from '#agents/agents';
import { pathsOf } from '#base/paths';
import { lines, someOf } from '#base/text';
import { checkCommand } from '#handoff/moves/check';
import { secretsOf, writeAccess } from '#handoff/moves/confinement';
import type { FeatureState } from '#handoff/protocol/state';
import { commandLine } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { type Access, type AccessRequest, buildAccess, canHide, describeAccess, type Sandbox } from '#safety/access';
import { findSandbox } from '#safety/probe';
import { UNPROVEN } from '#safety/secrets/gate';
import { hiddenMatches } from '#safety/secrets/scan';
import type { RunOptions } from './options.ts';

/** What all the steps of a run share. A dry run has only this. */
export interface Setting {
  options: RunOptions;
  codex: Agent;
  claude: Agent;
  /** What confines the builder, the check and the hooks. */
  sandbox: Sandbox;
  /** What there is to tell the user at the end. */
  warnings: Set<string>;
}

export interface Run extends Setting {
  session: Session;
  announced: number;
  hasSpent: boolean;
}

export function settingFor(state: FeatureState, options: RunOptions): Setting {
  const { project } = state.location;
  const sandbox = findSandbox(project, options.codexBin);
  return {
    options,
    codex: codexAgent(project, options.codexBin),
    claude: claudeAgent(project),
    sandbox,
    warnings: new Set(),
  };
}

/** Says what is hidden, and gives the command that confirms the rest. */
function gate({ options, sandbox, warnings }: Setting, state: FeatureState): string {
  const hidden = pathsOf(hiddenMatches(secretsOf(state)));
  if (!canHide(sandbox)) warnings.add(UNPROVEN);
  else if (hidden.length > 0) warnings.add(`Hidden from the agents: ${someOf(hidden)}.`);
  return commandLine(
    state.location,
    'allow',
    'secrets',
    ...(options.codexBin ? ['--codex-bin', options.codexBin] : []),
  );
}

/** For a seat that builds nothing. */
export const readAccess = (setting: Setting, state: FeatureState, request: Partial<AccessRequest> = {}): Access =>
  buildAccess({ scan: secretsOf(state), seat: 'reader', allowCommand: gate(setting, state), ...request });

export const builderAccess = (setting: Setting, state: FeatureState): Access =>
  writeAccess(state, setting.sandbox, { seat: 'builder', allowCommand: gate(setting, state) });

export function builderLimits(state: FeatureState, access: Access): string {
  const check = checkCommand(state);
  return lines(
    describeAccess(access),
    check
      ? `- Before each review, this check must pass: ${check}`
      : '- No check is set: only the tests that you run are run.',
  );
}
