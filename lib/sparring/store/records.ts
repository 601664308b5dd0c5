import { readRecord, toJson } from '../../base/files.ts';
import { writeWhole } from '../../base/write.ts';
import type { Discussion } from '../debate/state.ts';
import type { Citation } from '../evidence/citations.ts';

/** The texts of one round. They lie beside the state, which so stays small however long the debate runs. */
export interface RoundRecord {
  message: string;
  /** The options that would send the same message again. */
  resend: string[];
  attached: string[];
  ownCitations: Citation[];
  warnings: string[];
  reply?: string | undefined;
  citations: Citation[];
  /** Claude's sealed view, once Codex has answered. */
  position?: string | undefined;
}

export const recordOf = ({ files }: Discussion, round: number) => readRecord<RoundRecord>(files.record(round));

export const saveRecord = ({ files }: Discussion, round: number, record: RoundRecord) =>
  writeWhole(files.record(round), toJson(record));

export function saveState({ files, state }: Discussion): void {
  state.updated = new Date().toISOString();
  writeWhole(files.state, toJson(state));
}
