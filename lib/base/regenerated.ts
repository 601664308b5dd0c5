import { existsSync } from 'node:fs';
import path from 'node:path';

const DEPENDENCIES = /^(node_modules|bower_components|site-packages|__pycache__|Pods|\.pnpm-store)$/;

/** These names mean dependencies only beside a manifest. Cargo's `target` counts, as it holds the built crates. */
const BESIDE_MANIFEST = new Map([
  ['target', ['Cargo.toml', 'pom.xml']],
  ['vendor', ['go.mod', 'composer.json', 'Gemfile', 'Cargo.toml']],
]);

const BUILDS_AND_CACHES =
  /^(dist|_?build|obj|coverage|htmlcov|DerivedData|cmake-build-.*|.*\.egg-info|\.(\w*_?cache|[\w-]+-cache|next|nuxt|output|svelte-kit|angular|astro|docusaurus|turbo|nx|vite|expo|gradle|dart_tool|build|tox|nox|nyc_output|hypothesis))$/;

const BY_PRODUCT = /(\.(pyc|o|obj|class|tsbuildinfo|sw[nop]|pid)|(^|\/)(\.DS_Store|Thumbs\.db|\.\w+cache|\.coverage))$/;

export const isDependencyFolder = (folder: string) =>
  DEPENDENCIES.test(path.basename(folder)) ||
  (BESIDE_MANIFEST.get(path.basename(folder)) ?? []).some((name) => existsSync(path.join(folder, '..', name)));

/** What a package manager installs. A virtualenv can have any name. */
export const isInstalledFolder = (folder: string) =>
  isDependencyFolder(folder) || existsSync(path.join(folder, 'pyvenv.cfg'));

/** Only for a folder that git ignores: a tracked `build/` is source. */
export const isRegeneratedFolder = (folder: string) =>
  BUILDS_AND_CACHES.test(path.basename(folder)) ||
  isInstalledFolder(folder) ||
  existsSync(path.join(folder, 'CACHEDIR.TAG'));

/** A file that a compiler, an editor or the desktop writes as it goes. */
export const isByProduct = (file: string) => BY_PRODUCT.test(file);

/** Makes a function that gives the outermost installed folder around a relative path. It tests each folder once. */
export function installedFolderFinder(root: string): (file: string) => string | undefined {
  const known = new Map<string, string | undefined>([['.', undefined]]);
  return function around(file): string | undefined {
    const folder = path.posix.dirname(file);
    if (!known.has(folder)) {
      known.set(folder, around(folder) ?? (isInstalledFolder(path.join(root, folder)) ? folder : undefined));
    }
    return known.get(folder);
  };
}
