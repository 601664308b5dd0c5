import { type Dirent, existsSync, lstatSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-browser.js';
import * as v from 'valibot';
import { attempt, errorCode, messageOf, UserError } from './errors.ts';
import { once } from './once.ts';
import { oneLine } from './text.ts';

export const MAX_FILE_BYTES = 10 * 1024 * 1024;

/** The name that stands for standard input. */
export const STDIN = '-';

export const statOf = (file: string) => attempt(() => statSync(file, { throwIfNoEntry: false }));

export const linkStatOf = (file: string) => attempt(() => lstatSync(file, { throwIfNoEntry: false }));

export const isFile = (file: string) => statOf(file)?.isFile() ?? false;

export const isFolder = (file: string) => statOf(file)?.isDirectory() ?? false;

export const entriesOf = (folder: string): Dirent[] =>
  attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];

/** Reads UTF-8, or whatever a byte order mark announces. */
export const decode = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** A pipe or a device has no size to look at first, and may never end. */
function readUpTo(descriptor: number, maxBytes: number): Buffer {
  const chunks: Buffer[] = [];
  for (let total = 0, length = 1; length > 0 && total <= maxBytes; total += length) {
    const chunk = Buffer.allocUnsafe(2 ** 16);
    try {
      length = readSync(descriptor, chunk);
    } catch (error) {
      // Windows reports the end of a pipe as an error.
      if (errorCode(error) !== 'EOF') throw error;
      length = 0;
    }
    chunks.push(chunk.subarray(0, length));
  }
  return Buffer.concat(chunks);
}

/** Call this before taking a lock, whose signal listeners would keep Ctrl+C from ending the wait. */
export const readStdin = once(() => readUpTo(0, MAX_FILE_BYTES));

/** Reads a text file as people save it, with `\n` line ends. */
export function readText(file: string, maxBytes = MAX_FILE_BYTES): string {
  const name = file === STDIN ? 'Standard input' : file;
  const tooLarge = () => new UserError(`${name} is over the limit of 10 MB for an input file. Shorten or split it.`);
  if (file !== STDIN) {
    const stats = statOf(file);
    if (!stats) throw new UserError(`${file} does not exist. Write it first, or correct the path.`);
    if (stats.isDirectory()) throw new UserError(`${file} is a folder. Name a file.`);
    if (stats.size > maxBytes) throw tooLarge();
  }
  const bytes =
    file === STDIN ? readStdin() : isFile(file) ? readFileSync(file) : readUpTo(openSync(file, 'r'), maxBytes);
  if (bytes.length > maxBytes) throw tooLarge();
  const text = decode(bytes);
  // Sound UTF-8 may hold a U+FFFD of its own; any other is the decoder's mark for bytes that it could not read.
  if (text.includes('\0') || (text.includes('\ufffd') && !bytes.includes('\ufffd'))) {
    throw new UserError(`${name} is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
  }
  return text.replace(/\r\n?/g, '\n');
}

export function readMessage(file: string): string {
  const text = readText(file).replace(/^\n+/, '').trimEnd();
  if (!text) throw new UserError(`${file === STDIN ? 'Standard input' : file} is empty. Write the text into it first.`);
  return text;
}

export const readJson = <S extends v.GenericSchema>(file: string, schema: S, remedy: string) =>
  parseDocument({ file, text: readText(file), remedy }, schema);

/** The text of a small file that need not exist. */
export const readIfThere = (file: string) =>
  (existsSync(file) && attempt(() => readFileSync(file, 'utf8').trim())) || '';

/** Reads one of our own throwaway records, for which missing and damaged mean the same. */
export const readRecord = <S extends v.GenericSchema>(file: string, schema: S): v.InferOutput<S> | undefined =>
  attempt(() => v.parse(schema, JSON.parse(readFileSync(file, 'utf8'))));

export function describeIssue([issue]: [v.BaseIssue<unknown>, ...v.BaseIssue<unknown>[]]): string {
  const where = v.getDotPath(issue);
  if (where && issue.received === 'undefined') return `${where} is missing`;
  const message = issue.message.replace(/ received ".*/s, ' received a string');
  return oneLine(where ? `${where}: ${message}` : message, 200);
}

/** Parses and validates the text of a file; `remedy` closes the error message. */
export function parseDocument<S extends v.GenericSchema>(
  document: { file: string; text: string; remedy: string; parse?: (text: string) => unknown },
  schema: S,
): v.InferOutput<S> {
  const invalid = (cause: string) => new UserError(`${document.file} is not valid (${cause}). ${document.remedy}`);
  let value: unknown;
  try {
    value = (document.parse ?? JSON.parse)(document.text);
  } catch (error) {
    // Parsers quote the text around a fault, and in a settings file that may be a key.
    const [cause = ''] = messageOf(error).split(/\n|, \.{0,3}"/);
    const { line } = error as { line?: number };
    throw invalid(oneLine(line ? `${cause}, in line ${line}` : cause, 160));
  }
  if (Array.isArray(value)) throw invalid('it holds a list where an object belongs');
  const result = v.safeParse(schema, value);
  if (!result.success) throw invalid(describeIssue(result.issues));
  return result.output;
}

export const toJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
