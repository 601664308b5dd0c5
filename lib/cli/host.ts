import { mkdirSync, writeFileSync } from 'node:fs';
import { succeeds } from '#base/errors';
import { once } from '#base/once';
import { storePath, withSlashes } from '#base/paths';

/** The agent that runs this command, if any. Codex passes on the variables of a Claude Code that started it. */
export function hostTool(): 'claude' | 'codex' | undefined {
  if (process.env.CODEX_THREAD_ID || process.env.CODEX_CI || process.env.CODEX_SANDBOX_NETWORK_DISABLED) return 'codex';
  return process.env.CLAUDECODE ? 'claude' : undefined;
}

/** Either host's variables also reach commands outside its sandbox, so what tells is whether our store can be written. */
const isStoreWritable = () =>
  succeeds(() => {
    mkdirSync(storePath(), { recursive: true });
    writeFileSync(storePath('writable'), '');
  });

/** How to get out of the host's sandbox, if this command is inside one. */
export const hostSandboxAdvice = once(() => {
  const host = process.env.SANDBOX_RUNTIME ? 'claude' : hostTool();
  if (!host || (host === 'claude' && !process.env.SANDBOX_RUNTIME) || isStoreWritable()) return undefined;
  const script = withSlashes(process.argv[1] ?? '');
  return host === 'claude'
    ? `This cannot work inside Claude Code's sandbox. The user can add ${JSON.stringify(`node "${script}" *`)} to sandbox.excludedCommands in their settings.json.`
    : `This cannot work inside Codex's sandbox. Run it again with sandbox_permissions "require_escalated", for the user to approve; their lasting rule is prefix_rule(pattern=${JSON.stringify(['node', script, '--routine'])}, decision="allow").`;
});
