import path from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { statOf } from '../../base/files.ts';
import { repositoryRoot, upwardsFrom } from '../../base/paths.ts';
import { differences } from '../../git/changes.ts';
import type { Signal } from '../protocol/signals.ts';
import { type Board, signalAt } from '../protocol/state.ts';
import { workOf } from './work.ts';

/** A deleted file has no time of its own, so its folder's has to serve, unless the build had already reported it. */
function modifiedAfter(board: Board, pass: Signal): string[] {
  const reported = new Set([signalAt(board, 'build-done')?.fields.files_changed].flat());
  return Object.keys(workOf(board).contents).filter((file) => {
    const [own, ...folders] = [...upwardsFrom(path.join(board.place.project, file))];
    const stats = statOf(own ?? '') ?? (reported.has(file) ? undefined : folders.map(statOf).find(Boolean));
    return (stats?.mtimeMs ?? 0) > pass.modified;
  });
}

function changedSince(board: Board, pass: Signal): string[] {
  const reviewed = pass.marked ? pass.fields.reviewed : undefined;
  if (!reviewed) return modifiedAfter(board, pass);
  return differences(reviewed, workOf(board).contents);
}

/** A pass holds only for what was reviewed. If anything has changed since, the turn is Claude's again. */
export function withLapse(board: Board): Board {
  const { phase, leader, feature, place } = board;
  if (phase !== 'review-passed' || !leader || feature.committing || !repositoryRoot(place.project)) return board;
  try {
    const lapsed = changedSince(board, leader);
    if (lapsed.length === 0) return board;
    return { ...board, lapsed, phase: signalAt(board, 'polish-done') ? 'polish-done' : 'build-done' };
  } catch (error) {
    return { ...board, unverified: messageOf(error) };
  }
}
