import assert from 'node:assert/strict';
import { test } from 'node:test';
import { referredTo } from '../../lib/handoff/moves/commit/references.ts';

const REFERENCES = [
  ['src/a.ts', "import { x } from './helper.js';", 'src/helper.ts', true],
  ['src/a.ts', "import x from '../lib';", 'lib/index.js', true],
  ['src/a.ts', "import x from '@/util/helper';", 'src/util/helper.ts', true],
  ['test/a.js', "read('fixtures/rows.csv')", 'test/fixtures/rows.csv', true],
  ['pkg/a.py', 'from .helper import x', 'pkg/helper.py', true],
  ['pkg/a.py', 'from pkg import other, helper', 'pkg/helper.py', true],
  ['src/lib.rs', 'pub mod helper;', 'src/helper/mod.rs', true],
  ['a.c', '#include "helper.h"', 'include/helper.h', true],
  ['a.rb', "require_relative 'helper'", 'helper.rb', true],
  ['A.java', 'import com.x.Helper;', 'src/com/x/Helper.java', true],
  ['src/a.ts', "import x from './helper.js';", 'other/helper.js', false],
  ['src/a.ts', "import notes from 'other';", 'notes.txt', false],
  ['src/a.ts', "const kind = 'notes';", 'notes.txt', false],
  ['README.md', 'See `notes.txt`', 'notes.txt', false],
];
test('a reference is an import or a quoted path in code, and no other mention', () => {
  for (const [from, line, file, expected] of REFERENCES)
    assert.equal(referredTo(`+++ b/${from}\n+${line}`, [file]).length > 0, expected, line);
});
