import { existsSync } from 'node:fs';
import path from 'node:path';
import { isFolder } from '#base/files';
import { isUnderAny, isWithin, outermost, realPath, relativeTo, repositoryRoot } from '#base/paths';
import { gitFoldersOf } from '#base/repository';
import { lines, someOf } from '#base/text';
import type { Program } from '#process/programs';
import { consentsOf } from './consents.ts';
import { requireNoLinks } from './protected-folders.ts';
import { plainCacheVariables, prepareScratch } from './scratch.ts';
import { requireConsent } from './secrets/gate.ts';
import { deniable, homeSecrets } from './secrets/home.ts';
import { pathsToDeny, type Scan, scanSecrets } from './secrets/scan.ts';
import { toolchainPaths } from './toolchains.ts';

/** What Codex's sandbox was seen to enforce on this machine. */
export interface Sandbox {
  /** Only what is listed exists; or all but what is denied can be read; or there are just Codex's plain modes. */
  level: 'allow-list' | 'deny-list' | 'plain';
  /** Commands can listen and connect among themselves, and reach nothing outside but the hosts that are named. */
  hasLoopback: boolean;
  codex: Program;
}

/** What a turn or a command may do, in no vendor's terms. Every path is absolute. */
export interface Access {
  /** Where it works. */
  root: string;
  /** What it can read besides the system's folders. Undefined where that is the whole disk. */
  readable: string[] | undefined;
  /** Real paths that cannot be read. */
  hidden: string[];
  /** The folders that it can write besides its scratch folder, and what stays read-only in them. */
  writable?: { folders: string[]; except: string[] } | undefined;
  scratch?: ReturnType<typeof prepareScratch> | undefined;
  /** All of it, or only these hosts. */
  network: true | string[];
  /** Variables for its commands. */
  env: Record<string, string>;
  /** Absent for an agent that runs no commands. */
  sandbox?: Sandbox | undefined;
}

export interface AccessRequest extends Pick<Access, 'writable' | 'sandbox'> {
  scan: Scan;
  /** Whose access it is. Each seat has a scratch folder of its own. */
  seat: string;
  /** Where to work, if not in the project itself. */
  root?: string;
  /** Files from outside the project that it needs, such as attachments. */
  readable?: string[];
  /** What the user would run to let a model read the matches that are not hidden. Without it, nobody is asked. */
  allowCommand?: string;
}

export const canHide = (sandbox: Sandbox | undefined) => sandbox?.level !== 'plain';

/** Codex's own helpers, such as `rg`, lie beside its `bin`. */
function installationOfCodex({ file, args }: Program): string[] {
  const real = realPath(args.at(-1) ?? file);
  const packages = real.match(/^.*\/node_modules\/@openai(?=\/)/)?.[0];
  return [packages ?? (existsSync(path.join(real, '../../codex-path')) ? path.join(real, '../..') : real)];
}

export const sandboxNeeds = (codex: Program, repository: string) => [
  ...installationOfCodex(codex),
  ...toolchainPaths(repository),
];

/** The one place where an access is made. Stops if a model could read a secret that the user has not confirmed. */
export function buildAccess(request: AccessRequest): Access {
  const { scan, seat, sandbox, allowCommand } = request;
  const { project } = scan;
  const root = request.root ?? project;
  if (allowCommand) requireConsent(scan, canHide(sandbox), allowCommand);
  const { read = [], write = [], network, hosts = [] } = consentsOf(project);
  const builds = sandbox && request.writable;
  const writable = builds
    ? {
        ...builds,
        folders: [...builds.folders, ...write.filter((folder) => realPath(folder) === folder && isFolder(folder))],
      }
    : request.writable;
  // Only what builds has the network. A host can be singled out only through the proxy of a private loopback.
  const reach = builds ? (network ?? (sandbox.hasLoopback ? hosts : [])) : [];
  const repository = repositoryRoot(project) ?? project;
  const { own, common, main } = gitFoldersOf(repository);
  const ofMain = sandbox && main !== repository ? pathsToDeny(scanSecrets(main)) : [];
  const secrets = deniable([...pathsToDeny(scan), ...ofMain, ...homeSecrets()], project).filter(
    (file) => !read.includes(file),
  );
  const access = { root, readable: undefined, hidden: secrets, writable, network: reach, env: {}, sandbox };
  if (!sandbox) return access;
  if (sandbox.level === 'plain') return { ...access, env: writable ? plainCacheVariables(root) : {} };

  for (const folder of writable?.folders ?? []) requireNoLinks(folder);
  const scratch = prepareScratch(seat, root, scan);
  if (sandbox.level === 'deny-list') return { ...access, scratch, env: scratch.env };
  const asked = [repository, own, common, root, scratch.aids, ...read, ...(request.readable ?? [])];
  const readable = outermost([...asked.filter((file) => existsSync(file)), ...sandboxNeeds(sandbox.codex, repository)]);
  // A denial outside the list would turn "no such file" into "permission denied", which kills tools such as Yarn.
  const present = new Set([...readable, ...(writable?.folders ?? [])]);
  return {
    ...access,
    readable,
    hidden: secrets.filter((file) => isUnderAny(present, file)),
    scratch,
    env: scratch.env,
  };
}

/** The rules of an access, for the model that works under it. */
export function describeAccess({ root, readable, hidden, writable, scratch, network, sandbox }: Access): string {
  const inProject = hidden.filter((file) => isWithin(root, file)).map((file) => relativeTo(root, file));
  const hosts =
    network === true
      ? undefined
      : network.length > 0
        ? `Of the network you reach only ${someOf(network)}`
        : 'You have no network';
  return lines(
    `- You work in ${root}, which is ${writable ? 'writable' : 'read-only'}.${readable ? ' Besides its repository, only system folders and toolchains exist.' : ''}`,
    scratch && '- $TMPDIR is your own, for tests and experiments.',
    canHide(sandbox) && inProject.length > 0 && `- Hidden, and not to be reached: ${someOf(inProject)}.`,
    hosts && `- ${hosts}${sandbox?.hasLoopback ? '; a command can listen and connect on its own loopback' : ''}.`,
    writable && '- If the sandbox blocks what you need, name the path or host and end with NEED_USER.',
  );
}
