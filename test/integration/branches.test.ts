// Branches and bases are read from git at each use, in every kind of clone.
// @module-tag full
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { edits } from '../rig/scripted.ts';
import { addRemote, changedPaths, filesOn, HOME_ALLOWED, test } from '../rig/work.ts';

test('a base that was merged and deleted is asked for, and the new one holds from then on', async ({
  rig,
  core,
  agent,
}) => {
  rig.git(rig.shop, 'switch', '-c', 'release');
  rig.commit(rig.shop, { 'release.txt': '' });
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  rig.git(rig.shop, 'switch', 'main');
  rig.git(rig.shop, 'merge', 'release');
  rig.git(rig.shop, 'branch', '-d', 'release');
  expect(await changedPaths(core, 'a')).toEqual(['a.txt']);
  expect((await rig.run(['land', 'a'])).stderr).toMatch(/release, no longer exists.*--onto/);

  await rig.muster('land', 'a', '--onto', 'main');
  expect([await changedPaths(core, 'a'), (await core.get('a')).git.base]).toEqual([[], 'main']);
  rig.commit(rig.shop, { 'news.txt': 'news\n' });
  await rig.muster('update', 'a');
  expect(rig.read(join(cwd, 'news.txt'))).toBe('news\n');
});

test('a rename of the base or of its own branch is followed', async ({ rig, core, agent }) => {
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  rig.git(rig.shop, 'branch', '-m', 'main', 'trunk');
  await core.turn('a', '$ git branch -m better-name');
  expect(await rig.muster('land', 'a')).toMatchObject({ base: 'trunk', notes: [] });
  expect([filesOn(rig, 'trunk'), rig.git(cwd, 'status', '-sb')]).toEqual([
    expect.arrayContaining(['a.txt']),
    '## better-name',
  ]);
  await core.turn('a', edits({ 'b.txt': 'b\n' }));
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'restore', 'a');
  expect(rig.git(cwd, 'status', '-sb')).toBe('## better-name\n?? b.txt');
});

async function landsAndComesBack({ rig, core, agent }, workspace, gitFolder) {
  const cwd = await agent('a', { 'a.txt': 'a\n' }, { cwd: workspace });
  expect(await changedPaths(core, 'a')).toEqual(['a.txt']);
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'restore', 'a');
  await rig.muster('land', 'a');
  expect([rig.git(gitFolder, 'show', 'main:a.txt'), rig.git(cwd, 'status', '--short')]).toEqual(['a', '']);
}

test.for(['project', 'project/main'])(
  '%s of a bare repository with a worktree for each branch is a workspace',
  async (folder, { rig, core, agent }) => {
    const project = join(rig.home, 'project');
    mkdirSync(project);
    rig.git(project, 'clone', '--bare', rig.shop, '.bare');
    writeFiles(project, { '.git': 'gitdir: ./.bare\n' });
    rig.git(project, 'worktree', 'add', 'main');
    writeFiles(join(rig.home, folder), {
      '.muster/workspace.yml': `${HOME_ALLOWED}check: test -e a.txt && touch ~/checked\n`,
    });
    await landsAndComesBack({ rig, core, agent }, join(rig.home, folder), project);
    expect([rig.read('project/main/a.txt'), rig.read('checked')]).toEqual(['a\n', '']);

    await agent('here', { 'b.txt': 'b\n' }, { cwd: join(project, 'main'), worktree: undefined });
    expect((await rig.muster('undo', 'here')).files).toEqual(['b.txt']);
  },
);

test.for([['--depth=1'], ['--single-branch'], ['--filter=blob:none'], ['--separate-git-dir=../elsewhere.git']])(
  'a clone made with %s works',
  async ([flag], { rig, core, agent }) => {
    addRemote(rig);
    const [origin, clones] = ['origin.git', 'clones'].map((name) => join(rig.home, name));
    rig.git(origin, 'config', 'uploadpack.allowFilter', 'true');
    mkdirSync(clones);
    rig.git(clones, 'clone', flag, `file://${origin}`, 'clone');
    writeFiles(clones, { 'clone/.muster/workspace.yml': 'check: git log -1 && test -e a.txt\n' });
    await landsAndComesBack({ rig, core, agent }, join(clones, 'clone'), join(clones, 'clone'));
  },
);

test('a submodule works as a workspace', async ({ rig, core, agent }) => {
  const outer = rig.repository('outer');
  rig.git(outer, '-c', 'protocol.file.allow=always', 'submodule', 'add', rig.shop, 'inner');
  await landsAndComesBack({ rig, core, agent }, join(outer, 'inner'), join(outer, 'inner'));
  expect(rig.read('outer/inner/a.txt')).toBe('a\n');
});

test('a repository with SHA-256 objects works', async ({ rig, core, agent }) => {
  const folder = join(rig.home, 'modern');
  rig.git(rig.home, 'init', '--object-format=sha256', folder);
  rig.commit(folder, { 'README.md': '' });
  writeFiles(folder, { '.muster/workspace.yml': 'check: test -e a.txt\n' });
  await landsAndComesBack({ rig, core, agent }, folder, folder);
});

test('an unlocked git-crypt repository gives readable files to agents and checks, and commits them encrypted', async ({
  rig,
  core,
  agent,
}) => {
  rig.git(rig.shop, 'crypt', 'init');
  rig.commit(rig.shop, { '.gitattributes': '*.secret filter=git-crypt diff=git-crypt\n', 'key.secret': 'first\n' });
  writeFiles(rig.shop, { '.muster/workspace.yml': 'check: grep second key.secret\n' });
  const cwd = await agent('a');
  expect(rig.read(join(cwd, 'key.secret'))).toBe('first\n');
  await core.turn('a', edits({ 'key.secret': 'second\n' }));
  await rig.muster('undo', 'a');
  expect(rig.read(join(cwd, 'key.secret'))).toBe('first\n');
  await rig.muster('redo', 'a');
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'restore', 'a');
  await rig.muster('land', 'a');
  expect([rig.read('shop/key.secret'), rig.git(rig.shop, 'cat-file', 'blob', 'main:key.secret')]).toEqual([
    'second\n',
    expect.stringContaining('GITCRYPT'),
  ]);
});
