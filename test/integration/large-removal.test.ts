// Removing a worktree that has very many files.
// @module-tag full
import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../rig/rig.ts';
import { test, WORKSPACE_FILE } from '../rig/work.ts';

/** They are links to one file, which is quicker. */
function addFiles(folder, count) {
  writeFiles(folder, { 'index.js': '' });
  for (let at = 1; at < count; at++) {
    const parent = join(folder, `package-${Math.floor(at / 1000)}`);
    if (at % 1000 <= 1) mkdirSync(parent, { recursive: true });
    linkSync(join(folder, 'index.js'), join(parent, `${at}.js`));
  }
}

const inTrash = (rig) => readdirSync(join(rig.env.MUSTER_HOME, 'trash'));

test('over 20,000 untracked files are named by their folder, and the work beside them is archived', async ({
  rig,
  core,
  worker,
}) => {
  const cwd = await worker('a', { 'app/main.js': 'work\n', 'list.txt': 'edited\n' });
  await core.wait('a', 'idle');
  addFiles(join(cwd, 'app/node_modules'), 20_001);
  expect((await rig.run(['rm', 'a'])).stderr).toContain('cannot hold app/node_modules/, which');
  await core.call('agent.remove', { agent: 'a', confirmed: true, losses: ['app/node_modules/'] });
  expect(existsSync(cwd)).toBe(false);
  await expect.poll(() => inTrash(rig)).toEqual([]);
  await rig.muster('archive', 'restore', 'a');
  expect([readdirSync(join(cwd, 'app')), rig.read(join(cwd, 'list.txt'))]).toEqual([['main.js'], 'edited\n']);
});

test('a refusal counts every file that an archive cannot hold', async ({ rig, core, worker }) => {
  rig.write(WORKSPACE_FILE, 'copy: ["local/*"]\n');
  writeFiles(rig.shop, Object.fromEntries(Array.from({ length: 210 }, (_, at) => [`local/${at}`, ''])));
  await worker('a');
  await core.wait('a', 'idle');
  expect((await core.call('worktree.losses', { agent: 'a' })).paths).toHaveLength(210);
});

test('a host deletes what the last one left in the trash', async ({ rig }) => {
  addFiles(join(rig.env.MUSTER_HOME, 'trash', `.discarded-${randomUUID()}`), 100);
  await rig.muster('ps');
  await expect.poll(() => inTrash(rig)).toEqual([]);
});

test("a check that links its git folder to the user's deletes nothing there", async ({ rig, core, worker }) => {
  rig.write(WORKSPACE_FILE, `check: rm -rf .git; ln -s ~/mine .git\n`);
  rig.write('mine/kept.txt', 'kept\n');
  await worker('a');
  await core.wait('a', 'idle');
  for (const _ of [1, 2]) await core.call('job.start', { agent: 'a', kind: 'check', fresh: true });
  expect(readdirSync(join(rig.home, 'mine'))).toEqual(['kept.txt']);
});
