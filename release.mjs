// Builds HEAD in a temporary folder, commits what users install to the branch `release`, and zips it into dist/.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { zipSync } from 'fflate';

process.chdir(path.dirname(fileURLToPath(import.meta.url)));

const BRANCH = 'release';

/** Claude Code reserves plugin names that start with "claude-", as the package's does. */
const PLUGIN = 'sparring-and-handoff';

/** A root SKILL.md would hide both skills from `skills add`, and a lockfile would make Claude Code run npm. */
const SHIPPED = ['skills', 'docs', 'README.md', 'CHANGELOG.md', 'LICENSE', '.gitattributes'];

const temp = fs.mkdtempSync(path.join(tmpdir(), 'release-'));
process.on('exit', () => fs.rmSync(temp, { recursive: true, force: true }));
const tree = path.join(temp, 'tree');
const read = (file) => fs.readFileSync(path.join(tree, file));

function git(args, env = process.env) {
  const { status, stdout, error } = spawnSync('git', args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 2] });
  if (error) throw error;
  if (status !== 0) process.exit(1);
  return stdout.trim();
}
const gitSucceeds = (...args) => spawnSync('git', args).status === 0;
const gitInTree = (...args) =>
  git(['--work-tree', tree, ...args], { ...process.env, GIT_INDEX_FILE: path.join(temp, 'index') });

function buildHead() {
  fs.mkdirSync(tree);
  gitInTree('read-tree', 'HEAD');
  gitInTree('checkout-index', '--all');
  fs.symlinkSync(path.resolve('node_modules'), path.join(tree, 'node_modules'), 'junction');
  execFileSync(process.execPath, [path.join(tree, 'build.mjs')], { stdio: 'inherit' });
}

/** Claude Code and Codex read the same two files. `skills` is needed only where the folders are not in skills/. */
function pluginManifests({ version, description, license }, skills) {
  const name = PLUGIN;
  const author = { name: `The ${name} authors` };
  const json = (value) => Buffer.from(`${JSON.stringify(value, null, 2)}\n`);
  return {
    '.claude-plugin/plugin.json': json({ name, version, description, author, license, skills }),
    '.claude-plugin/marketplace.json': json({
      name,
      description,
      owner: author,
      plugins: [{ name, description, source: './' }],
    }),
  };
}

/** Installers pull the branch, so each release must descend from the published one. */
function lastRelease() {
  const [local, published] = [`refs/heads/${BRANCH}`, `refs/remotes/origin/${BRANCH}`];
  if (gitSucceeds('merge-base', '--is-ancestor', published, local)) return local;
  return [published, local].find((ref) => gitSucceeds('show-ref', '--verify', ref));
}

function commitRelease(pkg) {
  fs.mkdirSync(path.join(tree, '.claude-plugin'));
  for (const [file, content] of Object.entries(pluginManifests(pkg))) fs.writeFileSync(path.join(tree, file), content);
  gitInTree('read-tree', '--empty');
  gitInTree('add', '--force', '--', ...SHIPPED, '.claude-plugin');
  const id = gitInTree('write-tree');

  const last = lastRelease();
  if (last && git(['rev-parse', `${last}^{tree}`]) === id) return last;
  if (last && JSON.parse(git(['show', `${last}:.claude-plugin/plugin.json`])).version === pkg.version)
    console.error(`The last release is ${pkg.version} too. Claude Code upgrades only when the version rises.`);
  const message = `Release ${pkg.version}\n\nBuilt from ${git(['rev-parse', 'HEAD'])}.`;
  // The commit is the build's, so whoever only wants the zip needs no identity in git.
  return git([
    '-c',
    `user.name=${PLUGIN}`,
    '-c',
    'user.email=release@example.invalid',
    'commit-tree',
    id,
    ...(last ? ['-p', last] : []),
    '-m',
    message,
  ]);
}

/** The zip is unpacked among the user's own skills: ours lie at its top, and the README in a folder of its own. */
function writeZip(pkg) {
  const files = gitInTree('ls-files', '-z', '--', ...SHIPPED).split('\0');
  const place = (file) => (file.startsWith('skills/') ? file.slice('skills/'.length) : `${PLUGIN}/${file}`);
  const entries = Object.fromEntries(files.filter(Boolean).map((file) => [place(file), read(file)]));
  const skills = fs.readdirSync(path.join(tree, 'skills')).map((skill) => `./${skill}`);
  const zip = `dist/${pkg.name}-${pkg.version}.zip`;
  fs.mkdirSync('dist', { recursive: true });
  fs.writeFileSync(zip, zipSync({ ...entries, ...pluginManifests(pkg, skills) }));
  return zip;
}

if (git(['--no-optional-locks', 'status', '--porcelain']))
  console.error('The release is built from HEAD, without your uncommitted changes.');
buildHead();
const pkg = JSON.parse(read('package.json'));
// Unlike update-ref, this refuses to move a branch that is checked out.
git(['branch', '--force', '--no-track', BRANCH, commitRelease(pkg)]);
console.log(`The branch ${BRANCH} holds ${pkg.version}, and so does:\n${writeZip(pkg)}`);
