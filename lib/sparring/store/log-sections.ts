import { describeUsage, totalUsage } from '#agents/usage';
import { codeBlock, codeSpan, contained, inline } from '#base/markdown';
import { readStatus } from '#base/status-line';
import { counted, duration, lines, paragraphs } from '#base/text';
import { answered, type Round, type State } from '#sparring/debate/state';
import { type Citation, listCitations } from '#sparring/evidence/citations';
import type { RoundRecord } from './records.ts';

export const STATUSES = ['AGREE', 'CONTINUE', 'NEED_USER'] as const;

export const headingOf = (round: number, speaker: 'Claude' | 'Codex') => `## Round ${round} · ${speaker}`;

/** The line that closes a round begins with this. */
export const footerOf = (round: number) => `**Round ${round}** · `;

const table = (header: string[], rows: string[][]) =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

export function headerSection(state: State, provider?: string): string {
  const settings = {
    Project: state.project,
    Model: state.model ?? "Codex's default",
    Effort: state.effort ?? "Codex's default",
    Provider: provider,
    'Reply language': state.reply_language,
    Codex: state.use_user_config ? "read-only commands, with the user's own tools" : 'read-only, isolated',
    Started: state.created.slice(0, 10),
  };
  const rows = Object.entries(settings).flatMap(([name, value]) =>
    value ? [[name, inline(value.replaceAll('\\', '/'))]] : [],
  );
  return paragraphs(`# Sparring: ${inline(state.topic)}`, table(['Setting', 'Value'], rows));
}

/** Two spaces at the end of a line keep a renderer from running the next point into it. */
const spoken = (text: string) => contained(text).replace(/(?<=\S)\n(?=\**POINT )/g, '  \n');

function citationFaults(citations: Citation[]): string {
  const faults = citations.filter((citation) => citation.result !== 'found');
  return lines(...faults.map(({ text, result, detail }) => `- ⚠ ${codeSpan(text)} **${result}**: ${inline(detail)}`));
}

export const claudeSection = (round: number, record: RoundRecord) =>
  paragraphs(
    headingOf(round, 'Claude'),
    spoken(record.message),
    record.attached.length > 0 && `**Attached:** ${inline(record.attached.join('; '))}`,
    citationFaults(record.ownCitations),
  );

/** Everything below Codex's heading. */
export function codexSection(round: Round, record: RoundRecord): string {
  const found = record.citations.filter((citation) => citation.result === 'found');
  const facts = [`STATUS: ${round.status}`, duration(round.seconds), round.usage && describeUsage(round.usage)];
  return paragraphs(
    record.reply && spoken(readStatus(record.reply, STATUSES).body),
    round.error && `> ✖ ${inline(round.error)}`,
    record.citations.length > 0 && `**Citations checked:** ${found.length} of ${record.citations.length} found`,
    citationFaults(record.citations),
    found.length > 0 && codeBlock(listCitations(found, Infinity), 'text'),
    ...record.warnings.map((warning) => `> ⚠ ${inline(warning)}`),
    record.position && `### Claude's own view, sealed until Codex had answered\n\n${contained(record.position)}`,
    footerOf(round.round) + facts.filter(Boolean).join(' · '),
  );
}

export const totals = (state: State) =>
  `${counted(answered(state).length, 'round')} · ${describeUsage(totalUsage(state.rounds.map((round) => round.usage)))}`;

export function noteSection(state: State, title: string, message: string): string {
  const rows = state.points.map(({ id, state: fate, text }) => [inline(id), fate, inline(text)]);
  return paragraphs(
    `## ${/^round\s+\d/i.test(title) ? 'Note: ' : ''}${inline(title)}`,
    contained(message),
    rows.length > 0 && table(['Point', 'Fate', 'Objection'], rows),
    lines(...state.unread_codex.map((line) => `- ⚠ Never restated as a point: ${inline(line)}`)),
    `**In all:** ${totals(state)}`,
  );
}
