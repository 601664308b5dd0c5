import path from 'node:path';
import { UserError } from '#base/errors';
import { linkStatOf } from '#base/files';

/**
 * Codex makes these read-only in each folder that it may write, and cannot do that to a link. On Linux it makes an absent
 * one for each command and then removes it, which fails a command that is just starting, so we make them first.
 */
export const CODEX_PROTECTS = ['.git', '.codex', '.agents', '.aws'];

export function requireNoLinks(folder: string): void {
  const link = CODEX_PROTECTS.map((name) => path.join(folder, name)).find((file) => linkStatOf(file)?.isSymbolicLink());
  if (link)
    throw new UserError(
      `${link} is a link, which Codex's sandbox cannot protect in a folder that it may write. Put the real folder in its place.`,
    );
}
