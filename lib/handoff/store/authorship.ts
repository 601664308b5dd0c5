import { isUnderAny, pathsOf } from '#base/paths';
import type { Edit } from '#git/snapshot';
import { isAbsentEntry } from '#git/status';
import { ABSENT } from '#git/versions';
import type { Feature } from '#handoff/protocol/feature';
import { isSourceName } from '#safety/secrets/names';
import { type Author, type Ledger, originalsOf } from './ledger.ts';

// Who wrote a file decides whether it is part of the feature. The answer is kept in the feature's own record, because
// a command inside a sandbox needs it too.

const TEST_REPORT = /(junit|report|result|coverage)[^/]*$|\.log$/i;

const union = (a: readonly string[], b: Iterable<string>) => [...new Set([...a, ...b])];

function afterCheck(feature: Feature, { held, snapshot }: Ledger, edits: Edit[], named: Set<string>): Partial<Feature> {
  const built = new Set(feature.built);
  const visible = edits.filter(({ path }) => !snapshot.files.get(path)?.unseen && !named.has(path));
  const isTracked = ({ path }: Edit) => !isAbsentEntry(snapshot.files.get(path)?.entries?.[0] ?? '000000');
  // A formatter rewrites the build's new files too, so of those only a report is taken for the check's own.
  const isOutput = ({ path, before }: Edit) =>
    built.has(path)
      ? TEST_REPORT.test(path) && !isSourceName(path)
      : before === ABSENT || feature.driven || Object.hasOwn(feature.origin?.earlier ?? {}, path);
  return {
    generated: union(
      feature.generated,
      pathsOf(visible.filter((edit) => !isTracked(edit) && edit.after !== ABSENT && isOutput(edit))),
    ),
    built: union(feature.built, pathsOf(visible.filter((edit) => isTracked(edit) && !held.has(edit.path)))),
  };
}

function afterUser(feature: Feature, { snapshot }: Ledger, named: Set<string>): Partial<Feature> {
  const [built, theirs] = [new Set(feature.built), new Set(feature.theirs)];
  const dirty = [...snapshot.files].filter(([, file]) => !file.is_clean && !file.unseen).map(([path]) => path);
  return {
    theirs: dirty.filter((path) => (built.has(path) ? theirs.has(path) : feature.driven && !named.has(path))),
    ignored: union(feature.ignored, snapshot.ignored),
  };
}

/** What a step changes in the feature's record. `ledger` has the snapshot after that step; `named` are the files of the plan. */
export function attributed(
  feature: Feature,
  ledger: Ledger,
  by: Author,
  edits: Edit[],
  named: Set<string>,
): Partial<Feature> {
  if (by === 'user') return afterUser(feature, ledger, named);
  if (by === 'check') return afterCheck(feature, ledger, edits, named);
  if (by === 'hook') return {};
  const ignored = new Set(feature.ignored);
  const written = pathsOf(edits).filter((path) => !(ledger.held.has(path) && isUnderAny(ignored, path)));
  return { built: union(feature.built, written) };
}

/** What the build has written where git does not look, and the check has not. */
export function unseenWrites(ledger: Ledger): Feature['unseen'] {
  const writtenBy = (...authors: Author[]) =>
    new Set(ledger.steps.filter(({ by }) => authors.includes(by)).flatMap(({ edits }) => pathsOf(edits)));
  const [built, checked, originals] = [writtenBy('builder', 'hand'), writtenBy('check'), originalsOf(ledger)];
  const unseen = [...built].flatMap((path) => {
    const file = ledger.snapshot.files.get(path);
    return file?.unseen && file.version !== originals.get(path) && !checked.has(path) ? [[path, file.unseen]] : [];
  });
  return Object.fromEntries(unseen);
}
