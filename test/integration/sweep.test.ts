import { existsSync, globSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { edits } from '../rig/scripted.ts';
import { test } from '../rig/work.ts';

test('a sweep deletes old objects, except those of checkpoints and of an open review', async ({ rig, core, agent }) => {
  const store = join(rig.env.MUSTER_HOME, 'checkpoints/sha1.git');
  const cwd = await agent('a', { 'new.txt': 'first\n' });
  await core.turn('a', edits({ 'new.txt': 'second\n' }));
  await core.start('here', 'shell');
  await core.call('review.changes', { agent: 'here', scope: 'base' });
  rig.write('shop/mine.txt', 'shown\n');
  const { to: shown } = await core.call('review.changes', { agent: 'here', scope: 'base' });
  rig.write('shop/mine.txt', 'changed since\n');
  await core.call('radar.list');
  rig.write('unused.txt', 'unused\n');
  const unused = rig.git(store, 'hash-object', '-w', join(rig.home, 'unused.txt'));
  rig.write(join(store, '../last-sweep'), '');
  for (const path of ['../last-sweep', ...globSync('objects/??/*', { cwd: store })])
    utimesSync(join(store, path), 0, 0);

  await core.turn('a', edits({ 'new.txt': 'third\n' }));
  await expect.poll(() => existsSync(join(store, 'objects', unused.slice(0, 2), unused.slice(2)))).toBe(false);
  for (const before of ['second\n', 'first\n']) {
    await core.call('turn.undo', { agent: 'a' });
    expect(rig.read(`${cwd}/new.txt`)).toBe(before);
  }
  expect(() => rig.git(store, 'cat-file', '-e', unused)).toThrow();
  expect(rig.git(store, 'cat-file', 'blob', `${shown}:mine.txt`)).toBe('shown');
});
