import { type Cli, type Diagnosis, diagnosis } from '#agents/agent';
import { once } from '#base/once';
import { oneLine } from '#base/text';
import { type Program, runBriefly, versionOf } from '#process/programs';
import type { Access } from '#safety/access';
import { findCodex } from '#safety/codex-program';
import { providerName, providerOf, readCodexConfig } from './config.ts';
import { foldCodexLine } from './events.ts';
import { codexInvocation, isDroppable } from './invocation.ts';

function droppable(stderr: string): string | undefined {
  const rejected = stderr.match(/unknown configuration field `([^`]+)`/)?.[1];
  return rejected && isDroppable(rejected) ? rejected : undefined;
}

/** With a real turn's arguments and an empty prompt, Codex checks its settings and stops short of any request. */
function launch(codex: Program, access: Access, dropped: string[] = []): Diagnosis {
  const { stderr } = runBriefly(
    codexInvocation(codex, readCodexConfig(), { access, prompt: () => '' }, undefined, dropped),
  );
  const rejected = droppable(stderr);
  if (rejected && !dropped.includes(rejected)) return launch(codex, access, [...dropped, rejected]);
  const remedy = `${oneLine(stderr, 300)} Update Codex, or correct its config.toml.`;
  return diagnosis('codex launch', /no prompt provided/i.test(stderr), "takes a real turn's arguments", remedy);
}

function signIn(codex: Program): Diagnosis {
  const provider = providerOf(readCodexConfig());
  const variable = provider?.env_key ?? (process.env.CODEX_API_KEY ? 'CODEX_API_KEY' : undefined);
  const found = (isOk: boolean, good: string, bad: string) => diagnosis('codex sign-in', isOk, good, bad, 'warn');
  if (variable)
    return found(
      Boolean(process.env[variable]),
      `key in ${variable} (not tried)`,
      `${variable} is not set here. Set it, unless Codex's own .env file does.`,
    );
  if (provider && !provider.requires_openai_auth) return found(true, "left to the provider's settings", '');
  const { status } = runBriefly({ file: codex.file, args: [...codex.args, 'login', 'status'] });
  return found(status === 0, 'a login is stored (not tried)', 'No login is stored. Run "codex login".');
}

export function codexCli(project: string, codexBin: string | undefined): Cli {
  const program = once(() => findCodex(codexBin, project));
  return {
    name: 'Codex',
    program,
    invocation: (turn, thread, dropped) => codexInvocation(program(), readCodexConfig(), turn, thread, dropped),
    fold: foldCodexLine,
    lostThread: /no rollout found|is archived/,
    droppable,
    isUsageCumulative: true,
    rateLimitWaits: [2, 5, 15, 40],
    diagnose(access) {
      const [codex, config] = [program(), readCodexConfig()];
      const choices = `provider ${providerName(config)}, model ${config.model ?? 'default'}, effort ${config.model_reasoning_effort ?? 'default'}`;
      const detail = `${versionOf(codex)} at ${codex.args.at(-1) ?? codex.file}; ${choices}`;
      return [{ name: 'codex', result: 'ok', detail }, launch(codex, access), signIn(codex)];
    },
  };
}
