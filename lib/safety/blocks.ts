import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { isFolder } from '#base/files';
import { isUnderAny, isWithin, relativeTo, upwardsFrom } from '#base/paths';
import { oneLine } from '#base/text';
import { ownCommand } from '#cli/shell';
import type { Access } from './access.ts';
import { homeSecrets } from './secrets/home.ts';

// Reads a command's output for signs that it tripped on the sandbox. The output is a builder's to write, so all that
// follows from it is advice for the user to judge.

const HOST = String.raw`([a-z\d][\w.-]{0,200})`;

const BLOCKED_HOST = new RegExp(
  [
    `Network access to "${HOST}" was blocked`,
    `"status":"blocked","host":"${HOST}"`,
    `(?:403 Forbidden - |FETCH_403.{0,9})GET https?://${HOST}`,
    `https?://${HOST}.{0,200}(?:CONNECT tunnel failed|Tunnel connection failed|tunneling socket)`,
    `(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH|Could not resolve host:) ${HOST}`,
  ].join('|'),
  'gi',
);

const REFUSAL =
  /EROFS|EACCES|ENOENT|read-only file system|permission denied|no such file|not found|cannot find module/i;

const READ_ONLY = /EROFS|read-only file system/i;

/** The absolute paths that a line may name: quoted, or up to a colon, or up to a space. */
const pathsIn = (line: string) =>
  [/['"‘`](\/[^'"’`]+)['"’`]/g, /(?:^|\s)(\/[^:'"]+):/g, /(?:^|\s)(\/[^\s:'"]+)/g].flatMap((pattern) =>
    [...line.matchAll(pattern)].map((match) => path.resolve(match[1] ?? '')),
  );

function pathBlock(line: string, { root, readable, hidden, writable }: Access): string[] | undefined {
  const secret = hidden.find(
    (file) => isWithin(root, file) && /EACCES|permission denied/i.test(line) && line.includes(relativeTo(root, file)),
  );
  if (secret) return ['read', secret];
  const listed = new Set([...(readable ?? []), ...(writable?.folders ?? [])]);
  const isLogin = (file: string) => isUnderAny(new Set(homeSecrets()), file) && !file.endsWith('.npmrc');
  const outside = pathsIn(line).filter(
    (file) =>
      !isWithin(root, file) &&
      !isLogin(file) &&
      !/^\/(usr|bin|etc|dev|proc|sys|lib\w*)\//.test(file) &&
      !isWithin(file, homedir()),
  );
  const [first] = outside;
  if (writable && first && (READ_ONLY.test(line) || /ENOENT.*mkdir/i.test(line))) {
    // The part of a toolchain's home that it wants, such as pnpm's store, and not the programs beside that.
    const part = [...upwardsFrom(first)].find((each) => listed.has(path.dirname(each)));
    return ['write', part ?? (/mkdir/.test(line) || isFolder(first) ? first : path.dirname(first))];
  }
  const absent = outside.find((file) => readable && existsSync(file) && !isUnderAny(listed, file));
  return absent ? ['read', absent] : undefined;
}

/** For each path or host that the sandbox seems to have kept from a command, a sentence with the `allow` that opens it. */
export function explainBlocks(output: string, access: Access): string[] {
  if (!access.sandbox) return [];
  const hosts =
    access.writable && access.network !== true
      ? [...output.matchAll(BLOCKED_HOST)].map((match) => ['network', match.slice(1).find(Boolean) ?? ''])
      : [];
  const suspects = output
    .split('\n')
    .filter((line) => REFUSAL.test(line))
    .slice(0, 20);
  const sentences = [...hosts, ...suspects.map((line) => pathBlock(line.slice(0, 1000), access))].flatMap((block) => {
    const [what = '', name = ''] = block ?? [];
    const call = what === 'network' && !access.sandbox?.hasLoopback ? [what] : [what, name];
    return block
      ? `The sandbox blocked ${oneLine(name, 300)}. Only if the user agrees: ${ownCommand('allow', ...call)}`
      : [];
  });
  return [...new Set(sentences)].slice(0, 3);
}

/** Whether a command met a closed host or a read-only path, even one that no consent opens. pytest only warns of its cache. */
export const showsRefusal = (output: string) =>
  output
    .split('\n')
    .some((line) => !/warn/i.test(line) && (READ_ONLY.test(line) || line.slice(0, 1000).search(BLOCKED_HOST) >= 0));
