import { oneLine } from '#base/text';
import type { Limits, StopReason } from '#process/supervise';

export type AgentName = 'Codex' | 'Claude';

const REMEDIES = {
  'sign-in': (agent: AgentName) =>
    `The user must sign in with "${agent === 'Codex' ? 'codex login' : 'claude auth login'}", or set their provider's key.`,
  quota: () => 'Wait until the limit resets, or add credit.',
  'rate-limit': () => 'Wait a minute, then try again.',
  plan: () => "The account's plan or balance does not cover this. The user must upgrade or add credit.",
  model: () => "The user must choose another model, with the model option or in the CLI's own settings.",
  region: () => 'The provider does not serve this region or network. The user should check their VPN or proxy.',
  killed: () => 'Something else ended it, often for lack of memory. Try again.',
  sandbox: () => 'No turn can run until that is changed.',
  network: () => 'Check the connection and the provider, then try again.',
  context: () => 'Send less; the next turn starts a fresh thread.',
  timeout: () => 'Try again, with a larger --timeout or --idle-timeout if the work needs it.',
  setup: (agent: AgentName) => `Update ${agent} or correct its settings; "doctor" shows what works.`,
  cancelled: () => 'Go on only if the user wants to.',
  interrupted: () => 'Try again.',
  'no-answer': () => 'Try again.',
  other: () => 'Try again; "doctor" checks the set-up.',
};

export type FailureKind = keyof typeof REMEDIES;

export interface Failure {
  kind: FailureKind;
  /** The kind, the cause and the remedy. */
  message: string;
  /** When a usage limit ends, in milliseconds since 1970, if the CLI said. */
  resetsAt?: number | undefined;
}

export const isBeyondRetry = (kind: string) =>
  ['sign-in', 'quota', 'setup', 'plan', 'model', 'region', 'sandbox'].includes(kind);

export function failure(agent: AgentName, kind: FailureKind, cause: string): Failure {
  return {
    kind,
    message: `${agent} failed (${kind}): ${oneLine(cause, 600).replace(/\.?$/, '.')} ${REMEDIES[kind](agent)}`,
  };
}

// A bare number is not enough: a port or a request id may hold the same digits.
const SIGNS: [FailureKind, RegExp][] = [
  ['rate-limit', /not your usage limit/i],
  [
    'quota',
    /usage limit|hit your .{0,20}limit|quota exceeded|insufficient_quota|credit balance|out of credits|spend cap/i,
  ],
  ['plan', /upgrade to (plus|pro)|usage_not_included|(status|error):? 402\b|payment required/i],
  [
    'model',
    /model_not_found|issue with the selected model|\bmodel\b.{0,80}(is not supported|does not exist|deprecated|retired|no longer)/i,
  ],
  ['region', /country, region|restricted region|unsupported_country|403 request not allowed/i],
  [
    'sign-in',
    /(status|error):? 40[13]\b|unauthorized|not logged in|(sign|log) in again|\/login|missing environment variable|authentication/i,
  ],
  ['rate-limit', /(status|error):? 429\b|too many requests|rate.limit/i],
  ['context', /context (window|length)|prompt is too long/i],
  [
    'setup',
    /unknown (configuration field|feature|option)|unexpected argument|error loading config|sandbox helper failed|argument list too long/i,
  ],
  [
    'network',
    /connection (failed|error|refused)|unable to connect|stream disconnected|error sending request|high demand|overloaded|(status|error):? 5\d\d\b/i,
  ],
];

/** Classifies an error that a CLI itself reported. A model's reply must never be passed here. */
export const kindOfError = (error: string) => SIGNS.find(([, sign]) => sign.test(error))?.[0] ?? 'other';

/** The failure for a turn that we stopped ourselves. */
export function stoppedByUs(agent: AgentName, reason: StopReason | undefined, limits: Limits): Failure | undefined {
  if (reason === 'cancelled') return failure(agent, 'cancelled', 'the turn was cancelled');
  if (reason === 'timeout') return failure(agent, 'timeout', `timed out after ${limits.timeout} s`);
  if (reason === 'idle') return failure(agent, 'timeout', `it was silent for ${limits.idleTimeout} s`);
  return undefined;
}

/** Codex gives the end of a usage limit only in words, in local time: "at 7:40 AM", or "at Jan 3rd, 2027 7:40 AM". */
export function resetTimeIn(error: string, now = new Date()): number | undefined {
  const [, month, day, year, time] =
    error.match(/try again at (?:(\w{3}) (\d\d?)\w\w, (\d{4}) )?(\d\d?:\d\d [AP]M)/i) ?? [];
  // The seconds are cut off, so the limit may last until that minute is over.
  return time ? Date.parse(`${month ? `${month} ${day} ${year}` : now.toDateString()} ${time}`) + 60_000 : undefined;
}
