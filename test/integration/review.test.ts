import { randomUUID } from 'node:crypto';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { contents } from '../rig/contents.ts';
import { writeFiles } from '../rig/rig.ts';
import { PIXEL } from '../rig/steps.ts';
import { list, test } from '../rig/work.ts';

test('changes count from the base, committed or not, and each kind of file is told', async ({ rig, core, worker }) => {
  const cwd = await worker('a', {
    'data.bin': '\0',
    'huge.txt': 'generated line\n'.repeat(400_000),
    'é "x".txt': 'odd\n',
  });
  rig.commit(cwd, { 'done.txt': 'done\n' });
  rig.commit(rig.shop, { 'not-its-own.txt': '' });
  renameSync(join(cwd, 'list.txt'), join(cwd, 'moved.txt'));
  rmSync(join(cwd, 'README.md'));
  writeFileSync(join(cwd, 'dot.png'), PIXEL, 'base64');

  const { from, to, files } = await rig.muster('diff', 'a', '--stat');
  const kindOf = async ({ path, oldPath, status }) =>
    `${status} ${path} ${(await core.call('review.file', { agent: 'a', from, to, path, oldPath })).kind}`;
  expect(await Promise.all(files.map(kindOf))).toEqual([
    'deleted README.md text',
    'added data.bin binary',
    'added done.txt text',
    'added dot.png image',
    'added huge.txt too-large',
    'renamed moved.txt text',
    'added é "x".txt text',
  ]);
  expect((await rig.run(['diff', 'a'])).stdout).toContain('+++ b/done.txt\n@@ -0,0 +1 @@\n+done\n');
});

test('a hunk or a file is reverted, and that can be undone', async ({ rig, core, worker }) => {
  const cwd = await worker('a', { 'list.txt': list({ 2: 'first\nand more', 25: 'second' }), 'new.txt': 'new\n' });
  const before = contents(cwd);
  const { from, to } = await core.call('review.changes', { agent: 'a' });
  const range = { agent: 'a', from, to, path: 'list.txt' };
  const { lines: _, ...hunk } = (await core.call('review.file', range)).hunks[1];
  await core.call('review.revert', { ...range, hunk });
  await core.call('review.revert', { ...range, path: 'new.txt' });
  expect([rig.read(`${cwd}/list.txt`), contents(cwd)['new.txt']]).toEqual([list({ 2: 'first\nand more' }), undefined]);
  for (const _ of [1, 2]) await rig.muster('undo', 'a');
  expect(contents(cwd)).toEqual(before);
});

test('a file is viewed until it changes, and a review starts where the last ended', async ({ core, worker }) => {
  const cwd = await worker('a', { 'a.txt': '1\n', 'b.txt': '1\n' });
  const changes = async (scope) =>
    (await core.call('review.changes', { agent: 'a', scope })).files.map(({ path, isViewed }) => `${path} ${isViewed}`);
  const { to, files } = await core.call('review.changes', { agent: 'a' });
  for (const { path, id } of files) await core.call('review.markViewed', { agent: 'a', path, id, isViewed: true });
  await core.call('review.finish', { agent: 'a', to });
  writeFiles(cwd, { 'b.txt': '2\n' });
  expect([await changes('base'), await changes('unreviewed')]).toEqual([
    ['a.txt true', 'b.txt false'],
    ['b.txt false'],
  ]);
});

test('comments go as one message, and another provider reviews one turn without writing', async ({ rig, core }) => {
  const { cwd } = await core.start('a', 'claude', { view: 'chat', mode: 'edits', worktree: {} });
  for (const name of ['first', 'second'])
    await core.turn(
      'a',
      rig.model.script(`Write ${name}`, [{ write: { path: join(cwd, name), text: `the ${name}\n` } }]),
    );
  const { seq } = (await core.rows('a')).at(-1);
  for (const [path, text] of [
    ['second', 'Why?'],
    ['first', 'Rename this'],
  ])
    await core.call('review.comment', {
      agent: 'a',
      id: randomUUID(),
      path,
      line: 1,
      isOld: false,
      code: `the ${path}`,
      text,
    });
  await core.call('review.send', { agent: 'a' });
  await core.wait('a', 'idle');
  expect(rig.model.requests.at(-1).prompts.at(-1)).toMatch(/first:1.*Rename this.*second:1.*Why\?/s);
  expect(await core.call('review.comments', { agent: 'a' })).toEqual([]);

  expect(await core.call('review.ask', { agent: 'a', provider: 'codex', scope: seq })).toMatchObject({
    name: 'a-review',
    mode: 'plan',
    cwd,
    sharesWith: [],
  });
  await core.wait('a-review', 'idle');
  expect(rig.model.lastRequest()).toContain('+the second');
  expect(rig.model.lastRequest()).not.toContain('+the first');
});

test('a file that an agent names opens in the editor at its line', async ({ rig, core, worker }) => {
  rig.write('bin/code', '#!/bin/sh\necho "$@" > ~/edited\n');
  const cwd = await worker('a');
  expect(await core.call('file.find', { agent: 'a', path: 'nope.txt' })).toEqual({});
  await core.call('file.edit', { ...(await core.call('file.find', { agent: 'a', path: 'list.txt' })), line: 12 });
  await expect.poll(() => rig.read('edited')).toBe(`--goto ${cwd}/list.txt:12\n`);
});
