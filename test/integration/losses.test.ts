// Work that git itself overlooks, or treats as expendable.
// @module-tag full
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { changedPaths, list, test, unasked } from '../rig/work.ts';

async function turnInPlace(rig, core, run) {
  await core.start('a', 'claude', { view: 'chat', mode: unasked(rig, 'claude') });
  await core.turn('a', rig.model.script('Do it', [{ run }]));
}

test('removal names an inner repository and a staged version', async ({ rig, worker }) => {
  const cwd = await worker('a');
  rig.git(cwd, 'init', 'pkg');
  rig.commit(join(cwd, 'pkg'), { 'only.txt': 'here' });
  rig.git(cwd, 'add', 'pkg');
  expect((await rig.run(['land', 'a'])).stderr).toContain('has the commit of the submodule pkg');
  writeFiles(cwd, { 'list.txt': 'staged' });
  rig.git(cwd, 'add', 'list.txt');
  writeFiles(cwd, { 'list.txt': 'later' });
  expect((await rig.run(['rm', 'a'])).stderr).toContain('cannot hold pkg/, the staged version of list.txt');
});

test('neither an update nor a landing writes over an ignored file', async ({ rig, worker }) => {
  const cwd = await worker('a', { '.env': 'mine', 'build/out': 'mine', 'new.txt': '' });
  writeFiles(rig.shop, { '.env': 'theirs', 'build/out': 'theirs', 'build/other': '' });
  rig.git(rig.shop, 'add', '-f', '.');
  rig.commit(rig.shop, {});
  expect((await rig.run(['update', 'a'])).stderr).toContain('overwrite the ignored .env, build/out in');
  expect(await rig.muster('land', 'a')).toMatchObject({ files: ['new.txt'] });
  expect(['.env', 'build/out'].map((path) => rig.read(join(cwd, path)))).toEqual(['mine', 'mine']);
});

test.for(['--skip-worktree', '--assume-unchanged'])(
  'an edit to a file marked %s is archived and does not land',
  async (flag, { rig, worker }) => {
    const cwd = await worker('a', { 'list.txt': 'local', 'new.txt': '' });
    rig.git(cwd, 'update-index', flag, 'list.txt');
    expect(await rig.muster('land', 'a')).toMatchObject({ files: ['new.txt'], leftOut: ['list.txt'] });
    await rig.muster('rm', 'a');
    await rig.muster('archive', 'restore', 'a');
    expect([rig.read(join(cwd, 'list.txt')), rig.read('shop/list.txt')]).toEqual(['local', list()]);
  },
);

test('a copied file that git does not ignore stays out of the commit', async ({ rig, worker }) => {
  writeFiles(rig.shop, { '.muster/workspace.yml': 'copy: [config]\n', 'config/secret.json': '{}' });
  const cwd = await worker('a', { 'config/new.json': '' });
  expect(rig.read(join(cwd, 'config/secret.json'))).toBe('{}');
  expect(await rig.muster('land', 'a')).toMatchObject({ files: ['config/new.json'], leftOut: ['config/secret.json'] });
});

test('a landing from another branch needs the earlier commits, and does not move that branch to the base', async ({
  rig,
  worker,
}) => {
  const cwd = await worker('a');
  rig.git(cwd, 'branch', 'release');
  rig.commit(cwd, { 'first.txt': '' });
  rig.commit(rig.shop, { 'base.txt': '' });
  rig.git(cwd, 'switch', 'release');
  expect((await rig.run(['land', 'a'])).stderr).toContain('switched to release, which lacks commits of muster/a');
  rig.git(cwd, 'merge', 'muster/a');
  await rig.muster('land', 'a');
  expect(rig.git(rig.shop, 'log', '-1', '--format=%s')).toBe('Merge release');
  expect(rig.git(cwd, 'rev-parse', 'release')).toBe(rig.git(cwd, 'rev-parse', 'muster/a'));
});

test('a resolved merge outlasts the archive, and its markers never land', async ({ rig, worker }) => {
  const cwd = await worker('a', { 'list.txt': list({ 2: 'agent' }) });
  rig.commit(rig.shop, { 'list.txt': list({ 2: 'base' }) });
  await rig.run(['update', 'a', '--hand-back']);
  const marked = rig.read(join(cwd, 'list.txt'));
  writeFiles(cwd, { 'list.txt': list({ 2: 'both' }) });
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'restore', 'a');
  await rig.muster('land', 'a');
  writeFiles(cwd, { 'list.txt': marked });
  expect((await rig.run(['land', 'a'])).stderr).toContain('conflict markers in list.txt');
  expect(rig.read('shop/list.txt')).toBe(list({ 2: 'both' }));
});

test('a file that a turn changed and had git ignore is a clash, and both versions are kept', async ({ rig, core }) => {
  rig.write('shop/notes.md', 'mine\n');
  await turnInPlace(rig, core, 'echo notes.md >> .gitignore; echo agent > notes.md');
  expect((await rig.run(['undo', 'a'])).stderr).toContain('in notes.md');
  await rig.muster('undo', 'a', '--force');
  expect(rig.read('shop/notes.md')).toBe('mine\n');
  await rig.muster('redo', 'a');
  expect(rig.read('shop/notes.md')).toBe('agent\n');
});

test('undo keeps an ignored file that the turn renamed, and takes back other renames', async ({ rig, core }) => {
  rig.commit(rig.shop, { '.gitignore': '.env\n' });
  rig.write('shop/.env', 'only copy');
  await turnInPlace(rig, core, 'mv .env env.local; mv README.md READ.md');
  expect(await rig.muster('undo', 'a')).toMatchObject({ files: ['READ.md', 'README.md'], kept: ['env.local'] });
  expect(rig.read('shop/env.local')).toBe('only copy');
});

test.for([
  ['no longer ignored', '.env', 'echo > .gitignore'],
  ['staged', 'local.json', 'git add -A'],
  ['in an ignored folder that is no longer so', 'build/key', 'echo > .gitignore; git add -A'],
])('a copied file that is %s stays out of the commit', async ([, path, command], { rig, core, agent }) => {
  writeFiles(rig.shop, {
    [path]: 'the password\n',
    'conf/.env': '',
    '.muster/workspace.yml': `copy: [${path}, conf/.env]\n`,
    '.git/hooks/pre-commit': '#!/bin/sh\ngit add -A\n',
  });
  await agent('a', `$ echo a > conf/a.txt; ${command}`);
  expect(await changedPaths(core, 'a')).not.toContain(path);
  await rig.muster('land', 'a');
  expect([rig.read('shop/conf/a.txt'), rig.git(rig.shop, 'log', '--all', '-p')]).toEqual([
    'a\n',
    expect.not.stringContaining('password'),
  ]);
});

test('a copied file that the agent has committed does not land', async ({ rig, core, agent }) => {
  writeFiles(rig.shop, { '.env': 'the password\n', '.muster/workspace.yml': 'copy: .env\n' });
  await agent('a', '$ touch a.txt; git add -f .env; git commit -m Own');
  await core.turn('a', '$ git rm --cached .env; git commit -m Oops');
  expect((await rig.run(['land', 'a'])).stderr).toContain('has committed .env');
  await rig.muster('land', 'a', '--strategy', 'squash');
  expect(rig.git(rig.shop, 'log', 'main', '-p')).not.toContain('password');
});

test('removal names an unfinished rebase, and a large file that only Git LFS holds', async ({ rig, core, agent }) => {
  rig.git(rig.shop, 'lfs', 'install', '--local');
  rig.commit(rig.shop, { '.gitattributes': '*.bin filter=lfs -text\n', 'data.bin': 'small\n' });
  await agent('large', '$ truncate -s 51M data.bin');
  await agent('a', '$ echo a > list.txt; git commit -am Own');
  rig.commit(rig.shop, { 'list.txt': 'main\n' });
  await core.turn('a', '$ echo edit >> README.md; git rebase --autostash main');
  expect((await rig.run(['rm', 'a'])).stderr).toContain('an unfinished rebase');
  expect((await rig.run(['rm', 'large'])).stderr).toContain('cannot hold data.bin');
  expect(await rig.muster('archive')).toEqual([]);
});
