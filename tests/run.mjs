// Builds the scripts, installs the real CLIs if need be, and runs the tests, the demo, the benchmark or the fault run.
//   node tests/run.mjs test [files or node --test options]
//   node tests/run.mjs unit [node --test options]     (needs neither the build nor the CLIs)
//   node tests/run.mjs demo | bench | faults
import { execSync, spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';

const [job, ...rest] = process.argv.slice(2);

function installTools() {
  const [wanted, installed] = ['tests/tools/package-lock.json', 'tests/tools/node_modules/.installed-lock'];
  if (existsSync(installed) && readFileSync(installed).equals(readFileSync(wanted))) return;
  console.error('Installing the real Codex and Claude Code for the tests (about 700 MB, once).');
  execSync('npm ci --no-audit --no-fund', { cwd: 'tests/tools', stdio: ['ignore', 2, 2] });
  copyFileSync(wanted, installed);
}

/** Where the system allows it, everything runs in a network namespace that has only loopback. */
function loopbackOnly() {
  const prefix = ['unshare', '-n', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  return spawnSync(prefix[0], [...prefix.slice(1), 'true']).status === 0 ? prefix : [];
}

// Node 20 expands no glob, and neither does the shell on Windows.
function testsIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const name = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : testsIn(name);
    return name.endsWith('.test.ts') ? [name] : [];
  });
}

function testRun(folder) {
  const files = rest.some((word) => !word.startsWith('-')) ? [] : testsIn(folder);
  return ['--test', '--test-concurrency=2', ...rest, ...files];
}

const folder = { test: 'tests', unit: 'tests/unit' }[job];
const target = folder ? testRun(folder) : [`tests/${job}/main.ts`, ...rest];

if (job !== 'unit') {
  await import('../build.mjs');
  installTools();
}
const [program, ...args] = [...loopbackOnly(), process.execPath, '--import', 'tsx', ...target];
process.exitCode = spawnSync(program, args, { stdio: 'inherit' }).status ?? 1;
