import path from 'node:path';
import * as v from 'valibot';
import { digest } from '#base/digest';
import { entriesOf, readIfThere } from '#base/files';
import { frame, lines, someOf } from '#base/text';
import { remove, writeWhole } from '#base/write';
import { patchOf } from '#git/changes';
import { comparableText, revisionsOf } from '#git/text-diff';
import { MAX_PATCH, showableChanges } from '#handoff/moves/sections';
import type { FeatureState } from '#handoff/protocol/state';
import { scratchFile } from '#handoff/store/location';
import { specPath } from '#handoff/store/spec';
import { type Work, workOf } from '#handoff/store/work';

// A later reviewer gets only what changed since the last review, so the files are kept as that one saw them.

const [MAX_COPIES, MAX_COPY_BYTES] = [200, 500_000];

const CopiesSchema = v.object({
  /** What the change was measured against. With another base or spec, the earlier review says too little. */
  ground: v.string(),
  files: v.record(v.string(), v.object({ content: v.string(), text: v.optional(v.string()) })),
});

const copiesFile = ({ location }: FeatureState, key: string) => scratchFile(location, `reviewed-${key}.json`);

const keyFor = (text: string) => digest(text).slice(0, 16);

function groundOf(state: FeatureState): string {
  const { comparison, contents } = workOf(state);
  return `${comparison.base} ${contents[specPath(state) ?? '']}`;
}

/** Returns the key under which the feature's record vouches for the copies. */
export function keepCopies(state: FeatureState, work: Work): string {
  const files = showableChanges(state, work).map(({ path: name, content }, index) => [
    name,
    { content, text: index < MAX_COPIES ? comparableText(work.comparison.project, name, MAX_COPY_BYTES) : undefined },
  ]);
  const text = JSON.stringify({ ground: groundOf(state), files: Object.fromEntries(files) });
  const folder = path.dirname(copiesFile(state, ''));
  for (const { name } of entriesOf(folder))
    if (name.startsWith('reviewed-') && !name.includes(state.feature.copies ?? '/')) remove(path.join(folder, name));
  writeWhole(copiesFile(state, keyFor(text)), text, { durable: false });
  return keyFor(text);
}

/** The section that stands for the whole diff in a later review, if there is an earlier one to go by. */
export function changesSinceReview(state: FeatureState, saveWhole: () => string): string | undefined {
  const key = state.phase === 'polish-done' && state.feature.copies;
  const stored = key ? readIfThere(copiesFile(state, key)) : '';
  if (keyFor(stored) !== key) return undefined;
  const { ground, files } = v.parse(CopiesSchema, JSON.parse(stored));
  if (ground !== groundOf(state)) return undefined;
  const work = workOf(state);
  const copies = new Map(Object.entries(files));
  const changes = showableChanges(state, work);
  const changed = changes.filter((change) => copies.get(change.path)?.content !== change.content);
  const revisions = revisionsOf(work.comparison.project, changed, copies, MAX_COPY_BYTES, 'as last reviewed');
  const whole = changed.filter((change) => !revisions.has(change.path));
  const diff = lines(...revisions.values(), whole.length > 0 && patchOf(work.comparison, whole, MAX_PATCH).text);
  for (const change of changes) copies.delete(change.path);
  return lines(
    `The whole diff is in ${saveWhole()}. ${diff ? 'Only what changed since the last review follows.' : 'None of these has changed since the last review.'}`,
    copies.size > 0 && `No longer part of the change: ${someOf([...copies.keys()], 50)}.`,
    diff && frame('diff', diff),
  );
}
