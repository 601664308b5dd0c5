import type { Agent } from './agent.ts';
import { claudeCli } from './claude/cli.ts';
import { readClaudeSettings } from './claude/settings.ts';
import { codexCli } from './codex/cli.ts';
import { providerName, readCodexConfig, systemConfigs } from './codex/config.ts';
import { agentOn } from './turn.ts';

// The only way to either vendor's folder. An agent looks for its CLI and its settings when it first needs them.

export const codexAgent = (project: string, codexBin?: string): Agent => agentOn(codexCli(project, codexBin));

export const claudeAgent = (project: string): Agent => agentOn(claudeCli(project));

/** Codex's own default is `low`, which is too little for judging someone's work. */
const JUDGING_EFFORT = 'high';

/** What a debate or a review uses where the call does not say. */
export function judgingDefaults(agent: 'codex' | 'claude', project: string) {
  if (agent === 'claude') {
    const { effortLevel } = readClaudeSettings(project).choices;
    return {
      model: undefined,
      effort: typeof effortLevel === 'string' ? effortLevel : JUDGING_EFFORT,
      provider: undefined,
    };
  }
  const config = readCodexConfig();
  const managed = systemConfigs().findLast((layer) => layer.model_reasoning_effort)?.model_reasoning_effort;
  return {
    model: config.model,
    effort: config.model_reasoning_effort ?? managed ?? JUDGING_EFFORT,
    provider: providerName(config),
  };
}

// These settings of Codex's hold for its sandbox too, where no model is involved.
export { variablePolicy, windowsSandbox } from './codex/config.ts';
