import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { contents } from '../rig/contents.ts';
import { startCore } from '../rig/core.ts';
import { writeFiles } from '../rig/rig.ts';
import { FULL } from '../rig/tiers.ts';
import { addRemote, list, test } from '../rig/work.ts';

test('a worktree starts from the fetched base, outside the repository, and no hook or fsmonitor runs unasked', async ({
  rig,
  core,
  worker,
}) => {
  const other = addRemote(rig);
  rig.commit(other, { 'news.txt': 'fresh\n' });
  rig.git(other, 'push');
  const tell = '#!/bin/sh\necho "$0" >> "$HOME/ran"\n';
  const hooks = ['post-checkout', 'pre-commit', 'post-merge', 'reference-transaction', 'post-index-change', 'monitor'];
  writeFiles(join(rig.shop, '.git/hooks'), Object.fromEntries(hooks.map((name) => [name, tell])));
  rig.git(rig.shop, 'config', 'core.fsmonitor', join(rig.shop, '.git/hooks/monitor'));

  const cwd = await worker('Fix it', { 'a.txt': 'a\n' });
  expect(cwd).toBe(join(rig.env.MUSTER_HOME, 'worktrees/shop/fix-it'));
  expect(rig.read(`${cwd}/news.txt`)).toBe('fresh\n');
  expect((await core.get('Fix it')).git).toMatchObject({ branch: 'muster/fix-it', base: 'main' });
  await rig.muster('land', 'Fix it', '--no-verify');
  await rig.muster('rm', 'Fix it');
  expect(Object.keys(contents(rig.shop))).toEqual(expect.arrayContaining(['a.txt', 'news.txt']));
  expect(existsSync(join(rig.home, 'ran'))).toBe(false);
});

test('a worktree can be on an existing branch or a pull request, and a remote that is away is no obstacle', async ({
  rig,
  core,
  worker,
}) => {
  const other = addRemote(rig);
  rig.commit(other, { 'feature.txt': 'half\n' });
  rig.git(other, 'push', 'origin', 'HEAD:feature', 'HEAD:refs/pull/7/head');
  expect(rig.git(await worker('a', {}, { branch: 'feature' }), 'status', '-sb')).toBe('## feature...origin/feature');
  expect(rig.read(`${await worker('b', {}, { pullRequest: 7 })}/feature.txt`)).toBe('half\n');
  await expect(worker('c', {}, { branch: 'main' })).rejects.toThrow(`main is checked out in ${rig.shop}`);
  await expect(worker('c', {}, { base: 'nope' })).rejects.toThrow('There is no branch named nope.');
  rmSync(join(rig.home, 'origin.git'), { recursive: true });
  await worker('c');
  expect(await core.lines('c')).toEqual([expect.stringContaining('starts from what was last fetched')]);
});

test('odd repositories work or say why not', FULL, async ({ rig, core }) => {
  const start = (name, cwd) => core.start(name, 'shell', { cwd, worktree: {} });
  const [plain, empty] = ['plain', 'empty'].map((name) => join(rig.home, name));
  mkdirSync(plain);
  rig.git(rig.home, 'init', empty);
  await expect(start('a', plain)).rejects.toThrow('is not in a git repository');
  await expect(start('a', empty)).rejects.toThrow('has no commit yet');
  await core.start('first', 'shell', { cwd: empty, args: ['echo a > a.txt'] });
  await core.wait('first', 'exited');
  expect((await rig.muster('undo', 'first')).files).toEqual(['a.txt']);

  rig.git(rig.home, 'config', '--global', 'protocol.file.allow', 'always');
  rig.git(rig.shop, 'submodule', 'add', rig.repository('lib'), 'lib');
  rig.commit(rig.shop, { 'web/page.txt': 'page\n' });
  const sub = await start('sub', join(rig.shop, 'web'));
  expect(sub.cwd).toMatch(/worktrees\/shop\/sub\/web$/);
  expect(rig.read(`${sub.cwd}/../lib/README.md`)).toBe('# Shop\n');
  await rig.muster('rm', 'sub');
  expect(existsSync(sub.cwd)).toBe(false);

  const linked = join(rig.home, 'linked');
  rig.git(rig.shop, 'worktree', 'add', '--detach', linked);
  rig.write(`${(await start('loose', linked)).cwd}/b.txt`, 'b\n');
  expect((await rig.run(['land', 'loose'])).stderr).toContain('detached HEAD');
  await rig.muster('land', 'loose', '--onto', 'main');
  expect(rig.read('shop/b.txt')).toBe('b\n');
});

test('removal lists what it cannot keep, follows no link, and the rest comes back exactly', async ({
  rig,
  core,
  worker,
}) => {
  const cwd = await worker('a');
  rig.commit(cwd, { 'done.txt': 'committed\n' }, 'Unpushed');
  writeFiles(cwd, { 'list.txt': list({ 3: 'changed' }), 'run.sh': '#!/bin/sh\n' });
  rig.write('outside/keep.txt', 'keep\n');
  symlinkSync(join(rig.home, 'outside'), join(cwd, 'link'));
  const before = contents(cwd);
  writeFiles(cwd, { '.env': 'KEY=1\n', 'build/out.js': '' });

  expect((await rig.run(['rm', 'a'])).stderr).toContain('.env, build/, which would be deleted');
  expect((await core.get('a')).status).toBe('idle');
  await rig.muster('rm', 'a', '--yes');
  expect([existsSync(cwd), rig.read('outside/keep.txt')]).toEqual([false, 'keep\n']);
  rig.git(rig.shop, 'branch', '-D', 'muster/a');
  rig.git(rig.shop, 'reflog', 'expire', '--expire=now', '--all');
  rig.git(rig.shop, 'gc', '--prune=now');

  expect(await rig.muster('archive', 'restore', 'a')).toMatchObject({ name: 'a', cwd });
  expect(contents(cwd)).toEqual(before);
  expect(rig.git(cwd, 'log', '-1', '--format=%s')).toBe('Unpushed');
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'rm', 'a');
  expect(rig.git(join(rig.env.MUSTER_HOME, 'checkpoints/sha1.git'), 'for-each-ref')).toBe('');
});

test('a worktree that the user made, or that is in use, is kept', async ({ rig, core, worker }) => {
  const cwd = await worker('a');
  const handMade = join(dirname(cwd), 'b');
  rig.git(rig.shop, 'worktree', 'add', handMade);
  expect(await worker('b')).toBe(`${handMade}-2`);
  await rig.muster('rm', 'b');
  await core.start('in-hand-made', 'shell', { cwd: handMade });
  await rig.muster('rm', 'in-hand-made');
  expect(existsSync(join(handMade, 'list.txt'))).toBe(true);

  await core.call('agent.start', { name: 'guest', provider: 'shell', cwd });
  await rig.muster('rm', 'a');
  await core.start('own', 'shell', { args: [`cd ${cwd}; echo there; cat`] });
  await core.shows('own', 'there');
  expect((await rig.run(['rm', 'guest', '--yes'])).stderr).toContain('is in use by pid');
  await rig.muster('rm', 'own');
  rig.git(rig.shop, 'worktree', 'lock', cwd);
  expect((await rig.run(['rm', 'guest', '--yes'])).stderr).toContain('is locked');
  rig.git(rig.shop, 'worktree', 'unlock', cwd);
  await rig.muster('rm', 'guest');
  expect(existsSync(cwd)).toBe(false);
});

test('an agent whose worktree is gone never resumes elsewhere, and gets it back with its work', async ({
  rig,
  core,
}) => {
  const { cwd, sessionId } = await core.start('a', 'claude', { view: 'chat', mode: 'edits', worktree: {} });
  await core.turn('a', rig.model.script('Write', [{ write: { path: join(cwd, 'a.txt'), text: 'work\n' } }]));
  await rig.muster('radar');
  await rig.muster('stop', 'a');
  rig.git(rig.shop, 'worktree', 'remove', '--force', cwd);
  await expect.poll(async () => (await core.get('a')).git.worktree.isGone).toBe(true);
  await expect(core.call('agent.resume', { agent: 'a' })).rejects.toMatchObject({ code: 'worktree-missing' });

  await rig.muster('remake', 'a');
  expect(rig.read(`${cwd}/a.txt`)).toBe('work\n');
  expect(await core.turn('a', 'Again')).toMatchObject({ cwd, sessionId });
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'restore', 'a');
  expect(await core.turn('a', 'Once more')).toMatchObject({ cwd, sessionId });
  expect(rig.model.requests.at(-1).prompts.join()).toMatch(/Write.*Again.*Once more/s);

  rmSync(join(rig.shop, '.git/worktrees'), { recursive: true });
  await rig.muster('rm', 'a');
  expect(rig.read(`${cwd}/a.txt`)).toBe('work\n');
});

test('agents that share a folder are marked, and a locked folder takes one writer', async ({ rig, core }) => {
  const start = (name, more) => core.start(name, 'codex', { view: 'chat', ...more });
  await start('a');
  expect((await start('b')).sharesWith).toEqual(['a']);
  expect(core.events.findLast(({ agent }) => agent?.name === 'a').agent.sharesWith).toEqual(['b']);
  expect((await rig.run(['lock', rig.shop])).stderr).toContain('a, b are writing in that folder');
  await rig.muster('stop', 'b');
  await rig.muster('lock', rig.shop);
  await expect(start('c')).rejects.toThrow('locked to one writing agent, which is a');
  expect((await rig.run(['resume', 'b'])).code).toBe(1);
  await start('reader', { mode: 'plan' });
  expect((await rig.run(['set', 'reader', '--mode', 'edits'])).code).toBe(1);
  expect((await start('apart', { worktree: {} })).sharesWith).toEqual([]);
});

test('a look at the worktrees leaves every index alone, also under another host', async ({ rig, core, worker }) => {
  const cwd = await worker('a', { 'list.txt': list({ 1: 'a' }) });
  const index = join(rig.shop, '.git/worktrees/a/index');
  const before = rig.read(index);
  rig.write(`${index}.lock`, '');
  await core.close();
  const next = await startCore(rig);
  await next.call('radar.list');
  expect(await next.get('a')).toMatchObject({ cwd, git: { changes: { files: 1, added: 1, removed: 1 } } });
  expect(rig.read(index)).toBe(before);
  await next.close();
});
