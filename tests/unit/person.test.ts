import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { forPerson, PHRASES } from '../../lib/cli/person.ts';

/** These word what only an agent reads: prompts, and refusals inside a host. The log and the record name the user too. */
const FOR_AGENTS = /(prompt|sections|seats?|steering|outputs|speakers|host|routine|person)\.ts$/;

/** Lines that choose their own words for a person, that go into a record or a prompt, or that are help. */
const APART = /isPerson|waived by the user|'The user',|flag\(|this discussion gives/i;

const LINES = fs
  .readdirSync('lib', { recursive: true })
  .filter((name) => name.endsWith('.ts') && !FOR_AGENTS.test(name))
  .flatMap((name) => fs.readFileSync(`lib/${name}`, 'utf8').split('\n'))
  .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line) && !APART.test(line));

// These are put together as the script prints them.
const MESSAGES = LINES.map((line) =>
  line
    .replace(`'--answer', "`, '--answer "')
    .replace(/earlier: "(.*)",/, 'Left out ($1)')
    .replace(/\$\{use_user_config \? "/, ''),
);

test('no message speaks to a person of "the user"', () =>
  assert.deepEqual(
    MESSAGES.filter((line) => /the user/i.test(forPerson(line))),
    [],
  ));

test('each phrase that is reworded for a person is in a message', () =>
  assert.deepEqual(
    PHRASES.filter(([phrase]) => !MESSAGES.some((line) => line.includes(phrase))),
    [],
  ));
