import assert from 'node:assert/strict';
import { test } from 'node:test';
import { GBK, SAVED_AS } from '../support/forms.ts';
import { contentsOf, expect, world } from '../support/world.ts';

const STATE = 'talk/.sparring/debate.state.json';
const ask = (w, ...more) => ['ask', '--log', w.log, '--message-file', w.draft('Hi'), ...more];
const askWith = (w, file) => ['ask', '--log', w.log, '--message-file', file];
const after = (prepare) => (w) => {
  prepare(w);
  return ask(w);
};

const BAD_INPUT = {
  'a missing message': [(w) => askWith(w, 'nope.md'), /nope\.md does not exist/],
  'an empty message': [(w) => askWith(w, w.draft('\ufeff \r\n')), /is empty/],
  'a GBK message': [(w) => askWith(w, w.draft(GBK)), /not UTF-8 or UTF-16 text\. Save it as UTF-8/],
  'UTF-16 without a BOM': [(w) => askWith(w, w.draft(Buffer.from('Hello', 'utf16le'))), /Save it as UTF-8/],
  'a folder as the message': [(w) => askWith(w, 'src'), /is a folder/],
  'no message option': [(w) => ['ask', '--log', w.log], /--message-file is required/],
  'neither log nor topic': [(w) => ['ask', '--message-file', w.draft('Hi')], /--log.*--topic/],
  'a log that was never started': [
    (w) => ['ask', '--log', 'other.md', '--message-file', w.draft('Hi')],
    /no discussion at/,
  ],
  'a cut-off state': [
    after((w) => w.write(STATE, '{"version": 1, "top')),
    /state\.json is not valid.*Correct or restore/,
  ],
  'a state of the wrong shape': [after((w) => w.write(STATE, { ...w.state(), round: 'two' })), /not valid \(round:/],
  'a state from a later release': [after((w) => w.write(STATE, { ...w.state(), version: 2 })), /update the skill/],
  'a corrupt config.toml': [
    after((w) => w.write('~/.codex/config.toml', 'model_provider = "corp')),
    /config\.toml is not valid.*provider/,
  ],
  'a log saved as GBK': [after((w) => w.write(w.log, GBK)), /debate\.md is not UTF-8/],
  'a missing Codex': [(w) => ask(w, '--codex-bin', './none'), /none was not found\. Install Codex/],
  'an unknown command': [() => ['aks'], /Unknown command "aks"\. The commands are: ask, status/],
  'an unknown option': [(w) => ask(w, '--dryrun'), /Unknown option --dryrun/],
  'a value for a switch': [(w) => ask(w, '--dry-run=false'), /takes no value/],
  'a switch where a value belongs': [(w) => ask(w, '--model', '--dry-run'), /--model needs a value/],
  'a flag as the model': [(w) => ask(w, '--model=--sandbox'), /must be the name of a model/],
  'TOML as the effort': [(w) => ask(w, '--effort', 'x",a="b'), /one plain word/],
  'a negative timeout': [(w) => ask(w, '--timeout', '-5'), /number of seconds/],
  'a repeated option': [(w) => ask(w, '--log', 'b.md'), /--log may be given only once/],
  'a stray word': [(w) => ask(w, 'please'), /message is given twice/],
  'a question without quotes': [
    () => ['ask', 'is', 'it', 'safe'],
    /Unexpected argument "it"; text with spaces needs quotes/,
  ],
  'two views': [(w) => ask(w, '--position', 'a', '--position-file', 'README.md'), /view is given twice/],
  'another partner for a log': [(w) => ask(w, '--partner', 'claude'), /partner of this discussion is Codex/],
  "the user's tools for Claude": [
    () => ['start', '--topic', 'T', '--partner', 'claude', '--use-user-config'],
    /only for Codex/,
  ],
  'nothing to continue': [() => ['ask', '--continue', 'Hi', '--project', 'src'], /no discussion to continue/],
  'an empty topic': [() => ['start', '--topic', ' '], /--topic must not be empty/],
  'a log that exists': [() => ['start', '--topic', 'T', '--log', 'README.md'], /already exists/],
  'another topic for a log': [(w) => ask(w, '--topic', 'Other'), /on another topic/],
  '--diff outside git': [(w) => ask(w, '--diff'), /--diff needs git/],
  'nothing to wait for': [(w) => ['wait', '--log', w.log], /no round to wait for/],
};
for (const [name, [argsFor, cause]] of Object.entries(BAD_INPUT)) {
  test(`${name} is refused in one line, with nothing changed or spent`, async (t) => {
    const w = await world(t, { fake: true, git: false });
    await w.sparring('start', '--topic', 'Topic', '--log', w.log);
    const args = argsFor(w);
    const before = contentsOf(w.project);
    const { stdout, stderr } = expect(await w.sparring(...args), 1, cause);
    assert.deepEqual([stdout, stderr.split('\n').length], ['', 2]);
    assert.deepEqual([contentsOf(w.project), w.fakeCalls()], [before, []]);
  });
}

test('a topic stays the text that was typed, and names the log', async (t) => {
  const w = await world(t, { fake: true, git: false });
  const slugs = {
    '007': '007',
    '1e3': '1e3',
    '- the cache': 'the-cache',
    '-h': 'h',
    '缓存 设计？': '缓存-设计',
    '../../x': 'x',
    '???': 'discussion',
    'The cache': 'the-cache-2',
  };
  for (const [topic, slug] of Object.entries(slugs)) {
    const { log } = expect(await w.sparring('start', '--topic', topic, '--json'), 0).json;
    assert.equal(log.replace(/\d{4}-\d\d-\d\d/, 'DAY'), w.path(`sparring/DAY-${slug}.md`));
    assert.equal((await w.sparring('status', '--log', log, '--json')).json.topic, topic);
  }
  expect(await w.sparring('status'), 0, /^8 discussions/);
});

for (const [form, save] of Object.entries(SAVED_AS)) {
  test(`a message, state and config saved as ${form} read like clean ones`, async (t) => {
    const w = await world(t, { fake: true, git: false });
    w.write('~/.codex/config.toml', save('model = "mine"\nbig = 9007199254740993\n'));
    expect(await w.sparring('start', '--topic', '话题', '--log', w.log), 0, /Model: mine/);
    w.write(STATE, save(w.read(STATE)));
    expect(await w.sparring(...askWith(w, w.draft(save('第一行 ✓\nsecond\n')))), 0);
    assert.match(w.fakeCalls()[0].prompt, /话题.*<claude-message>\n第一行 ✓\nsecond\n<\/claude-message>/s);
  });
}

test('an error about a settings file does not quote it', async (t) => {
  const w = await world(t, { fake: true, git: false });
  for (const text of ['token = "LEAK"\nbroken', 'token = LEAK', '[model_providers.x]\nhttp_headers = "LEAK"']) {
    w.write('~/.codex/config.toml', text);
    assert.doesNotMatch(
      expect(await w.ask('Hi'), 1, /config\.toml is not valid.*(in line \d|http_headers)/).all,
      /LEAK/,
    );
  }
});

test('help and version spend nothing', async (t) => {
  const w = await world(t, { fake: true, git: false });
  expect(await w.sparring(), 0, /Commands:.*ask.*Examples:/s);
  expect(await w.sparring(...ask(w, '--topic', 'T', '--help')), 0, /--position-file/);
  expect(await w.sparring('--version'), 0, /^sparring \d+\.\d+\.\d+\n$/);
  assert.deepEqual(w.fakeCalls(), []);
});
