import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { entriesOf, toJson } from '../../base/files.ts';
import { repositoryRoot } from '../../base/paths.ts';
import { makeIgnoredFolder, remove, writeWhole } from '../../base/write.ts';
import type { Lock } from '../../process/lock.ts';
import {
  FEATURE,
  JOURNAL,
  NOTES,
  OBJECTION,
  OWN_FILES,
  RECORD,
  STAGES,
  type Stage,
  signalFile,
} from '../protocol/files.ts';
import type { Finding } from '../protocol/review/findings.ts';
import { signalText } from '../protocol/signals.ts';
import { type Board, readBoard } from '../protocol/state.ts';
import { type Journal, parseJournal, readEntry } from './folder.ts';
import { withLapse } from './load.ts';
import { inFolder, type Place } from './location.ts';
import { isBuiltByHand, originNow } from './work.ts';

/** A board under its lock. Each save replaces `board` with what the folder then says. */
export interface Desk {
  board: Board;
  lock: Lock;
  /** What there is to tell the user, whatever the command goes on to do. */
  warnings: string[];
  /** Whether taking the lock brought to light a commit that a killed command had made. */
  wasCommitRecovered?: boolean;
}

export interface Move {
  /** The signal to write, which then leads. Without one, the phase's signal stays. */
  signal?: [Stage, object];
  /** New fields for the leading signal, whose old version is not worth keeping. */
  amend?: object;
  /** Replaces the notes; null archives them. */
  notes?: string | null;
  addToNotes?: string;
  objection?: string;
  /** Archives the whole of the feature that the folder holds. */
  afresh?: boolean;
}

export const fixesSignal = (findings: Finding[]) => ({
  has_p0: findings.some(({ severity }) => severity === 'P0'),
  fixes: findings,
});

export function nextShelf(place: Place, label: string): string {
  const last = entriesOf(inFolder(place, 'history')).reduce(
    (highest, { name }) => Math.max(highest, Number.parseInt(name, 10) || 0),
    0,
  );
  return `${String(last + 1).padStart(4, '0')}-${label}`;
}

export function shelve(place: Place, shelf: string, name: string): void {
  const [from, to] = [inFolder(place, name), inFolder(place, 'history', shelf, name)];
  // If the shelf has the file already, what lies in the folder is its successor.
  if (!existsSync(from) || existsSync(to)) return;
  mkdirSync(inFolder(place, 'history', shelf), { recursive: true });
  renameSync(from, to);
}

function carryOut(place: Place, journal: Journal): void {
  for (const name of journal.archive) shelve(place, journal.shelf, name);
  for (const [name, text] of Object.entries(journal.write)) writeWhole(inFolder(place, name), text);
  remove(inFolder(place, JOURNAL));
}

/** Completes the transition of a command that was killed. */
export function finishJournal(place: Place): void {
  const journal = parseJournal(readEntry(place, JOURNAL));
  if (journal) carryOut(place, journal);
}

/** What a move comes to in files, such that the folder afterwards reads right by existence alone. */
function filesFor(board: Board, move: Move): { archive: string[]; write: Record<string, string> } {
  const stage = move.signal?.[0] ?? board.leader?.stage;
  const archive = move.afresh ? [...OWN_FILES.filter((name) => name !== JOURNAL), RECORD] : [OBJECTION];
  const write: Record<string, string> = {};
  for (const signal of move.afresh ? [] : board.signals) {
    const name = signalFile(signal.stage);
    const isSuperseded = !stage || STAGES.indexOf(signal.stage) >= STAGES.indexOf(stage) + (move.signal ? 0 : 1);
    if (isSuperseded || !signal.marked) archive.push(name);
    const amendment = signal === board.leader ? move.amend : undefined;
    if (isSuperseded || (signal.marked && !amendment)) continue;
    // A hand-written signal that stays is rewritten with the mark, so that its time no longer matters.
    const findings = signal.stage === 'review-fixes' && fixesSignal(board.findings);
    write[name] = signalText(signal.stage, { ...signal.fields, ...findings, ...amendment });
  }
  if (move.signal) write[signalFile(move.signal[0])] = signalText(...move.signal);
  if (move.objection) write[OBJECTION] = move.objection;
  if (move.notes !== undefined) archive.push(NOTES);
  if (move.notes) write[NOTES] = move.notes;
  if (move.addToNotes)
    write[NOTES] = `${`${board.entries.get(NOTES)?.text.trimEnd() ?? ''}\n\n${move.addToNotes}`.trimStart()}\n`;
  return { archive, write };
}

/** Makes a transition as one step, together with whatever the caller has changed in `board.feature`. */
export function save(desk: Desk, move: Move): void {
  const { board } = desk;
  const { place, feature } = board;
  const { archive, write } = filesFor(board, move);
  if (!move.afresh || move.signal) {
    feature.name ??= move.afresh ? undefined : (board.plan?.feature ?? undefined);
    // A reply from before this transition answers a question that is no longer asked.
    feature.turn = undefined;
    // Once a hand-written signal is marked, nothing else would tell that it was one.
    if (!move.afresh && isBuiltByHand(board)) feature.by_hand = true;
    if (move.signal) feature.hook_failure = undefined;
    feature.findings = move.afresh ? [] : board.findings;
    if (repositoryRoot(place.project)) feature.origin ??= originNow(place, 'This step', false);
    write[FEATURE] = toJson(feature);
  }
  const journal: Journal = {
    version: 1,
    shelf: nextShelf(place, board.phase),
    archive: [...new Set(archive)].filter((name) => existsSync(inFolder(place, name))),
    write,
  };
  makeIgnoredFolder(place.folder);
  writeWhole(inFolder(place, JOURNAL), JSON.stringify(journal));
  carryOut(place, journal);
  desk.board = withLapse(readBoard(place));
}

/** Saves `board.feature` alone. The signals, and so the phase, stay exactly as they are. */
export function saveFeature({ board: { place, feature, plan } }: Desk): void {
  feature.name ??= plan?.feature ?? undefined;
  makeIgnoredFolder(place.folder);
  writeWhole(inFolder(place, FEATURE), toJson(feature));
}
