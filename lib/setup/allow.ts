import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { attempt, UserError } from '#base/errors';
import { isFile, toJson } from '#base/files';
import { isWindows, isWithin, pathsOf, realPath, resolveTyped } from '#base/paths';
import { foldersDownTo } from '#base/repository';
import { lines, oneLine, someOf } from '#base/text';
import { PRIVATE, writeWhole } from '#base/write';
import type { Report } from '#cli/output';
import { withLock } from '#process/lock';
import { canHide } from '#safety/access';
import { type Consents, consentsFile, consentsOf, readConsentStore } from '#safety/consents';
import { findSandbox } from '#safety/probe';
import { readableMatches, UNPROVEN } from '#safety/secrets/gate';
import { scanSecrets } from '#safety/secrets/scan';

const list = (items: string[] | undefined) => someOf(items ?? [], 50);

function listConsents(project: string): Report {
  const { checkFolder: _, ...consents } = consentsOf(project);
  const { secrets, hide, check, setup, hooks, network, hosts, read, write, unsaved } = consents;
  const given = lines(
    secrets && `secrets: agents may read ${list(secrets) || 'source files that are named like secrets'}`,
    hide?.length && `hidden: ${list(hide)}. Their committed versions stay readable through git`,
    check && `check: ${check.command}${check.unconfined ? ' (unconfined)' : ''}`,
    setup && `setup: ${setup}`,
    hooks && 'hooks: they run outside the sandbox',
    (network || hosts) && `network: the builder and the check may ${network ? 'use it' : `reach ${list(hosts)}`}`,
    read && `read: ${list(read)}`,
    write && `write: ${list(write)}`,
    unsaved && `unsaved: the builder may change ${list(unsaved) || 'nothing'} with no way back`,
  );
  return {
    text: given ? `Allowed in ${project}\n${given}` : `Nothing is allowed in ${project}`,
    data: { project, ...consents },
  };
}

/** Records consents for the project. An undefined value withdraws one, wherever in the repository it was given. */
async function changeConsents(project: string, change: (earlier: Consents) => Consents): Promise<Report> {
  await withLock(`${consentsFile()}.lock`, { advice: 'Try again.', patienceMs: 5000 }, () => {
    const store = readConsentStore();
    const changed = change(store.projects[project] ?? {});
    const withdrawn = Object.entries(changed).filter(([, value]) => value === undefined);
    for (const { folder } of foldersDownTo(project))
      Object.assign(store.projects[folder] ?? {}, Object.fromEntries(withdrawn));
    store.projects[project] = { ...store.projects[project], ...changed };
    writeWhole(consentsFile(), toJson(store), { mode: PRIVATE });
  });
  return listConsents(project);
}

/** `allow secrets` covers each match that an agent could read as things stand. */
function secretsConsent(project: string, codexBin: string | undefined, hide: boolean): Consents {
  const sandbox = attempt(() => findSandbox(project, codexBin));
  const isProven = sandbox ? canHide(sandbox) : !isWindows;
  const { secrets = [], hide: hidden = [] } = consentsOf(project);
  const matches = pathsOf(readableMatches(scanSecrets(project), isProven));
  if (!hide) return { secrets: [...new Set([...secrets, ...matches])] };
  if (!isProven) throw new UserError(`Nothing can be hidden. ${UNPROVEN}`);
  return { secrets: [], hide: [...new Set([...hidden, ...matches])] };
}

function checkedPath(project: string, what: 'read' | 'write', typed: string): string {
  const real = realPath(resolveTyped(typed));
  if (what === 'read' && !existsSync(real)) throw new UserError(`${real} does not exist. Correct the path.`);
  if (what === 'read') return real;
  if (isWithin(project, real))
    throw new UserError(`${real} is in the project, which the builder can write apart from what judges it.`);
  if (isWithin(real, realPath(homedir())) || isFile(real))
    throw new UserError(`${real} cannot be made writable. Name the folder that a tool needs.`);
  mkdirSync(real, { recursive: true });
  return real;
}

function checkedHost(typed: string): string {
  const host = typed.toLowerCase().replace(/^\w+:\/\/|\/$/g, '');
  if (/^(\*\.)?[a-z\d][\w.-]*$/.test(host)) return host;
  throw new UserError(
    `"${oneLine(typed, 80)}" is not a host's name. Give one such as example.com or *.example.com, with no port or path.`,
  );
}

export interface Allow {
  what: 'secrets' | 'read' | 'write' | 'network' | 'hooks' | 'check' | 'setup' | 'unsaved' | undefined;
  values: string[] | undefined;
  hide: boolean;
  revoke: boolean;
  unconfined?: boolean;
  codexBin: string | undefined;
}

/** Lists, records or withdraws a consent. `unsaved` gives what is too large to save now. */
export function allowIn(project: string, options: Allow, unsaved: string[] = []): Report | Promise<Report> {
  const { what, values = [], hide, revoke, unconfined = false } = options;
  const record = (change: Consents) => changeConsents(project, () => change);
  const addTo = (key: 'read' | 'write' | 'hosts', items: string[], more: Consents = {}) =>
    changeConsents(project, (earlier) => ({ ...more, [key]: [...new Set([...(earlier[key] ?? []), ...items])] }));
  if ((unconfined && what !== 'check') || (hide && what !== 'secrets'))
    throw new UserError('Only "allow check" takes --unconfined, and only "allow secrets" --hide.');
  if (values.length > 0 && (revoke || what === 'secrets' || what === 'hooks' || what === 'unsaved'))
    throw new UserError(`"allow ${what}${revoke ? ' --revoke' : ''}" takes nothing more.`);
  if (!what && revoke) throw new UserError('Name the consent to withdraw, as in "allow secrets --revoke".');
  if (!what) return listConsents(project);
  if (revoke)
    return record({
      [what]: undefined,
      ...(what === 'network' && { hosts: undefined }),
      ...(what === 'secrets' && { hide: undefined }),
    });
  if (what === 'secrets') return record(secretsConsent(project, options.codexBin, hide));
  if (what === 'hooks') return record({ hooks: true });
  if (what === 'unsaved') return record({ unsaved });
  if (what === 'network')
    return values.length > 0
      ? addTo('hosts', values.map(checkedHost), { network: undefined })
      : record({ network: true });
  if (values.length === 0)
    throw new UserError(
      what === 'read' || what === 'write'
        ? `Name the path: allow ${what} PATH.`
        : `Name the command, in quotes: allow ${what} "npm test".`,
    );
  if (what === 'read' || what === 'write')
    return addTo(
      what,
      values.map((typed) => checkedPath(project, what, typed)),
    );
  return record(what === 'setup' ? { setup: values.join(' ') } : { check: { command: values.join(' '), unconfined } });
}
