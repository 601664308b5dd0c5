// Bundles each entry script into its skill folder, with the licence notices of what it inlines.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

process.chdir(path.dirname(fileURLToPath(import.meta.url)));

const SKILLS = { sparring: 'skills/sparring', handoff: 'skills/codex-claude-handoff' };

// `npm install -g <git URL>` runs this without the dev dependencies.
if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --prefix . --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}
const { build } = await import('esbuild');
const { tsImport } = await import('tsx/esm/api');

/**
 * An `import` of a built-in runs at start-up whichever command is called, and reads every lazy export, which loads
 * streams, promises and crypto. This turns each into a `require` that runs when the code that needs it is loaded.
 */
const builtInsOnDemand = {
  name: 'built-ins on demand',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path: name }) => ({ path: name.slice('node:'.length), namespace: 'node' }));
    onLoad({ filter: /^/, namespace: 'node' }, async ({ path: name }) => {
      const members = Object.keys(await import(`node:${name}`)).filter((member) => member !== 'default');
      // These two take 2 ms each to load, and many commands that may need them do not. We use only their functions.
      if (name === 'crypto' || name === 'child_process') {
        const calls = members.map(
          (member) => `export const ${member} = (...args) => builtIn('node:${name}').${member}(...args);`,
        );
        return { contents: calls.join('\n') };
      }
      const statements = [
        `const ${name} = builtIn('node:${name}');`,
        `export default ${name};`,
        ...members.map((member) => `export const ${member} = /* @__PURE__ */ Reflect.get(${name}, '${member}');`),
      ];
      return { contents: statements.join('\n') };
    });
  },
};

/** A `.precomputed.ts` file exports plain data. It runs here, so that the libraries that make the data are not shipped. */
const precomputed = {
  name: 'precomputed',
  setup({ onLoad }) {
    onLoad({ filter: /\.precomputed\.ts$/ }, async ({ path: file }) => ({
      contents: JSON.stringify(await tsImport(pathToFileURL(file).href, import.meta.url)),
      loader: 'json',
    }));
  },
};

/**
 * The decoding library's variant for browsers is 30 KB smaller, since it uses the runtime's own TextDecoder. It is given
 * that class alone: it also looks for the stream classes, and the mere look loads all of Node's web streams.
 */
const nativeDecoder = {
  name: 'native decoder',
  setup({ onLoad }) {
    onLoad({ filter: /encoding-browser\.js$/ }, ({ path: file }) => {
      const source = readFileSync(file.replace(/js$/, 'browser.js'), 'utf8');
      return { contents: source.replace('= globalThis', '= { TextDecoder: globalThis.TextDecoder }') };
    });
  },
};

const BANNER = `#!/usr/bin/env node
const builtIn = process.getBuiltinModule ?? (await import("node:module")).createRequire(import.meta.url);`;

/** V8 reads a source that is all ASCII at one byte a character. What esbuild leaves unescaped is in patterns and comments. */
const asAscii = (source) =>
  source.replace(/[^ -~\s]|[\u2028\u2029]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

function notices(metafile) {
  const inlined = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inlined.flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const sections = [...folders].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${name} ${version}\n\n${readFileSync(`${folder}/${licence}`, 'utf8').trim()}`;
  });
  return `${['The script in this folder includes these libraries.', ...sections].join(`\n\n${'-'.repeat(79)}\n\n`)}\n`;
}

/** Lets `install` tell its own files from the user's. The digest is the one in lib/base/digest.ts. */
function manifest(folder) {
  const files = readdirSync(folder, { recursive: true })
    .map((name) => name.replaceAll('\\', '/'))
    .filter((name) => name !== 'scripts/files.json' && statSync(`${folder}/${name}`).isFile());
  const digest = (name) =>
    createHash('sha256')
      .update(readFileSync(`${folder}/${name}`))
      .digest('hex');
  return `${JSON.stringify(Object.fromEntries(files.sort().map((name) => [name, digest(name)])), null, 2)}\n`;
}

const SETTINGS = {
  bundle: true,
  write: false,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // Otherwise esbuild rewrites such patterns as calls, and can no longer drop the unused ones.
  supported: { 'regexp-unicode-property-escapes': true },
  legalComments: 'none',
};

/** Groups the modules into chunks, by the commands that need them. */
const split = (entry) =>
  build({
    ...SETTINGS,
    entryPoints: [entry],
    splitting: true,
    outdir: '.',
    plugins: [builtInsOnDemand, precomputed, nativeDecoder],
    // The bundle names each module by its path, which must not depend on where a linked node_modules lies.
    preserveSymlinks: true,
    metafile: true,
  });

/**
 * Joins the chunks into one file, each under the names of its modules. In one pass, esbuild would wrap every module for
 * loading on demand, and Node would parse and run those wrappers for each command.
 */
async function join(entry, { metafile, outputFiles }) {
  const chunks = {
    name: 'chunks',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\.\// }, ({ path: file }) => ({
        namespace: 'modules',
        path: Object.keys(metafile.outputs[path.basename(file)].inputs).join(' ') || file,
        pluginData: outputFiles.find((output) => path.basename(output.path) === path.basename(file)).text,
      }));
      onLoad({ filter: /^/, namespace: 'modules' }, ({ pluginData: contents }) => ({ contents }));
    },
  };
  const joined = await build({ ...SETTINGS, entryPoints: [entry], banner: { js: BANNER }, plugins: [chunks] });
  return joined.outputFiles[0].text;
}

for (const [name, folder] of Object.entries(SKILLS)) {
  const chunks = await split(`${name}.ts`);
  mkdirSync(`${folder}/scripts`, { recursive: true });
  writeFileSync(`${folder}/scripts/${name}.mjs`, asAscii(await join(`./${name}.js`, chunks)), { mode: 0o755 });
  writeFileSync(`${folder}/scripts/LICENSE.txt`, readFileSync('LICENSE'));
  writeFileSync(`${folder}/scripts/THIRD-PARTY-NOTICES.txt`, notices(chunks.metafile));
  writeFileSync(`${folder}/scripts/files.json`, manifest(folder));
}
