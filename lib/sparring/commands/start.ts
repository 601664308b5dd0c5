import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { judgingDefaults } from '#agents/agents';
import { attempt, UserError } from '#base/errors';
import { readRecord } from '#base/files';
import { realPath, storePath } from '#base/paths';
import { lines } from '#base/text';
import { makeIgnoredFolder, writeWhole } from '#base/write';
import type { Report } from '#cli/output';
import { namesOf } from '#sparring/debate/speakers';
import { StateSchema, withDefaults } from '#sparring/debate/state';
import type { Settings } from '#sparring/round/options';
import { defaultPartner } from '#sparring/round/options';
import { presentLead } from '#sparring/round/partner';
import { USER_TOOLS } from '#sparring/round/prepare';
import { requireProject, withLogLock } from '#sparring/round/recover';
import type { Discussion } from '#sparring/store/discussion';
import { askCommand, draftPath, freeLogPath, type Layout, layoutOf, logIndexFile } from '#sparring/store/layout';
import { headerSection } from '#sparring/store/log-sections';
import { saveState } from '#sparring/store/save';

export const projectOf = ({ project }: { project: string | undefined }) =>
  realPath(requireProject(project ?? process.cwd()));

function requireUnused(files: Layout): void {
  // A state without a log or a round is what a killed `start` leaves.
  const earlier = readRecord(files.state, StateSchema);
  const isLeftover = earlier?.round === 0 && !earlier.pending;
  const taken = existsSync(files.log) ? files.log : existsSync(files.state) && !isLeftover && files.state;
  if (taken)
    throw new UserError(`${taken} already exists. Choose another --log, or go on with that discussion through "ask".`);
}

/** A new discussion, in memory only. */
export function draftDiscussion(
  topic: string,
  log: string | undefined,
  settings: Settings,
  isTyped = false,
): Discussion {
  const project = projectOf(settings);
  const files = layoutOf(log ?? freeLogPath(project, topic));
  if (!/\.md$/.test(files.log)) throw new UserError(`${files.log} must end in .md. Correct --log.`);
  requireUnused(files);
  const partner = settings.partner ?? defaultPartner();
  if (partner === 'claude' && settings.useUserConfig)
    throw new UserError('--use-user-config is only for Codex as the partner. Leave it out.');
  const config = judgingDefaults(partner, project);
  const state = withDefaults({
    version: 1,
    topic,
    project,
    log: realPath(files.log),
    partner,
    // A script that hands Codex a file, with no terminal and no sign of a host, is taken for Claude.
    lead: presentLead(isTyped) ?? (partner === 'codex' ? 'claude' : 'user'),
    model: settings.model ?? config.model,
    effort: settings.effort ?? config.effort,
    reply_language: settings.replyLanguage,
    use_user_config: settings.useUserConfig,
    round: 0,
    created: new Date().toISOString(),
    max_rounds: settings.rounds,
    grounded: false,
  });
  return { files, state };
}

/** Puts a drafted discussion on disk. The caller holds its lock. */
export function createDiscussion(discussion: Discussion): void {
  const { files, state } = discussion;
  requireUnused(files);
  makeIgnoredFolder(files.folder);
  saveState(discussion);
  writeWhole(files.log, `${headerSection(state, judgingDefaults(state.partner, state.project).provider)}\n`, {
    durable: false,
  });
  // Only `status` needs this list, to find logs outside the default folder.
  attempt(() => {
    mkdirSync(storePath(), { recursive: true });
    appendFileSync(logIndexFile(), `${JSON.stringify([state.project, state.log])}\n`);
  });
}

export async function start(options: Settings & { topic: string; log: string | undefined }): Promise<Report> {
  const discussion = draftDiscussion(options.topic, options.log, options);
  const { log, project, partner, model, effort, use_user_config } = discussion.state;
  await withLogLock(discussion.files, () => createDiscussion(discussion));
  const { provider } = judgingDefaults(partner, project);
  const draft = draftPath(project, log, 1);
  const text = lines(
    `Log: ${log}`,
    `Model: ${model ?? `${namesOf(discussion.state).partner}'s default`} · effort: ${effort}${provider ? ` · provider: ${provider}` : ''}`,
    use_user_config && `Warning: ${USER_TOOLS}`,
    `Next: write your question to ${draft}, then run: ${askCommand(log, draft)}`,
  );
  return {
    text,
    data: {
      log,
      project,
      partner,
      model,
      effort,
      provider: provider ?? null,
      warnings: use_user_config ? [USER_TOOLS] : [],
    },
  };
}
