import { attempt } from '#base/errors';
import { isFile, MAX_FILE_BYTES, readText, statOf } from '#base/files';
import { isWithin, realPath, relativeTo } from '#base/paths';
import { frame, oneLine } from '#base/text';
import { hunksBetween } from '#git/text-diff';
import { requireNoSecret, type Scan } from '#safety/secrets/scan';
import { BUDGET, type Material, type Sent } from './material.ts';

const numbered = (content: string) =>
  content
    .trimEnd()
    .split('\n')
    .map((line, index) => `${index + 1}| ${line}`)
    .join('\n');

function updateOf(label: string, before: string | undefined, content: string): string | undefined {
  if (before === undefined) return undefined;
  if (before === content) return `Attached: ${label}, unchanged since you last got it.`;
  const hunks = hunksBetween(new Map([[label, [before, content]]])).get(label);
  if (!hunks || hunks.length >= content.length) return undefined;
  return `Attached: what changed in ${label} since you last got it. Cite the new line numbers.\n${frame('diff', hunks)}`;
}

export function attachments(files: string[], scan: Scan, sent: Sent): Material[] {
  const { project } = scan;
  let room = BUDGET;
  return files.map((file) => {
    const real = realPath(file);
    const label = oneLine(isWithin(project, real) ? relativeTo(project, real) : real);
    // Reading names the cause.
    if (!isFile(file) || (statOf(file)?.size ?? 0) > MAX_FILE_BYTES) readText(file);
    requireNoSecret(file, scan);
    const content = attempt(() => readText(file));
    const text = content === undefined || content.length > room ? undefined : numbered(content);
    if (content === undefined || text === undefined || text.length > room) {
      const why = content === undefined ? 'not UTF-8 or UTF-16 text' : 'too big to attach';
      return {
        label: `${label} (${why}; only listed)`,
        text: `Read this file yourself, as it is ${why}: ${label}`,
        isEvidence: false,
        sent: {},
      };
    }
    room -= text.length;
    return {
      label,
      text: `Attached: ${label}\n${frame('attachment', text)}`,
      update: updateOf(label, sent.documents[real], content),
      isEvidence: content.trim() !== '',
      sent: { documents: { [real]: content } },
    };
  });
}
