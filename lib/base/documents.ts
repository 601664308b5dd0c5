import * as v from 'valibot';
import { messageOf, UserError } from './errors.ts';
import { oneLine } from './text.ts';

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
