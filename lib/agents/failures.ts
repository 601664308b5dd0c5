import { oneLine } from '#base/text';
import type { Limits, StopReason } from '#process/supervise';

export type AgentName = 'Codex' | 'Claude';

const REMEDIES = {
  'sign-in': (agent: AgentName) =>
    `The user must sign in with "${agent === 'Codex' ? 'codex login' : 'claude auth login'}", or set their provider's key.`,
  quota: () => 'Wait until the limit resets, or add credit.',
  'rate-limit': () => 'Wait a minute, then try again.',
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
}

export const isBeyondRetry = (kind: string) => ['sign-in', 'quota', 'setup'].includes(kind);

export function failure(agent: AgentName, kind: FailureKind, cause: string): Failure {
  return {
    kind,
    message: `${agent} failed (${kind}): ${oneLine(cause, 600).replace(/\.?$/, '.')} ${REMEDIES[kind](agent)}`,
  };
}

// A bare number is not enough: a port or a request id may hold the same digits.
const SIGNS: [FailureKind, RegExp][] = [
  [
    'quota',
    /usage limit|hit your .{0,20}limit|quota exceeded|insufficient_quota|credit balance|out of credits|spend cap/i,
  ],
  [
    'sign-in',
    /(status|error):? 40[13]\b|unauthorized|not logged in|(sign|log) in again|\/login|missing environment variable|authentication/i,
  ],
  ['rate-limit', /(status|error):? 429\b|too many requests|rate.limit/i],
  ['context', /context (window|length)|prompt is too long/i],
  [
    'setup',
    /unknown (configuration field|feature|option)|unexpected argument|error loading config|sandbox helper failed/i,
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
