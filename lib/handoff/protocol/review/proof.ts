import { frame, lines } from '#base/text';
import type { Finding } from './findings.ts';
import { describeFinding } from './findings.ts';
import { isBlocking } from './levels.ts';

// A finding's `repro` exits non-zero while the fault is there. A run of it that has an output but no result could not run.

export interface Trial {
  reproduced?: boolean | undefined;
  output: string;
}

/** Those that have never run; or else, when the builder has no more to answer, those that showed a fault before. */
export function reprosDue(findings: Finding[]): Finding[] {
  const fresh = findings.filter(
    ({ repro, repro_output, answer }) => repro && repro_output === undefined && answer === undefined,
  );
  if (fresh.length > 0 || findings.some((finding) => isBlocking(finding) && finding.answer === undefined)) return fresh;
  return findings.filter(({ reproduced, after_fix, answer }) => reproduced && answer !== undefined && !after_fix);
}

export const withTrial = (finding: Finding, trial: Trial): Finding =>
  finding.repro_output === undefined
    ? { ...finding, reproduced: trial.reproduced, repro_output: trial.output }
    : { ...finding, after_fix: trial };

const wordFor = (reproduced: boolean | undefined, yes: string, no: string) =>
  reproduced === undefined ? 'its repro could not run' : reproduced ? yes : no;

const firstResult = ({ reproduced }: Finding) => wordFor(reproduced, 'reproduced', 'not reproduced');

export const latestResult = (finding: Finding) =>
  finding.after_fix
    ? `after the fix, ${wordFor(finding.after_fix.reproduced, 'it still reproduces', 'it no longer reproduces')}`
    : firstResult(finding);

/** The repro, and what each run of it showed. */
export function describeProof(finding: Finding): string {
  const { repro, repro_output: first, after_fix: second } = finding;
  const result = (words: string, output: string) => lines(`Result: ${words}.`, output && frame('repro-output', output));
  return lines(
    repro && frame('repro', repro),
    first !== undefined && result(firstResult(finding), first),
    second && result(latestResult(finding), second.reproduced === false ? '' : second.output),
  );
}

export const describeWithProof = (finding: Finding) => lines(describeFinding(finding), describeProof(finding));
