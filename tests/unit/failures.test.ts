import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kindOfError } from '../../lib/agents/failures.ts';

// Synthetic messages, worded like those of the two CLIs.
const ERRORS = {
  quota: [
    "You've hit your usage limit. Try again at 3:00 PM.",
    "You've hit your weekly limit",
    'Credit balance is too low',
    'unexpected status 429: insufficient_quota',
    'API Error: 403 spend cap reached',
  ],
  'sign-in': [
    'unexpected status 401 Unauthorized',
    'API Error: 403',
    'Not logged in · Please run /login',
    'Missing environment variable: `OPENAI_API_KEY`.',
    'stream disconnected: please sign in again',
  ],
  'rate-limit': [
    'exceeded retry limit, last status: 429',
    'Too Many Requests',
    'rate_limit_error',
    'Server is temporarily limiting requests (not your usage limit)',
  ],
  context: ["Codex ran out of room in the model's context window.", 'Prompt is too long'],
  setup: [
    "error: unexpected argument '--json' found",
    "error: unknown option '--tools'",
    'Error loading config.toml',
    'sandbox helper failed',
  ],
  network: [
    'stream disconnected before completion',
    'error sending request for url (http://127.0.0.1:401/v1)',
    'Connection refused',
    'unexpected status 503',
    'Overloaded',
  ],
  other: ['', 'unexpected status 400', 'request 401 of port 429 took 500 ms', 'error: 4013', 'status 5000'],
};
for (const [kind, errors] of Object.entries(ERRORS)) {
  test(`errors of the kind "${kind}" are known by their wording`, () => {
    for (const error of errors) assert.equal(kindOfError(error), kind, error);
  });
}
