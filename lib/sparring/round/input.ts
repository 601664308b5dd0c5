import { UserError } from '#base/errors';
import { readMessage, STDIN } from '#base/files';
import { realPath } from '#base/paths';
import { printable } from '#base/text';
import type { State } from '#sparring/debate/state';
import { type Position, readPosition } from '#sparring/store/seal';
import type { AskOptions, MessageOptions } from './options.ts';

export function messageIn({ message, messageFile }: MessageOptions): string {
  if (messageFile && message)
    throw new UserError(
      'The message is given twice. Leave out the text or --message-file; text with spaces needs quotes.',
    );
  if (messageFile) return readMessage(messageFile);
  if (message) return printable(message);
  throw new UserError('A message in quotes or --message-file is required. Add one of them.');
}

export function positionIn({ position, positionFile, messageFile }: AskOptions, state: State): Position | undefined {
  if (position && positionFile)
    throw new UserError('The view is given twice. Leave out --position or --position-file.');
  // Like standard input, an argument has no file to take out of the partner's way.
  if (position) return { source: STDIN, content: position };
  if (!positionFile) return undefined;
  if (messageFile && realPath(positionFile) === realPath(messageFile)) {
    throw new UserError('--position-file is the message itself. Put the question and your own view in separate files.');
  }
  return readPosition(positionFile, state);
}
