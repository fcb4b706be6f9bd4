// Commits that an agent's branch got from its base, and that the base does not have now, are not the agent's work.
// @module-tag full
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { edits, promptsIn } from '../rig/scripted.ts';
import { addRemote, changedPaths, filesOn, list, test } from '../rig/work.ts';

const subjects = (rig, branch = 'main') => rig.git(rig.shop, 'log', '--format=%s', branch).split('\n');

function dropSecret(rig, files = {}) {
  rig.git(rig.shop, 'reset', '--hard', 'HEAD~');
  rig.commit(rig.shop, { 'clean.txt': '', ...files }, 'Clean');
}

test("when main has diverged from its remote, a colleague's work is neither shown nor landed as the agent's", async ({
  rig,
  core,
  agent,
}) => {
  const other = addRemote(rig);
  rig.commit(other, { 'colleague.txt': 'theirs\n' });
  rig.git(other, 'push');
  await agent('a', { 'a.txt': 'a\n' });
  rig.commit(rig.shop, { 'local.txt': '' });
  expect(await changedPaths(core, 'a')).toEqual(['a.txt']);
  expect((await rig.muster('land', 'a', '--strategy', 'squash')).files).toEqual(['a.txt']);
  rig.git(rig.shop, 'pull', '--no-rebase');
  rig.git(rig.shop, 'push');
  expect(filesOn(rig, 'origin/main')).toEqual(expect.arrayContaining(['a.txt', 'colleague.txt', 'local.txt']));
});

test.for(['merge', 'squash', 'rebase', 'update'])(
  'a commit that the user took off the base does not come back by %s',
  async (way, { rig, core, agent }) => {
    rig.commit(rig.shop, { 'secret.txt': 'the password\n' }, 'Oops');
    const cwd = await agent('a', '$ echo a > a.txt; git add a.txt; git commit -m Own; echo b > b.txt');
    dropSecret(rig);
    expect(await changedPaths(core, 'a')).toEqual(['a.txt', 'b.txt']);
    if (way === 'update') await rig.muster('update', 'a');
    const { files } = await rig.muster('land', 'a', '--strategy', way === 'update' ? 'merge' : way);
    expect([files, subjects(rig).includes('Own'), subjects(rig).includes('Oops')]).toEqual([
      ['a.txt', 'b.txt'],
      way !== 'squash',
      false,
    ]);
    expect([existsSync(join(cwd, 'secret.txt')), await changedPaths(core, 'a')]).toEqual([false, []]);
  },
);

test('a conflict with a rewritten base is handed back, and blocks the landing until it is resolved', async ({
  rig,
  core,
  agent,
}) => {
  rig.commit(rig.shop, { 'secret.txt': 'the password\n' }, 'Oops');
  const cwd = await agent('a', { 'list.txt': list({ 5: 'a' }) });
  dropSecret(rig, { 'list.txt': list({ 5: 'main' }) });
  expect(await rig.muster('radar')).toMatchObject([{ kind: 'conflict', files: ['list.txt'] }]);
  await rig.muster('update', 'a', '--hand-back');
  await core.wait('a', 'idle');
  expect(promptsIn(rig, cwd).at(-1)).toContain('conflicts in list.txt');
  expect((await rig.run(['land', 'a'])).stderr).toContain('conflict markers in list.txt');
  await core.turn('a', "$ sed -i '/^[<=>]/d' list.txt");
  await rig.muster('land', 'a');
  expect([rig.read('shop/list.txt'), subjects(rig).includes('Oops'), filesOn(rig).includes('secret.txt')]).toEqual([
    list({ 5: 'a\nmain' }),
    false,
    false,
  ]);
});

test('a branch that others may have lands its own work, and is not rewritten', async ({ rig, core, agent }) => {
  rig.commit(rig.shop, { 'secret.txt': 'the password\n' }, 'Oops');
  rig.git(rig.shop, 'branch', 'shared');
  await agent('a', { 'a.txt': 'a\n' }, { worktree: { branch: 'shared' } });
  dropSecret(rig);
  await rig.muster('land', 'a');
  expect(await changedPaths(core, 'a')).toEqual([]);
  await core.turn('a', edits({ 'b.txt': 'b\n' }));
  expect((await rig.muster('land', 'a')).files).toEqual(['b.txt']);
  expect(['main', 'shared'].map((branch) => subjects(rig, branch).includes('Oops'))).toEqual([false, true]);
});

test('landing on another branch takes what was shown, and a hand-back goes to that branch', async ({
  rig,
  core,
  agent,
}) => {
  rig.git(rig.shop, 'switch', '-c', 'release');
  rig.commit(rig.shop, { 'list.txt': list({ 5: 'release' }) });
  rig.git(rig.shop, 'switch', 'main');
  rig.commit(rig.shop, { 'unreleased.txt': '' });
  await agent('fix', { 'fix.txt': '' });
  await agent('clash', { 'list.txt': list({ 5: 'clash' }) });
  expect((await rig.muster('land', 'fix', '--onto', 'release')).files).toEqual(['fix.txt']);

  const [, advice] = /`muster (.+?)`/.exec((await rig.run(['land', 'clash', '--onto', 'release'])).stderr);
  await rig.muster(...advice.split(' '));
  await core.turn('clash', "$ sed -i '/^[<=>]/d' list.txt");
  expect(await rig.muster('land', 'clash')).toMatchObject({ base: 'release', files: ['list.txt'] });
  expect(filesOn(rig, 'release')).not.toContain('unreleased.txt');
});

test('a landing that the user takes back is work again', async ({ rig, core, agent }) => {
  await agent('a', { 'a.txt': 'a\n' });
  await rig.muster('land', 'a');
  rig.git(rig.shop, 'reset', '--hard', 'HEAD~');
  expect([await changedPaths(core, 'a'), (await rig.muster('land', 'a')).files]).toEqual([['a.txt'], ['a.txt']]);
});
