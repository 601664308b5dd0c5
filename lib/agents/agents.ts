import type { Agent } from './agent.ts';
import { claudeCli } from './claude/cli.ts';
import { readClaudeSettings } from './claude/settings.ts';
import { codexCli } from './codex/cli.ts';
import { providerName, readCodexConfig, systemConfigs, variablePolicy, windowsSandbox } from './codex/config.ts';
import { agentOn } from './turn.ts';

// The only way to either vendor's folder. An agent looks for its CLI and its settings when it first needs them.

export const codexAgent = (project: string, codexBin?: string): Agent => agentOn(codexCli(project, codexBin));

export const claudeAgent = (project: string): Agent => agentOn(claudeCli(project));

/** What Codex will use where a turn does not say. */
export function codexDefaults() {
  const config = readCodexConfig();
  return {
    model: config.model,
    effort: config.model_reasoning_effort,
    windowsSandbox: windowsSandbox(),
    provider: providerName(config),
  };
}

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
  const { model, effort, provider } = codexDefaults();
  const managed = systemConfigs().findLast((config) => config.model_reasoning_effort)?.model_reasoning_effort;
  return { model, effort: effort ?? managed ?? JUDGING_EFFORT, provider };
}

/** The user's rules for the variables that Codex's commands get, which hold for a confined check too. */
export const codexVariablePolicy = () => variablePolicy();
