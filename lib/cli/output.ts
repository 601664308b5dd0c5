import { fstatSync, writeSync } from 'node:fs';
import { attempt, errorCode } from '#base/errors';
import { clip, oneLine, printable } from '#base/text';
import { hostTool } from './host.ts';
import { forPerson } from './person.ts';

/** Claude Code shows an agent at most 30,000 characters of a command's output. */
export const MAX_OUTPUT = 24_000;

/** What a command has to say: the outcome first, the next step last. */
export interface Report {
  text: string;
  /** The same facts, for `--json`. */
  data: object;
  /** The cause of a failure. It goes to stderr, and the exit code is 2. */
  failure?: string | undefined;
}

type Channel = 1 | 2;
const streamOf = (channel: Channel) => (channel === 1 ? process.stdout : process.stderr);

// Opening process.stdout takes about 4 ms, so a pipe or a file is ruled out first.
export const isTerminal = (channel: Channel) =>
  Boolean(attempt(() => fstatSync(channel).isCharacterDevice()) && streamOf(channel).isTTY);

export function write(channel: Channel, content: string | Buffer): void {
  // A Windows console needs the stream, which converts from UTF-8.
  if (isTerminal(channel)) return void streamOf(channel).write(content);
  const bytes = Buffer.from(content);
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(channel, bytes, done);
    } catch (error) {
      // Anything but a full pipe means that the reader has left, as it does when detached work outlasts it.
      if (errorCode(error) !== 'EAGAIN') return;
    }
  }
}

const hasColour = (channel: Channel) => !process.env.NO_COLOR && isTerminal(channel);

const worded = (channel: Channel, text: string) =>
  printable(isTerminal(channel) && !hostTool() ? forPerson(text) : text);

let progressShown = false;

/** A passing line for a person at a terminal, replaced by the next. */
export function showProgress(text: string): void {
  if (!isTerminal(2)) return;
  // Wide characters take two columns, and a line that wraps cannot be replaced.
  const columns = (process.stderr.columns || 80) / (/[^ -\u2e7f]/.test(text) ? 2 : 1);
  write(2, `\r\x1b[K${oneLine(text, Math.floor(columns) - 1)}`);
  progressShown = true;
}

/** A lasting line on stderr. */
export function tell(text: string): void {
  clearProgress();
  write(2, `${worded(2, text)}\n`);
}

function clearProgress(): void {
  if (progressShown) write(2, '\r\x1b[K');
  progressShown = false;
}

function withinLimit(text: string): string {
  if (text.length <= MAX_OUTPUT) return text;
  const lastLine = clip(text.slice(text.lastIndexOf('\n') + 1), 2000);
  return `${clip(text, MAX_OUTPUT - 2100)}\n[Cut. Add --json for all of it.]\n${lastLine}`;
}

export function print(report: Report, asJson: boolean): void {
  clearProgress();
  const { failure = '' } = report;
  // A terminal shows both channels.
  const isInText = !asJson && report.text.includes(failure) && isTerminal(1) && isTerminal(2);
  if (failure && !isInText) tell(clip(failure, 4000));
  const text = withinLimit(worded(1, report.text));
  const coloured = () => text.replace(/^.*/, '\x1b[1m$&\x1b[0m').replace(/^Next\b.*/gm, '\x1b[36m$&\x1b[0m');
  if (asJson) write(1, `${JSON.stringify(report.data)}\n`);
  else if (text) write(1, `${hasColour(1) ? coloured() : text}\n`);
}
