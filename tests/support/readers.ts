import { readNotes } from '../../lib/handoff/notes.ts';
import { contained } from '../../lib/shared/markdown.ts';
import { readStatus } from '../../lib/shared/status-line.ts';
import { findMentions } from '../../lib/sparring/mentions.ts';
import { afterCodex } from '../../lib/sparring/points.ts';

export const READERS = {
  status: (text) => readStatus(text, ['AGREE']),
  points: (text) => afterCodex([], text),
  citations: (text) => [...findMentions(text)],
  notes: readNotes,
  markdown: contained,
};

// biome-ignore format: a table reads better in rows
export const HOSTILE_PIECES = [
  '\n', '\n', '\n\n', '\r', ' ', '    ', '\t', '\u2028', '`', '``', '```', '\n```\n', '~~~', '\\', '*', '_', '|', '\n|-|\n',
  '\n- ', '- ', '\n> ', '> ', '1. ', '# ', '\n## h', '\n---', '-', '=', '\n===', '$$', '&lt;', '\x1b[', '\x1b]',
  '<x>', '<img src=x>', '<!--', '<?', '<', '</tag>', '</tag-2>', '!', '[', ']', '(', ')', '](', ']:', '![a](b)', '[a](javascript:x)', '"',
  'http://a.b/', 'www.a.b', 'a', 'a/', '.', 'a.ts', ':', ':1', ',1', '1', '#L1', ' line ', 'line 1 of ', '%20', '中', '：',
  'STATUS: ', 'AGREE', 'POINT C1 open: ', '\nPOINT C1 open: ', 'POINT ', 'P0', '\n## P1\n', '[P1]', '\n### Fix Applied',
];
