import { type Diagnosis, diagnosis } from '#agents/agent';
import { claudeAgent, codexAgent, windowsSandbox } from '#agents/agents';
import { UserError } from '#base/errors';
import { isWindows } from '#base/paths';
import type { Report } from '#cli/output';
import { buildAccess, type Sandbox } from '#safety/access';
import { findCodex } from '#safety/codex-program';
import { PROFILE_REPLACED, type Probe, probeSandbox, sandboxFrom } from '#safety/probe';
import { sandboxDidNotStart } from '#safety/sandbox';
import { UNPROVEN } from '#safety/secrets/gate';

/** A refusal, such as a missing program, ends one examination but not the others. */
export function examine(name: string, examination: () => Diagnosis[]): Diagnosis[] {
  try {
    return examination();
  } catch (error) {
    if (error instanceof UserError) return [{ name, result: 'fail', detail: error.message }];
    throw error;
  }
}

function describeProbe(probe: Probe): Diagnosis[] {
  const onWindows = 'Set sandbox = "elevated" or "unelevated" under [windows] in config.toml.';
  const noStart = isWindows ? `It did not start (${probe.detail}). ${onWindows}` : sandboxDidNotStart(probe.detail);
  const seen = (name: string, isOk: boolean, otherwise: string) =>
    diagnosis(`sandbox ${name}`, isOk, 'yes', otherwise, 'warn');
  return [
    diagnosis('sandbox reads', probe.reads, 'yes', noStart),
    diagnosis(
      'sandbox blocks writes',
      probe.blocksWrites,
      'yes',
      !probe.reads ? 'Not shown.' : `A write went through. ${isWindows ? onWindows : PROFILE_REPLACED}`,
    ),
    seen('hides secrets', probe.hidesSecrets, `${UNPROVEN} Each match in a project needs "allow secrets".`),
    seen(
      'hides the rest of the disk',
      probe.hasAllowList,
      'Not shown, so files outside the project can be read, apart from known secrets if those are hidden.',
    ),
    seen('has a private loopback', probe.hasLoopback, 'Not shown, so tests that listen need "allow network".'),
  ];
}

/** The agents get no prompt here, so nothing in the project needs to be looked for or confirmed. */
const accessFor = (project: string, sandbox?: Sandbox) =>
  buildAccess({ scan: { project, folders: new Map(), matches: [] }, seat: 'doctor', sandbox });

export const examineCodex = (project: string, codexBin: string | undefined) =>
  examine('codex', () => {
    const codex = findCodex(codexBin, project);
    const probe = probeSandbox(codex, { 'windows.sandbox': windowsSandbox() });
    return [
      ...codexAgent(project, codexBin).diagnose(accessFor(project, sandboxFrom(codex, probe))),
      ...describeProbe(probe),
    ];
  });

export const examineClaude = (project: string) =>
  examine('claude', () => claudeAgent(project).diagnose(accessFor(project)));

export function doctorReport(checks: Diagnosis[]): Report {
  const failed = checks.filter((check) => check.result === 'fail').map((check) => check.name);
  const rows = checks.map(({ name, result, detail }) => `${result.padEnd(4)}  ${name}: ${detail}`);
  return {
    text: [failed.length > 0 ? 'Not ready.' : 'Ready. Nothing was spent.', ...rows].join('\n'),
    data: { ok: failed.length === 0, checks },
    failure: failed.length > 0 ? `Failed: ${failed.join(', ')}.` : undefined,
  };
}
