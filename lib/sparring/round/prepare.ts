import type { Agent, Turn } from '#agents/agent';
import { judgingDefaults } from '#agents/agents';
import { requirePromptFits } from '#agents/turn';
import { UserError } from '#base/errors';
import { STDIN } from '#base/files';
import { isWithin, pathsOf, realPath } from '#base/paths';
import { paragraphs, someOf } from '#base/text';
import { isRoutine, notRoutine, pathObjection } from '#cli/routine';
import { ownCommand } from '#cli/shell';
import { buildAccess, canHide } from '#safety/access';
import { UNPROVEN } from '#safety/secrets/gate';
import { hiddenFile, hiddenMatches, requireNoSecret, type Scan, scanSecrets } from '#safety/secrets/scan';
import { isOutOfRounds } from '#sparring/debate/next';
import { afterLead } from '#sparring/debate/points';
import { namesOf } from '#sparring/debate/speakers';
import { answered, nextRound, type State, threadOf } from '#sparring/debate/state';
import { attachments } from '#sparring/evidence/attachments';
import { checkCitations, describeFault, isBad } from '#sparring/evidence/citations';
import { commitMaterial, diffMaterial } from '#sparring/evidence/diffs';
import { mergeSent } from '#sparring/evidence/material';
import type { Discussion } from '#sparring/store/discussion';
import type { RoundRecord } from '#sparring/store/records';
import { newRecord } from '#sparring/store/records';
import type { Position } from '#sparring/store/seal';
import { readSent } from '#sparring/store/sent';
import { positionIn } from './input.ts';
import type { AskOptions } from './options.ts';
import { partnerOf, presentLead, sandboxOf } from './partner.ts';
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
  if (options.partner && options.partner !== state.partner) {
    throw new UserError(
      `The partner of this discussion is ${namesOf(state).partner}. Leave --partner out, or start another discussion.`,
    );
  }
  const lead = presentLead(options.message !== undefined) ?? state.lead;
  // The rules name the lead and the language.
  if (lead !== state.lead) state.briefed &&= undefined;
  state.lead = lead;
  state.model = options.model ?? state.model;
  state.effort = options.effort ?? state.effort ?? judgingDefaults(state.partner, state.project).effort;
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
function notices(state: State, scan: Scan, isProven: boolean, options: AskOptions): string[] {
  const named = new Set(state.hidden_named);
  const fresh = isProven ? pathsOf(hiddenMatches(scan)).filter((file) => !named.has(file)) : [];
  state.hidden_named = [...named, ...fresh];
  return [
    fresh.length > 0 && `Hidden from ${namesOf(state).partner}: ${someOf(fresh)}.`,
    !isProven && state.round === 0 && UNPROVEN,
    options.useUserConfig && USER_TOOLS,
  ].filter((notice) => notice !== false);
}

const resendOptions = ({ diff, base, commit, attach = [], codexBin }: AskOptions) => [
  ...(diff ? ['--diff'] : []),
  ...(base ? ['--base', base] : []),
  ...(commit ? ['--commit', commit] : []),
  ...attach.flatMap((file) => ['--attach', file]),
  ...(codexBin ? ['--codex-bin', codexBin] : []),
];

export function prepareRound(discussion: Discussion, options: AskOptions, text: string): PreparedRound {
  const { state } = discussion;
  applySettings(state, options);
  const { project } = state;
  // The state lies where the host may write without asking, so it is held to the same as the options.
  const objection = state.use_user_config
    ? "this discussion gives Codex the user's own tools"
    : isRoutine() && (pathObjection(project) ?? pathObjection(state.log));
  if (isRoutine() && objection) throw notRoutine(objection);
  const position = positionIn(options, state);
  const sandbox = sandboxOf(state, options.codexBin);
  const isProven = canHide(sandbox);
  const scan = scanSecrets(project);
  for (const file of [options.messageFile, options.positionFile]) requireNoSecret(file, scan);
  const binary = options.codexBin ? ['--codex-bin', options.codexBin] : [];
  const allowCommand = ownCommand('allow', 'secrets', '--project', project, ...binary);

  // While the view is sealed, its file counts as one more secret: not readable, quoted or attached.
  const source = (position ?? state.sealed)?.source;
  const sealed = source && source !== STDIN ? [hiddenFile(project, source)] : [];
  const blindScan = { ...scan, matches: [...scan.matches, ...sealed] };
  const access = buildAccess({
    scan: isProven ? blindScan : scan,
    seat: state.log,
    sandbox,
    allowCommand,
    readable: options.attach?.map(realPath) ?? [],
  });
  const denied = access.hidden;
  const warnings = notices(state, scan, isProven, options);
  if (sandbox && isProven && denied.length > SLOW_DENIALS && state.round === 0) {
    warnings.push(
      `Hiding ${denied.length} paths slows each of Codex's commands. A git-ignored folder is hidden as one.`,
    );
  }

  const sent = readSent(state.sent);
  const material = [
    ...(options.diff || options.base ? [diffMaterial(blindScan, options.base, sent)] : []),
    ...(options.commit ? [commitMaterial(blindScan, options.commit, sent)] : []),
    ...(options.attach ? attachments(options.attach, blindScan, sent) : []),
  ];
  const { documents } = mergeSent([sent, ...material.map((each) => each.sent)]);
  const outside = [...new Set([...Object.keys(documents), ...(options.attach ?? []).map(realPath)])].filter(
    (file) => !isWithin(project, file),
  );
  const unreachable = sandbox ? [] : outside.filter((file) => !(file in documents));
  if (unreachable.length > 0) {
    throw new UserError(
      `${someOf(unreachable)} cannot be attached as text, and Claude reads nothing outside the project. Copy it there.`,
    );
  }
  const { citations } = checkCitations(paragraphs(state.undelivered, requirePromptFits(text)), blindScan, documents);
  const faults = citations.filter(isBad).map(describeFault);
  if (faults.length > 0)
    warnings.push(`${namesOf(state).lead}'s own citations that did not check out: ${someOf(faults)}.`);
  const message = { text, ...afterLead(state.points, text), citations, material };
  const { model, effort, use_user_config: userTools } = state;
  const prompt = (isFresh: boolean) => promptFor(discussion, message, access, isFresh);
  const turn: Turn = { access, prompt, thread: threadOf(state), model, effort, userTools };
  const agent = partnerOf(state, options.codexBin);
  // Whatever would refuse the turn does so now, before anything is recorded.
  agent.invocation(turn);

  const attached = material.map((each) => each.label);
  const record = newRecord({
    lead: state.lead,
    message: text,
    isInline: options.message !== undefined,
    resend: [options.messageFile ?? discussion.files.message(nextRound(state)), ...resendOptions(options)],
    attached,
    outside,
    ownCitations: citations,
    warnings,
  });
  return { agent, turn, scan, message, position, record };
}

export const USER_TOOLS =
  "Codex has the user's own tools (MCP servers, connectors, hooks). Its commands stay read-only, but no sandbox covers those tools.";
