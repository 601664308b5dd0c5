import path from 'node:path';
import { describeUsage, totalUsage } from '#agents/usage';
import { codeBlock, codeSpan, contained, inline } from '#base/markdown';
import { readStatus } from '#base/status-line';
import { counted, duration, lines, paragraphs } from '#base/text';
import { answerTo, labelOf } from '#sparring/debate/points';
import { namesOf } from '#sparring/debate/speakers';
import { answered, type Round, type State } from '#sparring/debate/state';
import { type Citation, listCitations } from '#sparring/evidence/citations';
import { linkTo, withoutLocalPaths } from './local-paths.ts';
import type { RoundRecord } from './records.ts';

export const STATUSES = ['AGREE', 'CONTINUE', 'NEED_USER'] as const;

/** The link leads to the rest. */
const MAX_LOGGED_LINES = 8;

export const headingOf = (round: number, speaker: string) => `## Round ${round} · ${speaker}`;

/** The line that closes a round begins with this. */
export const footerOf = (round: number) => `**Round ${round}** · `;

const table = (header: string[], rows: string[][]) =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

export function headerSection(state: State, provider?: string): string {
  const settings = [
    path.basename(state.project),
    state.created.slice(0, 10),
    `partner: ${namesOf(state).partner}, ${state.use_user_config ? "read-only commands, with the user's own tools" : 'read-only, isolated'}`,
    `model: ${state.model ?? 'default'}`,
    state.effort && `effort: ${state.effort}`,
    provider && `provider: ${provider}`,
    `replies in ${state.reply_language}`,
  ];
  return paragraphs(
    `# Sparring: ${inline(withoutLocalPaths(state, state.topic))}`,
    `Project: ${inline(settings.filter(Boolean).join(' · '))}`,
  );
}

/** Two spaces at the end of a line keep a renderer from running the next point into it. */
const spoken = (text: string) => contained(text).replace(/(?<=\S)\n(?=\**POINT )/g, '  \n');

type Shared = (text: string) => string;

function citationFaults(citations: Citation[], shared: Shared): string {
  const faults = citations.filter((citation) => citation.result !== 'found');
  return lines(
    ...faults.map(({ text, result, detail }) => `- ⚠ ${codeSpan(shared(text))} **${result}**: ${inline(detail)}`),
  );
}

const foundAmong = (citations: Citation[]) => citations.filter((citation) => citation.result === 'found');

function citationLinks(state: State, found: Citation[], shared: Shared): string {
  const links = found.map(({ path: file, line, lastLine = line }) => {
    const label = codeSpan(`${shared(file)}:${line}${lastLine > line ? `-${lastLine}` : ''}`);
    const target = linkTo(state, file, line, lastLine);
    return target ? `[${label}](${target})` : label;
  });
  return links.join(', ');
}

function citesLine(state: State, citations: Citation[], shared: Shared): string {
  const links = citationLinks(state, foundAmong(citations), shared);
  return links && `**Cites:** ${links}`;
}

function opening(citation: Citation, shared: Shared): Citation {
  const rows = citation.detail.split('\n');
  const shown =
    rows.length > MAX_LOGGED_LINES
      ? [...rows.slice(0, MAX_LOGGED_LINES), `… to line ${citation.lastLine ?? '…'}`]
      : rows;
  return { ...citation, path: shared(citation.path), detail: shown.join('\n') };
}

export function leadSection(state: State, round: number, record: RoundRecord): string {
  const shared = (text: string) => withoutLocalPaths(state, text, record.outside);
  return paragraphs(
    headingOf(round, namesOf({ ...state, lead: record.lead }).lead),
    spoken(shared(record.message)),
    record.attached.length > 0 && `**Attached:** ${inline(shared(record.attached.join('; ')))}`,
    citesLine(state, record.ownCitations, shared),
    citationFaults(record.ownCitations, shared),
  );
}

/** Everything below the partner's heading. */
export function partnerSection(state: State, round: Round, record: RoundRecord): string {
  const shared = (text: string) => withoutLocalPaths(state, text, record.outside);
  const { lead, partner } = namesOf({ ...state, lead: record.lead });
  const found = foundAmong(record.citations);
  const tally = `**Citations checked:** ${found.length} of ${record.citations.length} found`;
  const commands = record.commands.map(
    ({ command, exitCode }) => `[exit ${exitCode ?? 'unknown'}] ${shared(command).replaceAll('\n', '\n    ')}`,
  );
  const facts = [
    `STATUS: ${round.status}`,
    duration(round.seconds),
    round.usage && describeUsage(round.usage),
    round.effort && `effort: ${inline(round.effort)}`,
  ];
  return paragraphs(
    record.reply && spoken(shared(readStatus(record.reply, STATUSES).body)),
    round.error && `> ✖ ${inline(shared(round.error))}`,
    record.citations.length > 0 && (found.length > 0 ? `${tally}: ${citationLinks(state, found, shared)}` : tally),
    citationFaults(record.citations, shared),
    found.length > 0 &&
      codeBlock(
        listCitations(
          found.map((citation) => opening(citation, shared)),
          Infinity,
        ),
        'text',
      ),
    commands.length > 0 && `**Commands that ${partner} ran:**\n\n${codeBlock(commands.join('\n'), 'text')}`,
    ...record.warnings.map((warning) => `> ⚠ ${inline(shared(warning))}`),
    record.position &&
      `### ${lead}'s own view, sealed until ${partner} had answered\n\n${spoken(shared(record.position))}`,
    footerOf(round.round) + facts.filter(Boolean).join(' · '),
  );
}

export const totals = (state: State) =>
  `${counted(answered(state).length, 'round')} · ${describeUsage(totalUsage(state.rounds.map((round) => round.usage)))}`;

export function noteSection(
  state: State,
  title: string,
  message: string,
  citations: Citation[],
  outside: string[],
): string {
  const shared = (text: string) => withoutLocalPaths(state, text, outside);
  const cell = (text = '') => inline(shared(text.replace(/^\s*(`{3,}|~{3,})\w*$/gm, '')));
  const rows = state.points.map((point) => [
    inline(labelOf(point)),
    point.state,
    cell(point.text),
    cell(answerTo(point)),
  ]);
  return paragraphs(
    `## ${/^round\s+\d/i.test(title) ? 'Note: ' : ''}${inline(title)}`,
    contained(shared(message)),
    rows.length > 0 && table(['Point', 'Fate', 'Objection', 'Answer'], rows),
    citesLine(state, citations, shared),
    lines(...state.unread_codex.map((line) => `- ⚠ Never restated as a point: ${cell(line)}`)),
    `**In all:** ${totals(state)}`,
  );
}
