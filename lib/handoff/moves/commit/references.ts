import path from 'node:path';
import { isCode } from '#safety/secrets/names';

export const stemOf = (file: string) => path.posix.basename(file).replace(/(?<=.)\..*/, '');

const withoutEnding = (file: string) => file.replace(/(?<=[^/.])\.\w+$/, '').replace(/\/(index|__init__|mod)$/, '');

const QUOTED_PATH = /["'`<]([\w@~./-]{1,300})["'`>]/g;
const MODULE =
  /^\s*(?:pub )?(?:import|from|use|mod)\s+(?:static )?([\w.:\\]{1,300})(?:\s+import\s+\(?([\w, ]{1,300}))?/;

/** What a line of `file` may refer to: each is a path, or the end of one, without its extension. */
function targetsOf(file: string, line: string): string[] {
  const here = path.posix.dirname(file);
  const quoted = [...line.matchAll(QUOTED_PATH)].flatMap(([, written = '']) => {
    if (written.startsWith('.')) return [`/${path.posix.join(here, written)}`, `/${path.posix.normalize(written)}`];
    return /[./]/.test(written) || /\b(require|include|source)/.test(line) ? written.replace(/^[@~]?\//, '') : [];
  });
  const [, module, members = ''] = /\.[cm]?[jt]sx?$/.test(file) ? [] : (line.match(MODULE) ?? []);
  const folder = module?.replace(/^(crate|self|super)::|^\.+/, '').replace(/[.:\\]+/g, '/');
  const modules =
    folder === undefined ? [] : [folder, ...members.split(',').map((name) => path.posix.join(folder, name.trim()))];
  return [...quoted, ...modules].map(withoutEnding).filter(Boolean);
}

/** Which of `files` the added lines of a diff import or name in quotes. */
export function referredTo(diff: string, files: string[]): string[] {
  const targets = new Set<string>();
  let current = '';
  for (const line of diff.split('\n')) {
    if (line.startsWith('+++ ')) current = line.slice('+++ b/'.length).trimEnd();
    else if (line.startsWith('+') && isCode(current))
      for (const target of targetsOf(current, line.slice(1))) targets.add(target);
  }
  return files.filter((file) => {
    const parts = withoutEnding(file).split('/');
    return targets.has(`/${parts.join('/')}`) || parts.some((_, index) => targets.has(parts.slice(index).join('/')));
  });
}
