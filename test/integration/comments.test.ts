import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { promptsIn } from '../rig/scripted.ts';
import { list, test } from '../rig/work.ts';

async function comment(core, path, line, code, text) {
  const { files } = await core.call('review.changes', { agent: 'a' });
  const blob = files.find((file) => file.path === path).id;
  await core.call('review.comment', { agent: 'a', id: randomUUID(), path, line, isOld: false, code, text, blob });
}

test('a comment follows its line, and one whose line is gone is an orphan', async ({ rig, core, agent }) => {
  const cwd = await agent('a', { 'list.txt': list({ 2: 'x\nx\nx\nx', 20: 'same', 23: 'same' }), 'new.txt': 'new\n' });
  await comment(core, 'list.txt', 23, 'same', 'The first of the two');
  await comment(core, 'new.txt', 1, 'new', 'Why this file?');
  const { from, to } = await core.call('review.changes', { agent: 'a' });
  const range = { agent: 'a', from, to, path: 'list.txt' };
  const [{ lines: _, ...hunk }] = (await core.call('review.file', range)).hunks;
  await core.call('review.revert', { ...range, hunk });
  await core.call('review.revert', { ...range, path: 'new.txt' });
  expect(await core.call('review.comments', { agent: 'a' })).toMatchObject([
    { line: 20 },
    { path: 'new.txt', isOrphan: true },
  ]);

  await core.call('review.send', { agent: 'a' });
  await core.wait('a', 'idle');
  expect(promptsIn(rig, cwd).at(-1)).toMatch(/list.txt:20\n.*new.txt \(a line that is no longer among your changes\)/s);
});

test('42 comments that are written at once all arrive', async ({ rig, core, agent }) => {
  const numbers = Array.from({ length: 42 }, (_, at) => at + 1);
  const cwd = await agent('a', { 'new.txt': `${numbers.join('\n')}\n` });
  await Promise.all(numbers.map((line) => comment(core, 'new.txt', line, `${line}`, `Remark ${line}.`)));
  expect((await core.call('review.send', { agent: 'a' })).count).toBe(42);
  await core.wait('a', 'idle');
  expect(
    promptsIn(rig, cwd)
      .at(-1)
      .match(/Remark \d+\./g),
  ).toEqual(numbers.map((line) => `Remark ${line}.`));
});
