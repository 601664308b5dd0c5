import { UserError } from '#base/errors';
import { lines } from '#base/text';
import { hostTool } from '#cli/host';
import type { Report } from '#cli/output';
import { actionOf, nextLine } from '#handoff/moves/advice';
import { briefText } from '#handoff/moves/brief';
import { PHASES } from '#handoff/protocol/phases';
import type { FeatureState } from '#handoff/protocol/state';
import { lookAt } from '#handoff/store/folder';
import { commandLine, findLocation, type LocationOptions, lockFile, requireOwnFolder } from '#handoff/store/location';
import { isWorking } from '#process/lock-holder';

type Tool = 'claude' | 'codex';

async function guidance(state: FeatureState, caller: Tool | undefined): Promise<string> {
  const { phase, location, problems } = state;
  const actor = PHASES[phase].actor === 'none' ? 'claude' : PHASES[phase].actor;
  if (await isWorking(lockFile(location)))
    return `Another command is at work here (phase ${phase}). Edit nothing.\nNext: ${commandLine(location, 'wait')}`;
  if (problems.length > 0) return lines(`Phase: ${phase}, but no step can build on this:`, ...problems);
  if (caller && actor !== 'either' && actor !== caller) {
    return lines(
      `Not your turn: edit nothing, and tell the user to switch to ${actor === 'claude' ? 'Claude Code' : 'Codex'}. ${actionOf(state)}`,
      nextLine(state),
    );
  }
  try {
    return briefText(state);
  } catch (error) {
    if (error instanceof UserError) return `Phase: ${phase}, but this stands in the way: ${error.message}`;
    throw error;
  }
}

export async function next(options: LocationOptions & { as: Tool | undefined }): Promise<Report> {
  const state = await lookAt(findLocation(options));
  requireOwnFolder(state.location);
  const caller = options.as ?? hostTool();
  const text = await guidance(state, caller);
  return {
    text,
    data: {
      phase: state.phase,
      actor: PHASES[state.phase].actor,
      caller: caller ?? null,
      problems: state.problems,
      brief: text,
    },
  };
}
