import { readIfThere } from '#base/files';

const SECRET_NAME = new RegExp(
  [
    'KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|CONN(ECTION)?_?STR',
    '(^|_)(PASS|PAT|DSN|AUTH|JWT|BEARER)(_|$)|_PWD$|(DATABASE|DB)_UR[LI]|CUSTOM_HEADERS',
    // Git refuses to start if GIT_CONFIG_COUNT stays while GIT_CONFIG_KEY_0 goes.
    '^GIT_CONFIG_(COUNT|VALUE_)',
  ].join('|'),
  'i',
);

const SECRET_VALUE =
  /:\/\/[^\s/@]{1,300}@|^(postgres|mysql|mongodb|redis|amqp|jdbc)\S{0,20}:\/\/|\b(password|pwd)=|^(sk-|gh[pousr]_|github_pat_|xox[abp]-|AKIA)\S{10}|PRIVATE KEY/i;

export const isSecretVariable = (name: string, value = '') => SECRET_NAME.test(name) || SECRET_VALUE.test(value);

/** The variables that a `.env` file or a shell profile sets. */
export const assignmentsIn = (text: string) =>
  [...text.matchAll(/^[ \t]*(?:export +|set +-\w+ +)?(\w+)(?: *=| )["']?(.*)/gm)].map(
    ([, name = '', value = '']) => [name, value] as const,
  );

/** Our environment without what looks like a key, a token, a password or a connection string. */
export function withoutSecrets(isNeeded: (name: string) => boolean = () => false): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name, value]) => isNeeded(name) || !isSecretVariable(name, value));
  return Object.fromEntries(kept);
}

/** A token in a remote's URL, or in a header. An ssh user's name is none. */
export const GIT_CREDENTIAL =
  /(?<=https?:\/\/)(?:[^\s/@"]*:[^\s/@"]+|[^\s/@":]{20,})@|^\s*(?:extraheader|\w*token|pass(?:word)?)\s*=.*/gim;

export const holdsGitCredential = (config: string) => readIfThere(config).search(GIT_CREDENTIAL) >= 0;
