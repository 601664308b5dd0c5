// Messages are written for an agent that works for the user. At a terminal the user reads them, and is spoken to.
// Only our own set phrases are listed, so that what a model or a tool said stays as it is.

export const PHRASES: [string, string][] = [
  ['Ask the user; only if they agree, run', 'If you agree, run'],
  [
    'Ask the user to move them out of the project; or, only if they accept',
    'Move them out of the project; or, if you accept',
  ],
  ['Ask the user which command it is; they allow it with', 'Name one with'],
  ['edit nothing, and tell the user to switch to', 'switch to'],
  [`--answer "the user's answer"`, '--answer "your answer"'],
  ['Go on only if the user wants to.', 'Go on when you want to.'],
  ["also hold the user's earlier edits", 'also hold your earlier edits'],
  ['The user can name one', 'You can name one'],
  ['The user can overrule it', 'You can overrule it'],
  ['The user can drop it', 'You can drop it'],
  ['The user can run it in', 'You can run it in'],
  ['The user must sign in with', 'Sign in with'],
  ['The user must upgrade or', 'Upgrade or'],
  ['The user must choose another model', 'Choose another model'],
  ['The user should check their VPN', 'Check your VPN'],
  ['The user should inspect the other files', 'Inspect the other files'],
  ['Only if the user agrees: ', 'If you agree, run: '],
  ['work there, the user can run', 'work there, run'],
  ['the user can allow a path', 'you can allow a path'],
  ['the user can switch to Codex', 'you can switch to Codex'],
  ["or set their provider's key", "or set your provider's key"],
  ['if the user wants more', 'if you want more'],
  ["Codex has the user's own tools", 'Codex has your own tools'],
  [" · the user's own tools", ' · your own tools'],
  ['The user decides: take in', 'Take in'],
  ["because the user's edits cannot be parted", 'because your edits cannot be parted'],
  ["The user's uncommitted work is gone from", 'Your uncommitted work is gone from'],
  ["Left out (the user's own)", 'Left out (your own)'],
  ['changed by the user, and named by no task', 'changed by you, and named by no task'],
];

export const forPerson = (text: string) =>
  PHRASES.reduce((result, [forAgent, direct]) => result.replaceAll(forAgent, direct), text);
