// The user and a scripted builder with no sandbox work on the same files at random, and runs are killed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { committedFiles, PLAN, phaseOf, plan, steps } from '../support/feature.ts';
import { seeded } from '../support/random.ts';
import { contentsOf, expect, world } from '../support/world.ts';

const NAMES = ['a.txt', 'b.txt', 'dir/c.txt', 'd.txt', 'new/e.txt', 'f.db', 'cache/g.txt'];
const FILES = { 'a.txt': 'a\n', 'b.txt': 'b\n', 'dir/c.txt': 'c\n', '.gitignore': '*.db\ncache/\n' };
const TURNS = 4;

const EDITS = [
  (file, mark) => `mkdir -p $(dirname ${file}); echo ${mark} >> ${file}`,
  (file, mark) => `mkdir -p $(dirname ${file}); echo ${mark} >> ${file}`,
  (file, mark) => `mkdir -p $(dirname ${file}); echo ${mark} > ${file}`,
  (file) => `rm -f ${file}`,
  (file) => `git add ${file}`,
  (file) => `echo /${file} >> .gitignore`,
];
const DAMAGE = [
  (file) => `git checkout -q HEAD -- ${file}`,
  (file) => `rm -rf ${file.split('/')[0]}`,
  () => 'git clean -fdxq -e handoff -e specs',
  () => 'git reset -q --hard',
  () => ': > .gitignore',
];

const marksIn = (text, owner) => new Set(text.match(new RegExp(`${owner}\\d+x`, 'g')));

for (let seed = 1; seed <= Number(process.env.SEEDS ?? 6); seed++) {
  test(`nothing of the user's is lost, and only reviewed work is committed (seed ${seed})`, async (t) => {
    const w = await world(t, { fake: true, files: FILES });
    const random = seeded(seed * 7919);
    let serial = 0;
    const script = (owner, moves, count) =>
      Array.from({ length: count }, () => random.pick(moves)(random.pick(NAMES), `${owner}${++serial}x`)).join('; ');
    const inProject = () =>
      Object.values(contentsOf(w.project, /^(\.git|handoff)(\/|$)/)).join() + w.git('diff', '--cached');
    const userWorks = () =>
      execFileSync('/bin/sh', ['-c', `${script('user', EDITS, 4)}; true`], {
        cwd: w.project,
        env: w.env,
        stdio: 'ignore',
      });

    /** Whatever of the user's has left the project must be in a folder that the output names. */
    async function losingNothing(act) {
      const had = marksIn(inProject(), 'user');
      const said = await act();
      const copies = [...said.matchAll(/ in (\/.*\/kept\/.*)/g)].map(([, folder]) => folder);
      named.push(...copies);
      const has = marksIn(inProject() + named.map((folder) => Object.values(contentsOf(folder)).join()).join(), 'user');
      assert.deepEqual(
        [...had].filter((mark) => !has.has(mark)),
        [],
        said,
      );
    }
    const named = [];

    userWorks();
    await plan(w, { ...PLAN, tasks: Array.from({ length: TURNS }, (_, id) => ({ id, desc: 'Work' })) });
    for (let attempts = 0; (await phaseOf(w)) === 'plan-ready'; attempts++) {
      assert.ok(attempts < 40);
      userWorks();
      w.write(`only-mine-${attempts}.txt`, `user${++serial}x`);
      const isKilled = random.next() < 0.4;
      const turn = {
        shell: `${script('built', [...EDITS, ...DAMAGE], 4)}; echo built0x >> feature.txt`,
        reply: 'STATUS: DONE',
      };
      w.fakeTurns({ ...turn, beats: isKilled ? 1 : 0 }, { reply: 'STATUS: NEED_USER' });
      await losingNothing(async () => {
        const running = w.handoff('run', '--until', 'build-done');
        if (isKilled)
          await Promise.race([running, sleep(150 + random.below(600))]).then(() => running.child.kill('SIGKILL'));
        const { all, code } = await running;
        return code === null
          ? all + (await w.handoff('cancel')).all + (w.exists('handoff/run.md') ? w.read('handoff/run.md') : '')
          : expect({ all, code, stderr: all }, 0).all;
      });
    }

    userWorks();
    if (seed % 3 === 0) {
      await losingNothing(async () => (await steps(w, 'undo')).all);
      return assert.ok(!w.exists('feature.txt'));
    }
    const brief = (await steps(w, 'next')).stdout;
    await steps(w, ['review', 'pass']);
    await losingNothing(async () => (await steps(w, ['commit', '--leave-out'])).all + w.git('show'));
    const listed = brief
      .match(/<changed-files>\n(.*)\n<\/changed-files>/s)[1]
      .replace(/^\w+ /gm, '')
      .split('\n');
    assert.deepEqual(committedFiles(w), listed);
    assert.doesNotMatch(listed.join(), /only-mine/);
    for (const file of listed) {
      const added = w.git('show', '--format=', '--', file).match(/^\+\w+x$/gm) ?? [];
      for (const line of added) assert.ok(brief.includes(line), `${line} was not reviewed`);
    }
  });
}
