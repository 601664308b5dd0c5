import { rejectedKey } from '../agents/codex/agent.ts';
import { providerName, providerOf, readCodexConfig } from '../agents/codex/config.ts';
import { type CodexSetup, codexInvocation, isDroppable } from '../agents/codex/invocation.ts';
import { UserError } from '../base/errors.ts';
import { isWindows } from '../base/paths.ts';
import { oneLine } from '../base/text.ts';
import type { Report } from '../cli/output.ts';
import { findCodex } from '../process/codex-program.ts';
import { type Probe, probeSandbox, runBriefly, versionOf } from '../safety/sandbox.ts';
import { UNPROVEN } from '../safety/secret-gate.ts';
import { deniable, homeSecrets } from '../safety/secret-home.ts';

export interface Diagnosis {
  name: string;
  result: 'ok' | 'warn' | 'fail';
  detail: string;
}

export const diagnosis = (
  name: string,
  isOk: boolean,
  good: string,
  bad: string,
  result: 'warn' | 'fail' = 'fail',
): Diagnosis => (isOk ? { name, result: 'ok', detail: good } : { name, result, detail: bad });

/** A refusal, such as a missing program, ends one examination but not the others. */
export function examine(name: string, examination: () => Diagnosis[]): Diagnosis[] {
  try {
    return examination();
  } catch (error) {
    if (error instanceof UserError) return [{ name, result: 'fail', detail: error.message }];
    throw error;
  }
}

/** With a real turn's arguments and an empty prompt, Codex checks its settings and stops short of any request. */
function launch(setup: CodexSetup, dropped: string[] = []): Diagnosis {
  const { stderr } = runBriefly(codexInvocation(setup, undefined, dropped));
  const rejected = rejectedKey(stderr);
  if (rejected && isDroppable(rejected) && !dropped.includes(rejected)) return launch(setup, [...dropped, rejected]);
  const remedy = `${oneLine(stderr, 300)} Update Codex, or mend its config.toml.`;
  return diagnosis('codex launch', /no prompt provided/i.test(stderr), "takes a real turn's arguments", remedy);
}

function signIn({ codex, config }: CodexSetup): Diagnosis {
  const variable = providerOf(config)?.env_key ?? (process.env.CODEX_API_KEY ? 'CODEX_API_KEY' : undefined);
  if (variable) {
    const missing = `${variable} is not set here. Set it, unless Codex's own .env file does.`;
    return diagnosis(
      'codex sign-in',
      Boolean(process.env[variable]),
      `key in ${variable} (not tried)`,
      missing,
      'warn',
    );
  }
  if (providerOf(config) && !providerOf(config)?.requires_openai_auth)
    return diagnosis('codex sign-in', true, "left to the provider's settings", '');
  const { status } = runBriefly({ file: codex.file, args: [...codex.args, 'login', 'status'] });
  return diagnosis(
    'codex sign-in',
    status === 0,
    'a login is stored (not tried)',
    'No login is stored. Run "codex login".',
    'warn',
  );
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

export const examineCodex = (project: string, codexBin: string | undefined) =>
  examine('codex', () => {
    const codex = findCodex(codexBin, project);
    const config = readCodexConfig();
    const probe = probeSandbox(codex, { 'windows.sandbox': config.windows?.sandbox });
    const denied = probe.hidesSecrets ? deniable(homeSecrets(), project) : undefined;
    const setup = { codex, config, project, confinement: { denied } };
    const choices = `provider ${providerName(config)}, model ${config.model ?? 'default'}, effort ${config.model_reasoning_effort ?? 'default'}`;
    const identity = `${versionOf(codex)} at ${codex.args.at(-1) ?? codex.file}; ${choices}`;
    return [{ name: 'codex', result: 'ok', detail: identity }, launch(setup), signIn(setup), ...sandbox(probe)];
  });

export function doctorReport(checks: Diagnosis[]): Report {
  const failed = checks.filter((check) => check.result === 'fail').map((check) => check.name);
  const rows = checks.map(({ name, result, detail }) => `${result.padEnd(4)}  ${name}: ${detail}`);
  return {
    text: [failed.length > 0 ? 'Not ready.' : 'Ready. Nothing was spent.', ...rows].join('\n'),
    data: { ok: failed.length === 0, checks },
    failure: failed.length > 0 ? `Failed: ${failed.join(', ')}.` : undefined,
  };
}
