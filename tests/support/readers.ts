import { contained } from '../../lib/base/markdown.ts';
import { readStatus } from '../../lib/base/status-line.ts';
import { readNotes } from '../../lib/handoff/protocol/review/notes.ts';
import { afterPartner } from '../../lib/sparring/debate/points.ts';
import { findMentions } from '../../lib/sparring/evidence/mentions.ts';

export const READERS = {
  status: (text) => readStatus(text, ['AGREE']),
  points: (text) => afterPartner([], text),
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
  '\n| P1 | a |', '\nSeverity: P1', '\n- File: a', 'no ', 'critical ', '**', '\nPOINT C1 ', '\nSTATUS: AGREE', '`, `:1', '\n## Resolved',
];

// biome-ignore format: a table reads better in rows
const OPENINGS = [
  'None', 'None.', 'nil', '0', 'Empty', 'N/A', 'Nothing', 'No issues', 'No', 'Resolved', 'Closed', 'Fixed', 'Fix applied', 'Summary',
  'Overall', 'Style', 'All good', 'Open', 'withdrawn', 'accepted', '无', '没有问题', '已修复', 'なし', '✅', 'The',
];
const JOINTS = [' ', ' ', ' ', '-', ', ', ': ', ' — ', '! ', '，', '; '];
// biome-ignore format: a table reads better in rows
const WORDS = [
  'is', 'not', 'resolved', 'closed', 'fixed', 'none', 'twice', 'found', '(see above)', '`nil`', 'a.go:12', '0', '已解决', '问题', 'état', '🙂',
];
const FAULTS = ['crashes', 'leaks', '崩溃', 'ломается'];

/** A synthetic objection, made of the words that a careless reader takes for "nothing to report". */
export function sentence(random) {
  const words = Array.from({ length: random.below(6) }, () => random.pick(WORDS));
  words.splice(random.below(words.length + 1), 0, random.pick(FAULTS));
  return random.pick(OPENINGS) + words.map((word) => random.pick(JOINTS) + word).join('');
}
