// The import rules. `sources` maps a path from the repository's root, with forward slashes, to the file's text.
import { posix } from 'node:path';

/** A folder imports only from itself and from earlier rows. */
const ROWS = [['base'], ['process'], ['git', 'cli'], ['safety'], ['agents'], ['setup'], ['sparring', 'handoff']];
const SKILL_LAYERS = {
  sparring: ['debate', 'evidence', 'store', 'round', 'commands'],
  handoff: ['protocol', 'store', 'moves', 'run', 'commands'],
};
const VENDORS = ['codex', 'claude'];
const PURE = /^lib\/(sparring\/debate|handoff\/protocol)\//;
const IMPURE = /^((node:)?(fs|child_process)(\/|$)|lib\/(process|git|cli|safety)\/)/;
const PRINTS = ['print', 'tell', 'write', 'showProgress', '*'];
const MAX_FILES = 15;

const COMMENT = /^\s*(\/\/.*|\/\*[\s\S]*?\*\/)/gm;
const STATIC = /^(?:import|export)\s+(?:([\w$\s,*]*(?:\{[^}]*\})?)\s*from\s*)?['"]([^'"]+)['"]/gm;
const DYNAMIC = /\b(?:import|require|getBuiltinModule)\(\s*['"`]([^'"`]+)['"`]/g;

/** Each module that a file imports, with the names taken from it. "*" stands for the whole module. */
export function importsOf(file, source) {
  const code = source.replace(COMMENT, '');
  const resolve = (name) =>
    name.startsWith('.') ? posix.join(posix.dirname(file), name) : name.replace(/^#(.*)/, 'lib/$1.ts');
  return [
    ...[...code.matchAll(STATIC)].map(([, clause = '', name]) => ({
      target: resolve(name),
      names: clause.replace(/\bas\s+[\w$]+|\btype\b/g, '').match(/[\w$*]+/g) ?? [],
    })),
    ...[...code.matchAll(DYNAMIC)].map(([, name]) => ({ target: resolve(name), names: ['*'] })),
  ];
}

/** Where a file stands, if anywhere. An entry script is the top layer of its skill. */
function layerOf(file) {
  const [, entry] = file.match(/^(sparring|handoff)\.ts$/) ?? [];
  const [top, folder, inner] = entry ? ['lib', entry] : file.split('/');
  const row = ROWS.findIndex((folders) => folders.includes(folder));
  const depth = entry ? Infinity : (SKILL_LAYERS[folder]?.indexOf(inner) ?? 0);
  if (top !== 'lib' || row < 0 || depth < 0) return undefined;
  return { folder, row, depth, vendor: folder === 'agents' && VENDORS.includes(inner) ? inner : undefined };
}

function ruleBrokenBy(file, { target, names }, sources) {
  const [from, to] = [layerOf(file), layerOf(target)];
  if (PURE.test(file) && IMPURE.test(target)) return 'this folder is pure';
  if (from.folder === 'base' && /^(node:)?child_process$/.test(target)) return 'base starts no process';
  if (/^(lib|tests)\//.test(target) && !(target in sources)) return 'no such source file';
  if (!to) return undefined;
  if (from.folder === to.folder ? to.depth > from.depth : to.row >= from.row) return 'not a lower layer';
  if (to.vendor && (from.folder !== 'agents' || (from.vendor ?? to.vendor) !== to.vendor))
    return "a vendor's folder is private";
  if (from.folder === 'safety' && target === 'lib/cli/output.ts' && names.some((name) => PRINTS.includes(name)))
    return 'safety prints nothing';
  return undefined;
}

export const brokenRules = (sources) =>
  Object.entries(sources).flatMap(([file, source]) => {
    if (!layerOf(file)) return [`${file}: in no layer`];
    return importsOf(file, source).flatMap((each) => {
      const rule = ruleBrokenBy(file, each, sources);
      return rule ? [`${file} → ${each.target}: ${rule}`] : [];
    });
  });

/** At least one cycle from each tangle of files. */
export function cyclesIn(sources) {
  const cycles = [];
  const seen = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' → '));
    if (seen.has(file) || !(file in sources)) return;
    seen.add(file);
    for (const { target } of importsOf(file, sources[file])) visit(target, [...trail, file]);
  };
  for (const file of Object.keys(sources)) visit(file, []);
  return cycles;
}

export function crowdedFolders(files) {
  const counts = new Map();
  for (const folder of files.map(posix.dirname)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  return [...counts].filter(([, count]) => count > MAX_FILES).map(([folder, count]) => `${folder}: ${count} files`);
}
