import { splitBlocks } from './markdown-blocks.ts';

/** No status line is longer, however it is decorated. */
const MAX_LENGTH = 60;

/**
 * Reads the status with which a reply closes. It counts only as a last line of its own: not quoted, not in a
 * sentence and not in a code block. `body` is the reply without that line.
 */
export function readStatus<const Status extends string>(reply: string, known: readonly Status[]) {
  const text = reply.trimEnd();
  const last = splitBlocks(text).at(-1);
  const line = last?.kind === 'prose' ? (last.lines.at(-1) ?? '') : '';
  const bare = line.length > MAX_LENGTH ? '' : line.replace(/[*`]|(?<![a-z])_|_(?![a-z])/gi, '');
  const word = bare.match(/^\s*(?:#{1,6} )?status\s*[:：]\s*([a-z]+(?:[ _-][a-z]+)?)\s*[.。]?$/i)?.[1];
  const status = known.find((candidate) => candidate === word?.toUpperCase().replace(/[ -]/, '_'));
  return { status, body: status ? text.slice(0, -line.length).trimEnd() : text };
}
