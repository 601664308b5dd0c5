import path from 'node:path';
import { entriesOf, isFile, isFolder } from '#base/files';
import { isWindows, upwardsFrom } from '#base/paths';
import { asProgram, locate, type Program } from '#process/programs';

/**
 * The native binary behind npm's `codex.js`. That launcher costs a second Node start-up, and orphans Codex when it is
 * killed. It finds the binary in a package for the platform, or in its own `vendor` folder.
 */
function nativeBinary(launcher: string): string | undefined {
  if (path.basename(launcher) !== 'codex.js') return undefined;
  const inPackage = `node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`;
  const places = [...upwardsFrom(path.dirname(launcher))].map((folder) => path.join(folder, inPackage));
  const vendor = places.find(isFolder) ?? path.join(launcher, '../../vendor');
  const targets = entriesOf(vendor).filter(({ name }) =>
    name.startsWith(process.arch === 'arm64' ? 'aarch64' : 'x86_64'),
  );
  if (targets.length !== 1) return undefined;
  return targets.map(({ name }) => path.join(vendor, name, 'bin', isWindows ? 'codex.exe' : 'codex')).find(isFile);
}

export function findCodex(chosen: string | undefined, project: string): Program {
  const file = locate({
    name: 'codex',
    chosen: chosen ?? (process.env.CODEX_BIN || undefined),
    project,
    remedy: 'Install Codex with "npm install -g @openai/codex", or name it with --codex-bin or CODEX_BIN.',
  });
  return asProgram(nativeBinary(file) ?? file);
}
