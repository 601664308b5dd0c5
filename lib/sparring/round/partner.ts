import { claudeAgent, codexAgent } from '#agents/agents';
import { hostTool } from '#cli/host';
import { isTerminal } from '#cli/output';
import { findSandbox } from '#safety/probe';
import type { State } from '#sparring/debate/state';

/** Who is calling, if that can be told. Outside a host, a terminal or a typed message means a person. */
export const presentLead = (isTyped: boolean): State['lead'] | undefined =>
  hostTool() ?? (isTyped || isTerminal(2) ? 'user' : undefined);

export const partnerOf = ({ partner, project }: State, codexBin?: string) =>
  partner === 'claude' ? claudeAgent(project) : codexAgent(project, codexBin);

/** Claude runs no commands, and so needs none. */
export const sandboxOf = ({ partner, project }: State, codexBin: string | undefined) =>
  partner === 'codex' ? findSandbox(project, codexBin) : undefined;
