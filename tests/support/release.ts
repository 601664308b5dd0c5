import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { checkout, SKILLS, scratch } from './world.ts';

/** Release 0.1.0, whose stored files every later one must open. */
const RELEASE = '56ba42f';

/** Builds that release from git's history, and returns a function that gives the path of either script. */
export function buildRelease() {
  const folder = path.join(scratch, RELEASE);
  if (!fs.existsSync(folder)) {
    fs.mkdirSync(folder);
    execFileSync('tar', ['x'], {
      cwd: folder,
      input: execFileSync('git', ['archive', RELEASE], { maxBuffer: 2 ** 28 }),
    });
    fs.symlinkSync(path.join(checkout, 'node_modules'), path.join(folder, 'node_modules'));
    execFileSync(process.execPath, ['build.mjs'], { cwd: folder });
  }
  return (name) => path.join(folder, 'skills', SKILLS[name], 'scripts', `${name}.mjs`);
}
