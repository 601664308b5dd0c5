import { allowOptions, filePath, flag, inputFile, oneOf, optional, required, several, text } from '#cli/options';
import { checkTimeout, leaveOut } from '#handoff/run/options';

const file = (what: string) => required('--file <file>', `${what}; - for stdin`, inputFile);

export const status = { plain: flag('-p, --plain', 'Print the phase alone') };
export const next = {
  as: optional('--as <tool>', 'claude or codex (default: from the environment)', oneOf(['claude', 'codex'])),
};
export const built = { notes: optional('--notes <text>', 'For the record; the reviewer does not see them', text) };
const message = optional(
  '-m, --message <text>',
  "The message (default: the reviewer's, or from the spec and tasks)",
  text,
);
export const init = { claudeMd: flag('--claude-md', "Add the architect's rules to the project's CLAUDE.md") };
export const review = {
  verdict: required('<verdict>', 'pass or fixes', oneOf(['pass', 'fixes'])),
  file: optional('--file <file>', 'JSON {verdict, findings: [{severity, desc}]}, or notes; - for stdin', inputFile),
  checkTimeout,
};
export const fixed = {
  id: required('<id>', "The finding's id", text),
  note: required('--note <text>', 'What you changed, or why you did not', text),
};
export const waive = { id: fixed.id, note: required('--note <text>', 'Why it need not be fixed', text) };
export const jump = {
  to: required('<to>', 'build or review', oneOf(['build', 'review'])),
  request: optional('[request]', 'What to build', text),
  base: optional('--base <ref>', 'Review everything since this branch left that one', text),
  include: optional('--include <file>', 'Take in a file that would be left out; may be repeated', several(filePath)),
};
export const allow = {
  ...allowOptions(['check', 'setup', 'hooks', 'network', 'read', 'write', 'secrets', 'unsaved']),
  unconfined: flag('--unconfined', 'With check: run it outside the sandbox'),
};
export const plan = { file: file('JSON with feature, spec_file and tasks') };
export const task = { id: required('<id>', "The task's id", text) };
export const object = { file: file('What is wrong with the spec') };
export const commit = { message, leaveOut, checkTimeout };
