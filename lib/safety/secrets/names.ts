import path from 'node:path';
import { isFile } from '#base/files';

const ENV_FILE = /^\.env|\.env$|^\.dev\.vars/i;

const KEY_STORE = new RegExp(
  [
    ENV_FILE.source,
    'secret|credential',
    String.raw`\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)(\.(bak|backup|old|orig|json)|~)?$`,
    String.raw`^id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$)`,
    '^[._](netrc|npmrc|pypirc|pgpass|htpasswd|vault-token|s3cfg)$',
    String.raw`^(auth\.json|kubeconfig|service[-_]?account.*\.json)$`,
  ].join('|'),
  'i',
);

const KEY_FOLDER = /^(\.?secrets?|\.?credentials|\.envs?|\.ssh|\.aws|\.gnupg|\.kube)$/i;

const TEMPLATE = /[._-](example|sample|template|tmpl|dist)(\.\w+)?$/i;

const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py|rb|go|rs|java|kts?|scala|swift|mm?|c|h|cc|cpp|hpp|cs|fs|php|lua|dart|exs?|erl|hs|clj|pl|zig|sh|ps1)$/i;
const OTHER_SOURCE_OR_DOC = /\.(pyi|r|sql|tf|proto|graphql|s?css|html?|mdx?|rst|adoc)$/i;

export const isCode = (file: string) => CODE.test(file);

export const isKeyFolder = (name: string) => KEY_FOLDER.test(name);

export const isTemplate = (name: string) => TEMPLATE.test(name);

export const isSecretName = (name: string, inKeyFolder = false) =>
  (inKeyFolder ? !/^\.git(keep|ignore)$/.test(name) : KEY_STORE.test(name)) && !isTemplate(name);

/** Hiding source code or a doc would blind a review, so such a match is put to the user instead. */
export const isSourceName = (name: string) => (isCode(name) || OTHER_SOURCE_OR_DOC.test(name)) && !/^\.env/i.test(name);

/** Whether a project-relative path names a store of keys, going by its name alone. */
export function isKeyStorePath(relative: string): boolean {
  const folders = relative.split('/');
  const name = folders.pop() ?? '';
  return isSecretName(name, folders.some(isKeyFolder)) && !isSourceName(name);
}

/** A sparring log takes its name from its topic, which may well be "secrets". */
export function isSparringFile(project: string, relative: string): boolean {
  if (/(^|\/)\.sparring\/|(^|\/)sparring\/\d{4}-\d\d-\d\d-[^/]*\.md$/.test(relative)) return true;
  if (!relative.endsWith('.md')) return false;
  const { dir, name } = path.parse(path.join(project, relative));
  return isFile(path.join(dir, '.sparring', `${name}.state.json`));
}
