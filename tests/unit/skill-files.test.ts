import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import yaml from 'yaml';

for (const folder of ['.', ...fs.readdirSync('skills').map((name) => `skills/${name}`)]) {
  test(`${folder}/SKILL.md meets the Agent Skills limits`, () => {
    const source = fs.readFileSync(path.join(folder, 'SKILL.md'), 'utf8');
    const head = source.split(/^---$/m)[1];
    const { name, description, compatibility, license: _, 'allowed-tools': allowed, ...others } = yaml.parse(head);
    assert.equal(name, folder === '.' ? 'sparring-and-handoff' : path.basename(folder));
    assert.match(name, /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/);
    assert.ok(description.length <= 1024 && compatibility.length <= 500 && source.split('\n').length <= 110);
    assert.doesNotMatch(description + compatibility + allowed, /[<>]/);
    assert.doesNotMatch(allowed, /(sparring|handoff)\.mjs(?!"? --routine \*\))/, 'only routine calls are pre-approved');
    assert.deepEqual(others, {});
  });
}
