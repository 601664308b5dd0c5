import assert from 'node:assert/strict';
import { test } from 'node:test';
import { UserError } from '../../lib/base/errors.ts';
import { readArguments } from '../../lib/cli/arguments.ts';
import { count, defaulted, flag, oneOf, optional, required, seconds, several, text } from '../../lib/cli/options.ts';

const OPTIONS = {
  id: required('<id>', '', text),
  note: optional('--note <text>', '', text),
  file: optional('--file <file>', '', several(text)),
  as: optional('--as <agent>', '', oneOf(['claude', 'codex'])),
  rounds: optional('--rounds <n>', '', count),
  maxWait: defaulted('--max-wait <seconds>', '', seconds, '540'),
  plain: flag('-p, --plain', ''),
};
const UNSET = { note: undefined, file: undefined, as: undefined, rounds: undefined, maxWait: 540, plain: false };

const read = (args, options = OPTIONS) => readArguments(['command', ...args], options, () => 'See --help.');

const ACCEPTED = [
  ['absent options take their defaults', ['a'], {}],
  ['digits stay as typed', ['007', '--note', '1e3'], { id: '007', note: '1e3' }],
  ['a flag leaves the next word alone', ['--plain', 'a'], { plain: true }],
  ['a flag may be short, and repeated', ['a', '-p', '-p'], { plain: true }],
  ['numbers are converted', ['a', '--max-wait=0.5', '--rounds', '03'], { maxWait: 0.5, rounds: 3 }],
  ['a list of one is a list', ['a', '--file', 'x'], { file: ['x'] }],
  ['a list keeps its order', ['--file', 'y', 'a', '--file=x'], { file: ['y', 'x'] }],
  ['prose may begin with a dash', ['- the cache', '--note', '-p is gone'], { id: '- the cache', note: '-p is gone' }],
  ['a value may look like an unknown option', ['a', '--note', '--force'], { note: '--force' }],
  ['after "=", a value may be a known option', ['a', '--note=--plain'], { note: '--plain' }],
  ['"--" ends the options', ['--', '--plain'], { id: '--plain' }],
];
for (const [name, args, values] of ACCEPTED)
  test(name, () => assert.deepEqual(read(args), { ...UNSET, id: 'a', ...values }));

test('a last argument with "..." takes all the remaining words', () => {
  const options = { id: OPTIONS.id, rest: optional('[...rest]', '', several(text)) };
  assert.deepEqual(read(['a', 'b', 'c'], options), { id: 'a', rest: ['b', 'c'] });
});

const REFUSED = [
  [[], /^<id> is required/],
  [['a', 'b'], /^Unexpected argument "b".*needs quotes/],
  [['a', '--nope'], /^Unknown option --nope/],
  [['a', '-x'], /^Unknown option -x/],
  [['a', '--plain=no'], /^--plain takes no value/],
  [['a', '--note'], /^--note needs a value/],
  [['a', '--note', '--plain'], /^--note needs a value; write --note=--plain/],
  [['a', '--note', ' '], /^--note must not be empty/],
  [['a', '--note', 'x', '--note', 'y'], /^--note may be given only once/],
  [['a', '--as', 'user'], /^--as must be one of: claude, codex/],
  [['a', '--rounds', '0'], /^--rounds must be a whole number from 1/],
  [['a', '--max-wait', '-1'], /^--max-wait must be a number of seconds/],
];
for (const [args, cause] of REFUSED) {
  test(`${JSON.stringify(args)} is refused with its cause and the way to help`, () => {
    assert.throws(() => read(args), UserError);
    assert.throws(() => read(args), { message: new RegExp(`${cause.source}.* See --help\\.$`) });
  });
}
