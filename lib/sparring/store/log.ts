import { closeSync, existsSync, ftruncateSync, openSync, readFileSync, writeSync } from 'node:fs';
import { readText } from '#base/files';
import { codeSpan } from '#base/markdown';
import { duration, paragraphs } from '#base/text';
import { namesOf } from '#sparring/debate/speakers';
import type { State } from '#sparring/debate/state';
import type { Discussion } from './discussion.ts';
import { withoutLocalPaths } from './local-paths.ts';
import { footerOf, headerSection, headingOf, leadSection, partnerSection } from './log-sections.ts';
import { recordOf } from './records.ts';

const LIVE_LINE = /\n?^> ⏳ (?:Codex|Claude) is working · [\dms ]+ · `.*`$\n?/gm;

const liveLine = (state: State, activity: string, seconds: number) =>
  `> ⏳ ${namesOf(state).partner} is working · ${duration(seconds)} · ${codeSpan(withoutLocalPaths(state, activity), 120)}`;

/**
 * Changes the log as it is on disk now, so that someone's edits stay. It writes in place, and only from the first
 * byte that differs: Windows refuses a rename over a file that an editor holds open.
 */
function editLog({ files, state }: Discussion, edit: (text: string) => string): void {
  const exists = existsSync(files.log);
  const before = exists ? readFileSync(files.log) : Buffer.alloc(0);
  const text = (exists && readText(files.log, Infinity)) || headerSection(state);
  const after = Buffer.from(`${edit(text).trimEnd()}\n`);
  if (after.equals(before)) return;
  const unchanged = Math.max(0, Math.min(before.length, after.length) - 1024);
  let same = after.compare(before, 0, unchanged, 0, unchanged) === 0 ? unchanged : 0;
  while (same < after.length && before[same] === after[same]) same++;
  const descriptor = openSync(files.log, exists ? 'r+' : 'w');
  function writeFrom(start: number, bytes: Buffer): void {
    for (let done = 0; done < bytes.length; )
      done += writeSync(descriptor, bytes, done, bytes.length - done, start + done);
  }
  let length = before.length;
  try {
    // Room is made first, so that a full disk stops the edit before anything is written over.
    writeFrom(length, Buffer.alloc(Math.max(0, after.length - length), '\n'));
    writeFrom(same, after.subarray(same));
    length = after.length;
  } finally {
    ftruncateSync(descriptor, length);
    closeSync(descriptor);
  }
}

export const appendSection = (discussion: Discussion, section: string) =>
  editLog(discussion, (text) => paragraphs(text.trimEnd(), section));

/** Puts a section above all the others. */
export const prependSection = (discussion: Discussion, section: string) =>
  editLog(discussion, (text) => {
    const first = text.match(/^## /m)?.index ?? text.length;
    return paragraphs(text.slice(0, first).trimEnd(), section, text.slice(first));
  });

export const showActivity = (discussion: Discussion, activity: string, seconds: number) =>
  editLog(discussion, (text) =>
    text.replace(LIVE_LINE, (found) => found.replace(/>.*/, () => liveLine(discussion.state, activity, seconds))),
  );

/** Adds whatever the log lacks of the latest round. It can be repeated, so it also mends the log after a crash. */
export function syncLog(discussion: Discussion): void {
  const { state } = discussion;
  const { pending, rounds } = state;
  const last = rounds.at(-1);
  const number = pending?.round ?? last?.round ?? 0;
  const record = recordOf(discussion, number);
  const { lead, partner } = namesOf({ ...state, lead: record?.lead ?? state.lead });
  editLog(discussion, (current) => {
    const text = current.replace(LIVE_LINE, '').trimEnd();
    const lacks = (start: string) => !text.includes(`\n${start}`);
    // A message may imitate the closing line, but not the partner's heading.
    const isClosed = text.split(`\n${headingOf(number, partner)}`)[1]?.includes(`\n${footerOf(number)}`);
    if (!record || isClosed) return text;
    return paragraphs(
      text,
      lacks(headingOf(number, lead)) && leadSection(state, number, record),
      lacks(headingOf(number, partner)) && headingOf(number, partner),
      pending ? liveLine(state, 'starting', 0) : last && partnerSection(state, last, record),
    );
  });
}
