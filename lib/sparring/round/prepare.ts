import type { Agent, Turn } from '#agents/agent';
import { codexAgent } from '#agents/agents';
import { requirePromptFits } from '#agents/turn';
import { UserError } from '#base/errors';
import { STDIN } from '#base/files';
import { pathsOf, realPath } from '#base/paths';
import { paragraphs, someOf } from '#base/text';
import { ownCommand } from '#cli/output';
import { findCodex } from '#process/codex-program';
import { buildAccess, UNPROVEN } from '#safety/access';
import { canHideFiles } from '#safety/sandbox';
import { hiddenFile, hiddenMatches, type Scan, scanSecrets } from '#safety/secret-scan';
import { isOutOfRounds } from '#sparring/debate/next';
import { afterClaude } from '#sparring/debate/points';
import { answered, type State, threadOf } from '#sparring/debate/state';
import { checkCitations, describeFault, isBad } from '#sparring/evidence/citations';
import { attachments, diffMaterial } from '#sparring/evidence/material';
import type { Discussion } from '#sparring/store/discussion';
import type { RoundRecord } from '#sparring/store/records';
import { newRecord } from '#sparring/store/records';
import { type Position, readPosition } from '#sparring/store/seal';
import type { AskOptions } from './options.ts';
import { type Message, promptFor } from './prompt.ts';
import { requireProject } from './recover.ts';

const SLOW_DENIALS = 200;

/** A round that is ready to run. Making one changes no file and spends nothing. */
export interface PreparedRound {
  agent: Agent;
  turn: Turn;
  scan: Scan;
  message: Message;
  position: Position | undefined;
  record: RoundRecord;
}

function applySettings(state: State, options: AskOptions): void {
  state.project = realPath(requireProject(options.project ?? state.project));
  state.model = options.model ?? state.model;
  state.effort = options.effort ?? state.effort;
  state.max_rounds = options.rounds ?? state.max_rounds;
  state.use_user_config ||= options.useUserConfig;
  if (options.replyLanguage && options.replyLanguage !== state.reply_language) {
    state.reply_language = options.replyLanguage;
    state.briefed &&= undefined;
  }
  if (isOutOfRounds(state)) {
    const raised = `--rounds ${answered(state).length + 1}`;
    throw new UserError(
      `The limit of ${state.max_rounds} rounds is used up. Close with "note", or add ${raised} if the user wants more.`,
    );
  }
}

/** What the user is told once: which files are hidden, and what is not enforced. */
function notices(state: State, scan: Scan, canHide: boolean, options: AskOptions): string[] {
  const named = new Set(state.hidden_named);
  const fresh = canHide ? pathsOf(hiddenMatches(scan)).filter((file) => !named.has(file)) : [];
  state.hidden_named = [...named, ...fresh];
  return [
    fresh.length > 0 && `Hidden from Codex: ${someOf(fresh)}.`,
    !canHide && state.round === 0 && UNPROVEN,
    options.useUserConfig && USER_TOOLS,
  ].filter((notice) => notice !== false);
}

const resendOptions = ({ messageFile, diff, base, attach = [], codexBin }: AskOptions) => [
  messageFile,
  ...(diff ? ['--diff'] : []),
  ...(base ? ['--base', base] : []),
  ...attach.flatMap((file) => ['--attach', file]),
  ...(codexBin ? ['--codex-bin', codexBin] : []),
];

export function prepareRound(discussion: Discussion, options: AskOptions, text: string): PreparedRound {
  const { state } = discussion;
  applySettings(state, options);
  const { project } = state;
  const position = options.positionFile ? readPosition(options.positionFile, state) : undefined;
  const canHide = canHideFiles(findCodex(options.codexBin, project));
  const scan = scanSecrets(project);
  const binary = options.codexBin ? ['--codex-bin', options.codexBin] : [];
  const allowCommand = ownCommand('allow', 'secrets', '--project', project, ...binary);

  // While the view is sealed, its file counts as one more secret: not readable, quoted or attached.
  const source = (position ?? state.sealed)?.source;
  const sealed = source && source !== STDIN ? [hiddenFile(project, source)] : [];
  const blindScan = { ...scan, matches: [...scan.matches, ...sealed] };
  const access = buildAccess({ scan: canHide ? blindScan : scan, isProven: canHide, allowCommand });
  const denied = access.hidden;
  const warnings = notices(state, scan, canHide, options);
  if (canHide && denied.length > SLOW_DENIALS && state.round === 0) {
    warnings.push(
      `Hiding ${denied.length} paths slows each of Codex's commands. A git-ignored folder is hidden as one.`,
    );
  }

  const material = [
    ...(options.diff || options.base ? [diffMaterial(blindScan, options.base)] : []),
    ...(options.attach ? attachments(options.attach, blindScan, denied) : []),
  ];
  const { citations } = checkCitations(paragraphs(state.undelivered, requirePromptFits(text)), blindScan);
  const faults = citations.filter(isBad).map(describeFault);
  if (faults.length > 0) warnings.push(`Claude's own citations that did not check out: ${someOf(faults)}.`);
  const message = { text, ...afterClaude(state.points, text), citations, material };
  const { model, effort, use_user_config: userTools } = state;
  const prompt = (isFresh: boolean) => promptFor(discussion, message, isFresh);
  const turn: Turn = { access, prompt, thread: threadOf(state), model, effort, userTools };
  const agent = codexAgent(project, options.codexBin);
  // Whatever would refuse the turn does so now, before anything is recorded.
  agent.invocation(turn);

  const attached = material.map((each) => each.label);
  const record = newRecord({
    message: text,
    resend: resendOptions(options),
    attached,
    ownCitations: citations,
    warnings,
  });
  return { agent, turn, scan, message, position, record };
}

export const USER_TOOLS =
  "Codex has the user's own tools (MCP servers, connectors, hooks). Its commands stay read-only, but no sandbox covers those tools.";
