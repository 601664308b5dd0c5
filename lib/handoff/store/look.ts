import type { Location } from '../protocol/files.ts';
import { type FeatureState, stateOf } from '../protocol/state.ts';
import { readFolder } from './folder.ts';

/** The state, for a command that changes nothing. Git's code is loaded only for a pass, which keeps `status` quick. */
export async function lookAt(location: Location): Promise<FeatureState> {
  const state = stateOf(location, readFolder(location), {});
  return state.phase === 'review-passed' ? (await import('./pass.ts')).withPassChecked(state) : state;
}
