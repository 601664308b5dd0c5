import { UserError } from '../base/errors.ts';
import { counted, someOf } from '../base/text.ts';
import { consentsOf } from './consents.ts';
import type { Scan } from './secret-scan.ts';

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
    `An agent could read ${counted(open.length, 'file')} named like secrets: ${someOf(
      open.map((match) => match.path),
      30,
    )}. ` + `${why} Ask the user; only if they agree, run: ${allowCommand}`,
  );
}
