import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const CHUNK_BYTES = 256 * 1024;

/** What a line holds beyond this is dropped, so that one endless line cannot fill the memory. */
const MAX_LINE_BYTES = 16 * 1024 * 1024;

/**
 * Follows a growing file line by line. Lines end at `\n` alone: node:readline also splits at U+2028 on Node 24 and
 * Deno, which cuts a JSON event in two.
 */
export function followLines(file: string, onLine: (line: string) => void) {
  const descriptor = openSync(file, 'r');
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let position = 0;
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;

  function emit(end: Buffer): void {
    const line = unfinished.length > 0 ? Buffer.concat([...unfinished, end]) : end;
    unfinished = [];
    unfinishedBytes = 0;
    if (line.length > 0) onLine(line.toString());
  }

  /** Delivers the lines that have arrived, and says whether the file grew. */
  function read(): boolean {
    const before = position;
    for (;;) {
      let rest = chunk.subarray(0, readSync(descriptor, chunk, 0, CHUNK_BYTES, position));
      if (rest.length === 0) return position > before;
      position += rest.length;
      for (let end = rest.indexOf(10); end >= 0; end = rest.indexOf(10)) {
        emit(rest.subarray(0, end));
        rest = rest.subarray(end + 1);
      }
      if (rest.length > 0 && unfinishedBytes < MAX_LINE_BYTES) unfinished.push(Buffer.from(rest));
      unfinishedBytes += rest.length;
    }
  }

  function finish(): void {
    read();
    emit(Buffer.alloc(0));
    closeSync(descriptor);
  }

  return { read, finish };
}

/** Up to `limit` bytes from one end of a file of any size. */
export function readEnd(file: string, end: 'head' | 'tail', limit: number): string {
  const descriptor = openSync(file, 'r');
  const { size } = fstatSync(descriptor);
  const bytes = Buffer.allocUnsafe(Math.min(size, limit));
  const length = readSync(descriptor, bytes, 0, bytes.length, end === 'head' ? 0 : size - bytes.length);
  closeSync(descriptor);
  return bytes.toString('utf8', 0, length);
}
