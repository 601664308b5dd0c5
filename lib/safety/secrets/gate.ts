import { UserError } from '#base/errors';
import { pathsOf } from '#base/paths';
import { counted, someOf } from '#base/text';
import { consentsOf } from '#safety/consents';
import type { Scan } from './scan.ts';

export const UNPROVEN =
  "Codex's sandbox is not proven to hide files here, so files outside the project, such as ~/.ssh, stay readable.";

export const readableMatches = (scan: Scan, canHide: boolean) =>
  scan.matches.filter((match) => !match.hidden || !canHide);

/** Stops before any request if an agent could read a match that the user has not confirmed. */
export function requireConsent(scan: Scan, canHide: boolean, allowCommand: string): void {
  const readable = readableMatches(scan, canHide);
  if (readable.length === 0) return;
  const { secrets, read = [] } = consentsOf(scan.project);
  const confirmed = new Set(secrets);
  // One confirmation covers source code to come, but not git-ignored source, which may well hold keys.
  const open = readable.filter(
    (match) =>
      !confirmed.has(match.path) && !read.includes(match.real) && !(secrets && match.isSource && !match.hidden),
  );
  if (open.length === 0) return;
  const why = canHide ? "Files that git tracks, source code, docs and git's config are not hidden unasked." : UNPROVEN;
  throw new UserError(
    `An agent could read ${counted(open.length, 'file')} named like secrets: ${someOf(pathsOf(open), 30)}. ` +
      `${why} Ask the user; only if they agree, run: ${allowCommand}${canHide ? ' (or add --hide, to go on with them hidden)' : ''}`,
  );
}
