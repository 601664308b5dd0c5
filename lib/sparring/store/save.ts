import { toJson } from '#base/files';
import { writeWhole } from '#base/write';
import type { Discussion } from './discussion.ts';

/** Apart from the readers, so that `status` does not load what writing takes. */
export function saveState({ files, state }: Discussion): void {
  state.updated = new Date().toISOString();
  writeWhole(files.state, toJson(state));
}
