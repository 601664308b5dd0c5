import * as v from 'valibot';
import { attempt, messageOf } from '#base/errors';
import { parseDocument, readText, statOf } from '#base/files';
import { type Entry, JOURNAL, type Location, OWN_FILES, RECORD } from '#handoff/protocol/files';
import { type FeatureState, stateOf } from '#handoff/protocol/state';
import { inFolder } from './location.ts';

const ownName = v.picklist([...OWN_FILES, RECORD]);

/** A transition, written down before it is carried out, so that one that is cut short still takes place as a whole. */
const JournalSchema = v.object({
  version: v.literal(1),
  /** The folder under `history/` for what is superseded. */
  shelf: v.pipe(v.string(), v.regex(/^\d+-[\w-]+$/)),
  archive: v.array(ownName),
  write: v.record(ownName, v.string()),
});

export type Journal = v.InferOutput<typeof JournalSchema>;

function parseJournal(entry: Entry | undefined): Journal | undefined {
  return entry && attempt(() => parseDocument({ file: JOURNAL, text: entry.text, remedy: '' }, JournalSchema));
}

function readEntry(location: Location, name: string): Entry | undefined {
  const file = inFolder(location, name);
  const modified = statOf(file)?.mtimeMs;
  if (modified === undefined) return undefined;
  try {
    // A journal holds several files at once.
    return { modified, text: readText(file, name === JOURNAL ? Infinity : undefined) };
  } catch (error) {
    return statOf(file) && { modified, text: '', problem: messageOf(error) };
  }
}

/** Our files in the handoff folder, as they will be once any transition in progress is complete. */
export function readFolder(location: Location): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const name of OWN_FILES) {
    const entry = readEntry(location, name);
    if (entry) entries.set(name, entry);
  }
  const modified = entries.get(JOURNAL)?.modified ?? 0;
  const journal = parseJournal(entries.get(JOURNAL));
  for (const name of journal?.archive ?? []) entries.delete(name);
  for (const [name, text] of Object.entries(journal?.write ?? {})) entries.set(name, { modified, text });
  return entries;
}

export const readJournal = (location: Location) => parseJournal(readEntry(location, JOURNAL));

/** The state, for a command that changes nothing. Git's code is loaded only for a pass, which keeps `status` quick. */
export async function lookAt(location: Location): Promise<FeatureState> {
  const state = stateOf(location, readFolder(location), {});
  return state.phase === 'review-passed' ? (await import('./pass.ts')).withPassChecked(state) : state;
}
