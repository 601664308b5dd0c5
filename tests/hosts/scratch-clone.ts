import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { checkout, scratch } from '../support/world.ts';

/** A repository with this checkout's HEAD as its only branch, in which a release disturbs nobody. */
export function scratchClone() {
  const folder = fs.mkdtempSync(path.join(scratch, 'a clone '));
  const env = { PATH: process.env.PATH, HOME: fs.mkdtempSync(path.join(scratch, 'home')), GIT_CONFIG_NOSYSTEM: '1' };
  const options = { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' };
  const git = (...args) => execFileSync('git', args, options).trim();
  git('init', '-q', '-b', 'main');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.invalid');
  git('pull', '-q', checkout, 'HEAD');
  fs.symlinkSync(path.join(checkout, 'node_modules'), path.join(folder, 'node_modules'));

  const manifest = path.join(folder, 'package.json');
  return {
    folder,
    git,
    setVersion(version) {
      fs.writeFileSync(manifest, JSON.stringify({ ...JSON.parse(fs.readFileSync(manifest, 'utf8')), version }));
      git('commit', '-qam', version);
    },
    release() {
      const { status, stdout, stderr } = spawnSync('npm', ['run', '--no-update-notifier', 'release'], options);
      const zip = path.join(folder, stdout.trim().split('\n').at(-1));
      return { code: status, stderr, all: stdout + stderr, zip };
    },
  };
}
