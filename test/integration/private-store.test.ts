// Checkpoints and archives live in Muster's own store, and the user's repository holds nothing of them.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { contents } from '../rig/contents.ts';
import { writeFiles } from '../rig/rig.ts';
import { edits, promptsIn, shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';
import { changedPaths, filesOn, list, test, WORKSPACE_FILE } from '../rig/work.ts';

const inPlace = { worktree: undefined };
const objectsOf = (rig, folder) => rig.git(folder, 'cat-file', '--batch-all-objects', '--batch-check');
const megabytesIn = (folder) =>
  readdirSync(folder, { recursive: true }).reduce(
    (sum, path) => sum + (statSync(join(folder, path), { throwIfNoEntry: false })?.size ?? 0),
    0,
  ) / 1e6;

test(
  'nothing uncommitted enters the repository by a turn, a review, a check, an undo or an archive',
  QUICK,
  async ({ rig, core, agent }) => {
    rig.write('shop/secrets.txt', 'the password\n');
    rig.write(WORKSPACE_FILE, 'check: "false"\n');
    const before = objectsOf(rig, rig.shop);
    await agent('here', { 'list.txt': list({ 1: 'here' }) }, inPlace);
    await agent('a', { 'list.txt': list({ 1: 'a' }), 'key.txt': 'another password\n' });
    await agent('b', { 'list.txt': list({ 1: 'b' }), 'b.txt': 'b\n' });
    const { to } = await rig.muster('diff', 'a');
    await core.call('review.finish', { agent: 'a', to });
    expect(await rig.muster('radar')).not.toEqual([]);
    for (const step of ['undo', 'redo']) await rig.muster(step, 'here');
    await rig.run(['job', 'start', 'a', 'check']);
    await rig.muster('undo', 'here');
    expect((await rig.run(['land', 'b'])).stderr).toContain('check command exited');
    await rig.muster('rm', 'a');
    expect(objectsOf(rig, rig.shop)).toBe(before);

    const mirror = join(rig.home, 'mirror.git');
    rig.git(rig.home, 'init', '--bare', mirror);
    rig.git(rig.shop, 'push', '--mirror', mirror);
    expect(rig.git(mirror, 'log', '--all', '-p')).not.toContain('password');
    expect(rig.git(rig.shop, 'for-each-ref', '--format=%(refname)')).toMatch(/^(refs\/heads\/\S+\n?)+$/);
  },
);

test('a file of 20 MB that grows in eight commands is stored before and after, and not in the repository', async ({
  rig,
  core,
  agent,
}) => {
  execFileSync('sh', ['-c', 'head -c 20000000 /dev/urandom > data.bin'], { cwd: rig.shop });
  const [repository, before] = [megabytesIn(join(rig.shop, '.git')), statSync(join(rig.shop, 'data.bin')).size];
  await agent('a', undefined, inPlace);
  const gates = Array.from({ length: 8 }, (_, at) => shellGate(rig, `gate${at}`));
  await core.send('a', gates.map((gate) => `$ head -c 1000 /dev/urandom >> data.bin; ${gate.command}`).join('\n'));
  for (const gate of gates) {
    await gate.reached();
    await changedPaths(core, 'a');
    gate.open();
  }
  await core.wait('a', 'idle');
  await rig.muster('undo', 'a');
  expect(statSync(join(rig.shop, 'data.bin')).size).toBe(before);
  expect(megabytesIn(join(rig.shop, '.git')) - repository).toBeLessThan(0.01);
  expect(megabytesIn(join(rig.env.MUSTER_HOME, 'checkpoints'))).toBeLessThan(41);
});

const largeBlobsIn = (rig) =>
  objectsOf(rig, join(rig.env.MUSTER_HOME, 'checkpoints/sha1.git'))
    .split('\n')
    .map((line) => Number(line.split(' ')[2]))
    .filter((size) => size > 1_000_000);

test('a radar scan that is asked for just before a turn stores no large file that the turn is changing', async ({
  rig,
  core,
  agent,
}) => {
  const [checkpoint, scan, command] = ['checkpoint', 'scan', 'command'].map((name) => shellGate(rig, name));
  // Once it is armed, this git holds two snapshots: the turn's checkpoint, and the scan's that waits behind it.
  const hold = `if test -e ~/checkpoint.open; then ${scan.command}; else ${checkpoint.command}; fi`;
  const isHeld = 'case " $* " in *" diff-files "*) test -e ~/armed;; *) false;; esac';
  rig.write('bin/git', `#!/bin/sh\nif ${isHeld}; then ${hold}; fi\nexec /usr/bin/git "$@"\n`);
  rig.write('shop/data.bin', 'x'.repeat(2_000_000));
  await agent('a', undefined, inPlace);
  await core.call('radar.list');
  rig.write('armed', '');
  await core.send('a', `$ echo >> data.bin; ${command.command}`);
  await checkpoint.reached();
  const scanning = core.call('radar.list');
  checkpoint.open();
  await Promise.all([scan.reached(), command.reached()]);
  scan.open();
  await scanning;
  expect(largeBlobsIn(rig)).toEqual([2_000_000]);
});

test("a review during a turn stores no large file of a submodule's, and names it", async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  rig.git(rig.shop, '-c', 'protocol.file.allow=always', 'submodule', 'add', rig.repository('library'), 'lib');
  rig.git(rig.shop, 'commit', '-m', 'Add the library');
  await agent('a', undefined, inPlace);
  await core.send('a', `$ head -c 2000000 /dev/zero > lib/data.bin; ${gate.command}`);
  await gate.reached();
  const { leftOut } = await core.call('review.changes', { agent: 'a', scope: 'base' });
  expect([largeBlobsIn(rig), leftOut]).toEqual([[], ['lib/data.bin']]);
  gate.open();
  await core.wait('a', 'idle');
  expect(await changedPaths(core, 'a')).toEqual(['lib/data.bin']);
});

function prune(rig) {
  rig.git(rig.shop, 'reflog', 'expire', '--expire=now', '--all');
  rig.git(rig.shop, 'gc', '--prune=now');
}

test("checkpoints and archives outlast the user's rewrite of history and git gc", async ({ rig, agent }) => {
  rig.commit(rig.shop, { 'draft.txt': 'first draft\n', 'gone.txt': 'only here\n' });
  const cwd = await agent('a', '$ echo own > own.txt; git add own.txt; git commit -m Own; echo loose > loose.txt');
  const archived = contents(cwd);
  await rig.muster('rm', 'a');
  await agent('here', '$ rm draft.txt', inPlace);
  rig.git(rig.shop, 'branch', '-D', 'muster/a');
  rig.git(rig.shop, 'rm', 'gone.txt');
  rig.git(rig.shop, 'commit', '-a', '--amend', '--allow-empty', '-m', 'Rewritten');
  prune(rig);

  await rig.muster('undo', 'here');
  expect(rig.read('shop/draft.txt')).toBe('first draft\n');
  await rig.muster('archive', 'restore', 'a');
  expect([contents(cwd), rig.git(cwd, 'log', '-1', '--format=%s'), rig.git(cwd, 'status', '--short')]).toEqual([
    archived,
    'Own',
    '?? loose.txt',
  ]);
  rig.git(rig.shop, 'fsck', '--full');
});

test('a turn waits for its checkpoint, however slow, and says why', async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  rig.write('bin/slow', `#!/bin/sh\n${gate.command}\ncat\n`);
  rig.commit(rig.shop, { '.gitattributes': '*.big filter=slow\n' });
  rig.git(rig.shop, 'config', 'filter.slow.clean', join(rig.home, 'bin/slow'));
  await agent('a', undefined, inPlace);
  writeFiles(rig.shop, { 'notes.big': "the user's text\n" });
  await core.send('a', edits({ 'notes.big': 'overwritten\n' }));
  await gate.reached();
  await expect.poll(async () => (await core.get('a')).queuedReason).toContain('Saving its files');
  expect(promptsIn(rig, rig.shop)).toEqual([]);
  gate.open();
  await core.wait('a', 'idle');
  await rig.muster('undo', 'a');
  expect(rig.read('shop/notes.big')).toBe("the user's text\n");
});

test('a turn whose files could not be saved says so, and no other checkpoint stands in', async ({
  rig,
  core,
  agent,
}) => {
  rig.commit(rig.shop, { '.gitattributes': '*.big filter=broken\n' });
  for (const [key, value] of Object.entries({ clean: 'test ! -e ~/broken && cat', smudge: 'cat', required: 'true' }))
    rig.git(rig.shop, 'config', `filter.broken.${key}`, value);
  await agent('a', { 'first.txt': '' }, inPlace);
  writeFiles(rig.home, { broken: '', 'shop/notes.big': "the user's text\n" });
  await core.turn('a', '$ rm ~/broken; echo more >> notes.big');
  expect((await rig.run(['undo', 'a'])).stderr).toContain('has no checkpoint');
  expect([rig.read('shop/notes.big'), existsSync(join(rig.shop, 'first.txt'))]).toEqual([
    "the user's text\nmore\n",
    true,
  ]);
});

function move(rig) {
  const [from, to] = [rig.shop, join(rig.home, 'moved')];
  renameSync(from, to);
  rig.shop = to;
  return from;
}

test('after a move and git worktree repair, a worktree is whole, and is archived and restored', async ({
  rig,
  core,
  agent,
}) => {
  const cwd = await agent('a', { 'a.txt': 'a day of work\n' });
  move(rig);
  rig.git(rig.shop, 'worktree', 'repair');
  await rig.muster('add', rig.shop, '--trust');
  expect([await changedPaths(core, 'a'), (await core.get('a')).git.worktree.isGone]).toEqual([['a.txt'], false]);
  expect((await core.call('workspace.list')).map(({ path }) => path)).toEqual([rig.shop]);
  await rig.muster('rm', 'a');
  await rig.muster('archive', 'restore', 'a');
  expect(rig.read(join(cwd, 'a.txt'))).toBe('a day of work\n');
  await rig.muster('land', 'a');
  expect(filesOn(rig)).toContain('a.txt');
});

test('a workspace that has moved is located, with its worktrees, archives and checkpoints', async ({
  rig,
  core,
  agent,
}) => {
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  const archived = await agent('b', { 'b.txt': 'b\n' });
  await agent('here', { 'list.txt': 'replaced\n' }, inPlace);
  await rig.muster('rm', 'b');
  await rig.muster('stop', 'here');
  const old = move(rig);
  writeFiles(cwd, { 'later.txt': 'not saved yet\n' });
  expect((await rig.run(['rm', 'a'])).stderr).toContain('locate');
  expect(rig.read(join(cwd, 'later.txt'))).toBe('not saved yet\n');

  await rig.muster('locate', old, rig.shop);
  await rig.muster('undo', 'here');
  await rig.muster('archive', 'restore', 'b');
  expect([rig.read('moved/list.txt'), rig.read(join(archived, 'b.txt')), await changedPaths(core, 'a')]).toEqual([
    list(),
    'b\n',
    ['a.txt', 'later.txt'],
  ]);
});

test('an archive is restored into the moved repository once that is added', async ({ rig, agent }) => {
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  await rig.muster('rm', 'a');
  move(rig);
  await rig.muster('add', rig.shop, '--trust');
  await rig.muster('archive', 'restore', 'a');
  expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');
  await rig.muster('land', 'a');
  expect(filesOn(rig)).toContain('a.txt');
});

test('nothing is deleted if the archive cannot be written', async ({ rig, core, agent }) => {
  const cwd = await agent('a', { 'a.txt': 'a\n' });
  await changedPaths(core, 'a');
  const store = join(rig.env.MUSTER_HOME, 'checkpoints/sha1.git');
  const blob = rig.git(cwd, 'hash-object', 'a.txt');
  const loose = join(store, 'objects', blob.slice(0, 2), blob.slice(2));
  rmSync(loose);
  writeFiles(store, { [loose]: 'damaged' });
  expect((await rig.run(['rm', 'a', '--yes'])).code).toBe(1);
  expect(rig.read(join(cwd, 'a.txt'))).toBe('a\n');
});
