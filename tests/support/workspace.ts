// A synthetic pnpm workspace with the real husky, lint-staged, commitlint and prettier.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { tools } from './world.ts';

export const CHECK = 'pnpm -r test';

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const WORKSPACE = {
  '.gitignore': 'node_modules\n*.sqlite\n',
  'README.md': '# Synthetic workspace\n',
  'package.json': json({
    name: 'root',
    private: true,
    'lint-staged': { '*.js': ['prettier --write', 'node lint.cjs'] },
    commitlint: { extends: ['@commitlint/config-conventional'] },
  }),
  'lint.cjs':
    'for (const file of process.argv.slice(2)) if (/debugger/.test(require("fs").readFileSync(file))) throw "NO DEBUGGER in " + file;\n',
  'pnpm-workspace.yaml': 'packages:\n  - packages/*\n',
  '.husky/pre-commit': 'pnpm exec lint-staged\n',
  '.husky/commit-msg': 'pnpm exec commitlint --edit "$1"\n',
  'packages/lib/package.json': json({ name: 'lib', type: 'module', version: '1.0.0', main: 'index.js' }),
  'packages/lib/index.js': 'export const one = 1;\n',
  'packages/app/package.json': json({
    name: 'app',
    type: 'module',
    scripts: { test: 'node test.js' },
    dependencies: { lib: 'workspace:*' },
  }),
  'packages/app/test.js': 'import "lib";\n',
};

export const pnpm = (w, args, cwd = w.project) =>
  execFileSync(path.join(w.bin, 'pnpm'), args, { cwd, env: w.env, encoding: 'utf8', stdio: 'pipe' });

/** The tests have no registry, so the tools are linked from the tests' own package. */
export function installWorkspace(w) {
  fs.symlinkSync(path.join(tools, 'pnpm/bin/pnpm.cjs'), path.join(w.bin, 'pnpm'));
  pnpm(w, ['install', '--offline']);
  const link = (name) => {
    fs.mkdirSync(path.dirname(w.path(`node_modules/${name}`)), { recursive: true });
    fs.symlinkSync(path.join(tools, name), w.path(`node_modules/${name}`));
  };
  for (const name of ['husky', 'lint-staged', 'commitlint', 'prettier']) link(`.bin/${name}`);
  link('@commitlint');
  w.commitAll('chore: lock');
  pnpm(w, ['exec', 'husky']);
}
