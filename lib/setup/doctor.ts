import { type Diagnosis, diagnosis } from '#agents/agent';
import { claudeAgent, codexAgent, codexDefaults } from '#agents/agents';
import { UserError } from '#base/errors';
import { isWindows } from '#base/paths';
import type { Report } from '#cli/output';
import { findCodex } from '#process/codex-program';
import { buildAccess, UNPROVEN } from '#safety/access';
import { type Probe, probeSandbox } from '#safety/sandbox';

/** A refusal, such as a missing program, ends one examination but not the others. */
export function examine(name: string, examination: () => Diagnosis[]): Diagnosis[] {
  try {
    return examination();
  } catch (error) {
    if (error instanceof UserError) return [{ name, result: 'fail', detail: error.message }];
    throw error;
  }
}

function sandbox(probe: Probe): Diagnosis[] {
  const remedy = isWindows
    ? 'Set sandbox = "elevated" or "unelevated" under [windows] in config.toml.'
    : 'Update Codex; on Linux, allow unprivileged user namespaces for bubblewrap.';
  const unconfined = `${probe.reads ? 'A write went through' : 'Not shown'}. ${remedy}`;
  return [
    diagnosis('sandbox reads', probe.reads, 'yes', `It did not start (${probe.detail}). ${remedy}`),
    diagnosis('sandbox blocks writes', probe.blocksWrites, 'yes', unconfined),
    diagnosis(
      'sandbox hides secrets',
      probe.hidesSecrets,
      'yes',
      `${UNPROVEN} Each match in a project needs "allow secrets".`,
      'warn',
    ),
  ];
}

/** The agents get no prompt here, so nothing in the project needs to be looked for or confirmed. */
const accessFor = (project: string, isProven: boolean) =>
  buildAccess({ scan: { project, folders: new Map(), matches: [] }, isProven, allowCommand: '' });

export const examineCodex = (project: string, codexBin: string | undefined) =>
  examine('codex', () => {
    const probe = probeSandbox(findCodex(codexBin, project), { 'windows.sandbox': codexDefaults().windowsSandbox });
    return [...codexAgent(project, codexBin).diagnose(accessFor(project, probe.hidesSecrets)), ...sandbox(probe)];
  });

export const examineClaude = (project: string) =>
  examine('claude', () => claudeAgent(project).diagnose(accessFor(project, false)));

export function doctorReport(checks: Diagnosis[]): Report {
  const failed = checks.filter((check) => check.result === 'fail').map((check) => check.name);
  const rows = checks.map(({ name, result, detail }) => `${result.padEnd(4)}  ${name}: ${detail}`);
  return {
    text: [failed.length > 0 ? 'Not ready.' : 'Ready. Nothing was spent.', ...rows].join('\n'),
    data: { ok: failed.length === 0, checks },
    failure: failed.length > 0 ? `Failed: ${failed.join(', ')}.` : undefined,
  };
}
