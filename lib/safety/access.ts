import { UserError } from '#base/errors';
import { pathsOf } from '#base/paths';
import { counted, someOf } from '#base/text';
import { consentsOf } from './consents.ts';
import { deniable, homeSecrets } from './secret-home.ts';
import { pathsToDeny, type Scan } from './secret-scan.ts';

/** What a turn or a command may do, in no vendor's terms. Every path is absolute. */
export interface Access {
  root: string;
  /** Real paths that cannot be read. */
  hidden: string[];
  /** The one folder that can be written, and what stays read-only inside it. */
  writable?: { folder: string; except: string[] } | undefined;
  network: boolean;
  /** Whether the sandbox was seen to hide files and protect paths. If not, only its plain modes are used. */
  isProven: boolean;
}

export interface AccessRequest extends Pick<Access, 'writable' | 'isProven'> {
  scan: Scan;
  /** A copy of the project to work in, in place of the project itself. */
  root?: string;
  /** By default, only what can write has the network, and only with the user's consent. */
  network?: boolean;
  /** What the user would run to let agents read the matches that cannot be hidden. */
  allowCommand: string;
}

/** Stops before any request if an agent could read a secret that the user has not confirmed. */
export function buildAccess({ scan, root, writable, network, isProven, allowCommand }: AccessRequest): Access {
  const { project } = scan;
  requireConsent(scan, isProven, allowCommand);
  return {
    root: root ?? project,
    hidden: deniable([...pathsToDeny(scan), ...homeSecrets()], project),
    writable,
    network: network ?? Boolean(writable && consentsOf(project).network),
    isProven,
  };
}

export const UNPROVEN =
  "Codex's sandbox is not proven to hide files here, so files outside the project, such as ~/.ssh, stay readable.";

export const readableMatches = (scan: Scan, canHide: boolean) =>
  scan.matches.filter((match) => !match.hidden || !canHide);

/** Stops before any request if an agent could read a match that the user has not confirmed. */
export function requireConsent(scan: Scan, canHide: boolean, allowCommand: string): void {
  const readable = readableMatches(scan, canHide);
  if (readable.length === 0) return;
  const { secrets } = consentsOf(scan.project);
  const confirmed = new Set(secrets);
  // One confirmation covers source code to come, but not git-ignored source, which may well hold keys.
  const open = readable.filter((match) => !confirmed.has(match.path) && !(secrets && match.isSource && !match.hidden));
  if (open.length === 0) return;
  const why = canHide ? 'Files that git tracks, and source code or docs, are not hidden.' : UNPROVEN;
  throw new UserError(
    `An agent could read ${counted(open.length, 'file')} named like secrets: ${someOf(pathsOf(open), 30)}. ` +
      `${why} Ask the user; only if they agree, run: ${allowCommand}`,
  );
}
