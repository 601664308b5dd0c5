import { attempt, UserError } from '#base/errors';
import { toJson } from '#base/files';
import { isWindows, pathsOf } from '#base/paths';
import { lines, someOf } from '#base/text';
import { PRIVATE, writeWhole } from '#base/write';
import type { Report } from '#cli/output';
import { findCodex } from '#process/codex-program';
import { withLock } from '#process/lock';
import { readableMatches } from '#safety/access';
import { type Consents, consentsFile, consentsOf, readConsentStore } from '#safety/consents';
import { canHideFiles } from '#safety/sandbox';
import { scanSecrets } from '#safety/secret-scan';

export function listConsents(project: string, revoke = false): Report {
  if (revoke) throw new UserError('Name the consent to withdraw, as in "allow secrets --revoke".');
  const consents = consentsOf(project);
  const { secrets, check, network, unsaved } = consents;
  const given = lines(
    secrets && `secrets: agents may read ${someOf(secrets, 50) || 'source files that are named like secrets'}`,
    check && `check: ${check.command}${check.unconfined ? ' (unconfined)' : ''}`,
    unsaved && `unsaved: the builder may change ${someOf(unsaved, 50) || 'nothing'} with no way back`,
    network && 'network: the builder may use it',
  );
  const text = given ? `Allowed in ${project}\n${given}` : `Nothing is allowed in ${project}`;
  return { text, data: { project, ...consents } };
}

/** Records consents; an undefined value withdraws one. */
export async function changeConsents(project: string, change: Consents): Promise<Report> {
  await withLock(`${consentsFile()}.lock`, { advice: 'Try again.', patienceMs: 5000 }, () => {
    const store = readConsentStore();
    store.projects[project] = { ...store.projects[project], ...change };
    writeWhole(consentsFile(), toJson(store), { mode: PRIVATE });
  });
  return listConsents(project);
}

/** What `allow secrets` confirms: each match that an agent could read as things stand. */
export function secretsToConfirm(project: string, codexBin: string | undefined): string[] {
  const codex = attempt(() => findCodex(codexBin, project));
  const readable = readableMatches(scanSecrets(project), codex ? canHideFiles(codex) : !isWindows);
  return [...new Set([...(consentsOf(project).secrets ?? []), ...pathsOf(readable)])];
}
