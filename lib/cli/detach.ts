import { spawn } from 'node:child_process';
import { realPath } from '#base/paths';
import { readHolder } from '#process/lock-holder';
import { asProgram } from '#process/programs';
import { isTerminal, write } from './output.ts';

const POLL_MS = 50;

/**
 * Repeats this very command in a process that can outlive us, and passes on its answer and exit code.
 * Returns false if it is still at work after `maxWait` seconds.
 */
export function runDetached(lockFile: string, maxWait: number, extraArgs: string[] = []): Promise<boolean> {
  const self = asProgram(realPath(process.argv[1] ?? ''));
  const script = self.args.with(-1, process.argv[1] ?? '');
  const args = process.argv.slice(2).filter((argument) => argument !== '--detach');
  // A host waits until its pipes close, so the worker must not inherit them.
  const worker = spawn(self.file, [...script, ...args.toSpliced(args[0] === '--routine' ? 1 : 0, 0, ...extraArgs)], {
    detached: true,
    windowsHide: true,
    env: { ...process.env, CLAUDE_CODEX_DETACHED: '1' },
    stdio: [args.some((argument) => /(^|=)-$/.test(argument)) ? 0 : 'ignore', 'pipe', isTerminal(2) ? 2 : 'pipe'],
  });
  worker.stdout?.on('data', (bytes: Buffer) => write(1, bytes));
  worker.stderr?.on('data', (bytes: Buffer) => write(2, bytes));

  return new Promise((resolve, reject) => {
    let timer = setTimeout(leaveOnceUnderway, Math.min(maxWait * 1000, 2 ** 31 - 1));

    // Until the worker has an agent running it may still refuse, and nobody else would hear why.
    function leaveOnceUnderway(): void {
      const owner = readHolder(lockFile)?.owner;
      if (owner?.pid !== worker.pid || !owner?.agent) {
        timer = setTimeout(leaveOnceUnderway, POLL_MS);
        return;
      }
      worker.stdout?.destroy();
      worker.stderr?.destroy();
      worker.unref();
      resolve(false);
    }

    worker.on('error', reject).on('close', (code, signal) => {
      clearTimeout(timer);
      if (signal) write(2, `The detached process was ended by ${signal}. The next command picks up what it left.\n`);
      process.exitCode = code ?? 2;
      resolve(true);
    });
  });
}
