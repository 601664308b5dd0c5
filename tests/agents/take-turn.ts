// Takes one turn with an agent, in the scratch home that its environment names, and prints the reply.
import { readFileSync } from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { claudeAgent, codexAgent } from '#agents/agents';
import { buildAccess } from '#safety/access';
import { findSandbox } from '#safety/probe';
import { scanSecrets } from '#safety/secrets/scan';

const {
  vendor,
  method = 'run',
  project,
  outputFile,
  thread,
  isStructured,
  timeout = 0,
} = JSON.parse(readFileSync(0, 'utf8'));
const agent = { Codex: codexAgent, Claude: claudeAgent }[vendor](project);
const schema = v.object({ count: v.number(), note: v.optional(v.string()) });
const turn = {
  access: buildAccess({ scan: scanSecrets(project), sandbox: findSandbox(project), seat: 'test' }),
  prompt: (isFresh) => (isFresh ? 'FRESH question' : 'LATER question'),
  output: isStructured ? { schema, jsonSchema: toJsonSchema(schema) } : undefined,
  thread,
};
const job = {
  lock: { cancelled: false, track() {} },
  limits: { timeout, idleTimeout: 0 },
  outputFile,
  errorFile: `${outputFile}.err`,
};
console.log(JSON.stringify(await agent[method](turn, method === 'salvage' ? outputFile : job)));
