import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { checkout, SKILLS, scratch, tools } from './world.ts';

/** Release 0.1.0, whose stored files every later one must open. */
const RELEASE = '56ba42f';

/** Builds that release from git's history, and returns a function that gives the path of either script. */
export function buildRelease() {
  const folder = path.join(scratch, 'releases', RELEASE);
  if (!fs.existsSync(folder)) {
    fs.mkdirSync(folder, { recursive: true });
    // The tests' own tools have the one library that it needs and today's source does not.
    fs.symlinkSync(tools, path.join(folder, '../node_modules'));
    execFileSync('tar', ['x'], {
      cwd: folder,
      input: execFileSync('git', ['archive', RELEASE], { maxBuffer: 2 ** 28 }),
    });
    fs.symlinkSync(path.join(checkout, 'node_modules'), path.join(folder, 'node_modules'));
    execFileSync(process.execPath, ['build.mjs'], { cwd: folder });
  }
  return (name) => path.join(folder, 'skills', SKILLS[name], 'scripts', `${name}.mjs`);
}
