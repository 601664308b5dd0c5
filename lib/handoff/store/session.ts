import { existsSync } from 'node:fs';
import { toJson } from '#base/files';
import { once } from '#base/once';
import { repositoryRoot } from '#base/paths';
import { makeIgnoredFolder, writeWhole } from '#base/write';
import { type Feature, newFeature } from '#handoff/protocol/feature';
import { FEATURE, JOURNAL, type Location } from '#handoff/protocol/files';
import { filesFor, type Move } from '#handoff/protocol/move';
import { type FeatureState, isBuiltByHand, stateOf, withFeature } from '#handoff/protocol/state';
import type { Lock } from '#process/lock';
import { type Journal, readFolder } from './folder.ts';
import { carryOut, nextArchive } from './journal.ts';
import { inFolder } from './location.ts';
import { withPassChecked } from './pass.ts';
import { originNow } from './tree.ts';

/** A feature under its lock, and the only thing that writes its files. */
export interface Session {
  /** Always up to date, with a pass that no longer holds taken back. */
  readonly state: FeatureState;
  readonly lock: Lock;
  /** What there is to tell the user, whatever the command goes on to do. */
  readonly warnings: string[];
  /** Makes a transition as one step. */
  apply(move: Move): void;
  /** Changes the feature's record alone. The signals, and so the phase, stay as they are. */
  update(patch: Partial<Feature>): void;
  /** Runs something during which the project's files may change. */
  during<T>(work: () => Promise<T>): Promise<T>;
}

/** The record as it is once a move is made. */
function featureAfter(state: FeatureState, move: Move): Feature {
  if (move.afresh) return { ...newFeature(), ...move.feature };
  const feature = { ...state.feature, ...move.feature };
  return {
    ...feature,
    name: feature.name ?? state.plan?.feature ?? undefined,
    origin: feature.origin ?? (repositoryRoot(state.location.project) ? originNow(state, false) : undefined),
    findings: state.findings,
    // A reply from before this transition answers a question that is no longer asked.
    turn: undefined,
    question: undefined,
    objector: move.objection ? move.feature?.objector : undefined,
    hook_failure: move.signal ? undefined : feature.hook_failure,
    // Once a hand-written signal is marked, nothing else would tell that it was one.
    by_hand: feature.by_hand || isBuiltByHand(state) || undefined,
  };
}

export function openSession(location: Location, lock: Lock, warnings: string[]): Session {
  let stored: FeatureState;
  let checked: () => FeatureState;
  function hold(state: FeatureState): void {
    stored = state;
    checked = once(() => withPassChecked(state));
  }
  const reload = (moment: object) => hold(stateOf(location, readFolder(location), moment));
  reload({});
  return {
    get state() {
      return checked();
    },
    lock,
    warnings,
    apply(move) {
      const state = { ...checked(), findings: move.findings ?? stored.findings };
      const { archive, write } = filesFor(state, move);
      if (!move.afresh || move.feature) write[FEATURE] = toJson(featureAfter(state, move));
      const present = [...new Set(archive)].filter((name) => existsSync(inFolder(location, name)));
      const journal: Journal = { version: 1, shelf: nextArchive(location, state.phase), archive: present, write };
      makeIgnoredFolder(location.folder);
      writeWhole(inFolder(location, JOURNAL), JSON.stringify(journal));
      carryOut(location, journal);
      reload(stored.moment);
    },
    update(patch) {
      hold(withFeature(stored, { name: stored.feature.name ?? stored.plan?.feature ?? undefined, ...patch }));
      // A broken record is the user's to restore, so it is not written over.
      if (stored.problems.length > 0) return;
      makeIgnoredFolder(location.folder);
      writeWhole(inFolder(location, FEATURE), toJson(stored.feature));
    },
    during: (work) => work().finally(() => hold({ ...stored, moment: {} })),
  };
}
