import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Agent } from '../../agents/agent.ts';
import { claudeAgent, codexAgent } from '../../agents/agents.ts';
import { UserError } from '../../base/errors.ts';
import { findCodex } from '../../process/codex-program.ts';
import type { Program } from '../../process/programs.ts';
import { consentsOf } from '../../safety/consents.ts';
import { canHideFiles } from '../../safety/sandbox.ts';
import type { FeatureState } from '../protocol/state.ts';
import { commandLine } from '../store/location.ts';
import type { Session } from '../store/session.ts';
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
