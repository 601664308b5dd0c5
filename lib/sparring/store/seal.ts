import { existsSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { attempt } from '#base/errors';
import { readMessage, STDIN } from '#base/files';
import { isWithin, realPath, storePath } from '#base/paths';
import { makePrivateFolder, PRIVATE, remove, writeWhole } from '#base/write';
import type { State } from '#sparring/debate/state';
import type { Discussion } from './discussion.ts';
import { newStoreId } from './layout.ts';

// While the partner forms its opinion, the lead's view lies in our store, which the sandbox denies. The file that it
// came from is taken out of the partner's way, since not every sandbox can hide one, and is put back after the turn.

type Sealed = NonNullable<State['sealed']>;

export const sealedFile = ({ id }: Sealed) => storePath('sealed', `${id}.md`);

export interface Position {
  source: string;
  content: string | Uint8Array;
  mode?: number;
}

/** Undefined when a retry names the file that is already sealed, and therefore gone. */
export function readPosition(file: string, { sealed }: State): Position | undefined {
  if (file === STDIN) return { source: file, content: readMessage(file) };
  const source = realPath(file);
  if (sealed?.source === source && !existsSync(source)) return undefined;
  readMessage(file);
  return { source, content: readFileSync(source), mode: statSync(source).mode };
}

export function seal(state: State, { source, content, mode = PRIVATE }: Position): void {
  state.sealed = { id: state.sealed?.id ?? newStoreId(), source };
  // The copy carries the file's own permissions, so its folder is what keeps it private.
  makePrivateFolder(storePath('sealed'));
  writeWhole(sealedFile(state.sealed), content, { mode });
}

const isInReach = ({ files, state }: Discussion, file: string) =>
  file !== STDIN && [state.project, realPath(path.dirname(files.log))].some((folder) => isWithin(folder, file));

/** Call this only once the state that names the seal is saved. */
export function removeSource(discussion: Discussion): void {
  const { sealed } = discussion.state;
  if (!sealed || !isInReach(discussion, sealed.source)) return;
  if (attempt(() => readFileSync(sealed.source).equals(readFileSync(sealedFile(sealed))))) remove(sealed.source);
}

export const sealedText = (sealed: Sealed) => attempt(() => readMessage(sealedFile(sealed)));

export function restoreSource(discussion: Discussion, sealed: Sealed): void {
  if (!isInReach(discussion, sealed.source) || existsSync(sealed.source)) return;
  const copy = sealedFile(sealed);
  attempt(() => writeWhole(sealed.source, readFileSync(copy), { durable: false, mode: statSync(copy).mode }));
}
