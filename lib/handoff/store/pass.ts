import path from 'node:path';
import { messageOf } from '#base/errors';
import { statOf } from '#base/files';
import { repositoryRoot, upwardsFrom } from '#base/paths';
import { differences } from '#git/changes';
import type { Signal } from '#handoff/protocol/signals';
import { type FeatureState, signalAt } from '#handoff/protocol/state';
import { workOf } from './work.ts';

/** A deleted file has no time of its own, so its folder's has to serve, unless the build had already reported it. */
function modifiedAfter(state: FeatureState, pass: Signal): string[] {
  const reported = new Set([signalAt(state, 'build-done')?.fields.files_changed].flat());
  return Object.keys(workOf(state).contents).filter((file) => {
    const [own, ...folders] = [...upwardsFrom(path.join(state.location.project, file))];
    const stats = statOf(own ?? '') ?? (reported.has(file) ? undefined : folders.map(statOf).find(Boolean));
    return (stats?.mtimeMs ?? 0) > pass.modified;
  });
}

function changedSince(state: FeatureState, pass: Signal): string[] {
  const reviewed = pass.marked ? pass.fields.reviewed : undefined;
  if (!reviewed) return modifiedAfter(state, pass);
  return differences(reviewed, workOf(state).contents);
}

/** A pass holds only for what was reviewed. If anything has changed since, the turn is Claude's again. */
export function withPassChecked(state: FeatureState): FeatureState {
  const { phase, leader, feature, location } = state;
  if (phase !== 'review-passed' || !leader || feature.committing || !repositoryRoot(location.project)) return state;
  try {
    const changedSincePass = changedSince(state, leader);
    if (changedSincePass.length === 0) return state;
    return { ...state, changedSincePass, phase: signalAt(state, 'polish-done') ? 'polish-done' : 'build-done' };
  } catch (error) {
    return { ...state, unverified: messageOf(error) };
  }
}
