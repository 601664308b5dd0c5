// Zips the built skill folders, to be unpacked straight into ~/.claude/skills.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { zipSync } from 'fflate';

const { name, version } = JSON.parse(readFileSync('package.json', 'utf8'));
const files = readdirSync('skills', { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => statSync(`skills/${file}`).isFile());

const zip = `dist/${name}-${version}.zip`;
mkdirSync('dist', { recursive: true });
writeFileSync(zip, zipSync(Object.fromEntries(files.sort().map((file) => [file, readFileSync(`skills/${file}`)]))));
console.log(zip);
