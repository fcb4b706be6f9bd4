// What Muster keeps on disk is measured, and a clean-up removes only what it listed.
// @module-tag full
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, globSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { cleanablesOf } from '../../shared/format/disk-wording.ts';
import { writeFiles } from '../rig/rig.ts';
import { killHost, SCRIPTED, shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';
import { test, writeSetup } from '../rig/work.ts';

const MB = 1_000_000;
const addData = (cwd, name, megabytes) => writeFileSync(join(cwd, name), randomBytes(megabytes * MB));
const offered = async (core) =>
  Object.fromEntries(cleanablesOf(await core.call('disk.usage')).map(({ name, cleanUp }) => [name, cleanUp]));

test('each workspace is shown with what its worktrees, checkpoints and archives take', async ({ rig, core, agent }) => {
  addData(await agent('a'), 'data.bin', 2);
  await core.turn('a', '$ true');
  addData(await agent('b'), 'data.bin', 3);
  await rig.muster('rm', 'b');
  const other = rig.repository('other', { '.gitignore': '.env\n' });
  const cwd = await agent('a2', undefined, { cwd: other });
  addData(cwd, '.env', 5);

  const groups = await rig.muster('disk');
  const large = ({ kinds }) => kinds.flatMap(({ id, bytes }) => (bytes > MB ? `${id} ${Math.floor(bytes / MB)}` : []));
  expect(groups.slice(0, 2).map((group) => [group.name, large(group).sort()])).toEqual([
    ['shop', ['archives 3', 'checkpoints 2', 'worktrees 2']],
    ['other', ['worktrees 5']],
  ]);
  expect(groups[1].kinds[0].bytes).toBe(Number.parseInt(execFileSync('du', ['-sk', cwd]), 10) * 1024);
  expect((await rig.run(['disk', other])).stdout).toMatch(
    /^WORKSPACE.*\nother +Worktrees +5 MB\n(.*Checkpoints.*\n)?In all +5 MB\n$/,
  );
  await core.call('workspace.add', { path: rig.repository('fork/other') });
  expect(await rig.muster('disk', other)).toMatchObject([{ name: other }]);
});

test(
  'by itself a clean-up takes only what loses nothing, and what is in use is not offered',
  QUICK,
  async ({ rig, core, worker }) => {
    writeSetup(rig, 'setup: mkdir build; echo made > build/out\ncheck: "true"\nteardown: pwd >> ~/down\n');
    const folders = {};
    for (const name of ['clean', 'changed', 'edited', 'live', 'archived']) {
      folders[name] = await worker(name);
      await core.wait(name, 'idle');
    }
    writeFiles(folders.changed, { 'new.txt': 'work\n' });
    writeFiles(folders.archived, { 'gone.txt': 'work\n' });
    writeFiles(folders.edited, { 'build/out': 'by hand\n' });
    await core.call('job.start', { agent: 'changed', kind: 'check' });
    for (const agent of ['clean', 'changed', 'edited']) await core.call('agent.stop', { agent });
    await rig.muster('rm', 'archived', '--yes');
    const byHand = join(folders.clean, '../mine');
    rig.git(rig.shop, 'worktree', 'add', byHand);

    const items = await offered(core);
    expect(
      Object.fromEntries(
        Object.entries(items).map(([name, { isSuggested, losses }]) => [name, [isSuggested, ...losses]]),
      ),
    ).toEqual({
      clean: [true],
      'The worktree for checks': [true],
      changed: [false],
      edited: [false, 'build/'],
      archived: [false, expect.stringContaining('its changes to gone.txt')],
    });
    expect((await rig.run(['clean'])).stdout).toMatch(
      new RegExp(`only if you name them[^]*${items.edited.id} .*edited.*\n.*\n  Would be lost: build/`),
    );

    const { removed, kept } = await rig.muster('clean', '--yes');
    expect([removed.map(({ name }) => name), kept]).toEqual([['The worktree for checks', 'clean'], []]);
    expect([readdirSync(join(byHand, '..')), readdirSync(join(rig.env.MUSTER_HOME, 'checks'))]).toEqual([
      ['changed', 'edited', 'live', 'mine'],
      [],
    ]);
    expect(rig.read('down')).toMatch(/archived\n.*checks.*\n.*clean\n$/);

    await rig.muster('clean', items.changed.id, items.archived.id.toUpperCase());
    expect((await rig.muster('archive')).map(({ name }) => name)).toEqual(['changed', 'clean']);
    expect(rig.read(join((await rig.muster('archive', 'restore', 'changed')).cwd, 'new.txt'))).toBe('work\n');
    expect(await core.call('job.start', { agent: 'live', kind: 'check' })).toMatchObject({ state: 'passed' });
  },
);

test('a list that is out of date removes nothing, and an item that changes while it waits stays', async ({
  rig,
  core,
  worker,
}) => {
  const gate = shellGate(rig);
  writeSetup(rig, `teardown: ${gate.command}\n`);
  const folders = [await worker('a'), await worker('b')];
  for (const agent of 'ab') await core.wait(agent, 'idle').then(() => core.call('agent.stop', { agent }));
  const ids = async () => Object.values(await offered(core)).map(({ id }) => id);
  const outdated = await ids();
  writeFiles(folders[1], { '.env': 'new\n' });
  expect(await rig.run(['clean', ...outdated])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Nothing was removed'),
  });
  expect(folders.map((folder) => existsSync(folder))).toEqual([true, true]);

  const input = { ids: await ids() };
  const twice = [core.call('disk.clean', input), core.call('disk.clean', input)];
  await gate.reached();
  writeFiles(folders[1], { 'build/result.txt': 'newer\n' });
  gate.open();
  for (const cleaned of await Promise.all(twice))
    expect(cleaned).toEqual({
      removed: [{ kind: 'worktrees', name: 'a' }],
      kept: [{ kind: 'worktrees', name: 'b', reason: 'It has changed since it was listed.' }],
    });
  expect([existsSync(folders[0]), rig.read(join(folders[1], 'build/result.txt'))]).toEqual([false, 'newer\n']);
});

test.for(['failed', 'was stopped'])(
  'what the user writes after a setup that %s is a loss, although the setup then passes',
  async (end, { rig, core, worker }) => {
    const gate = shellGate(rig);
    rig.write('shop/.env', 'KEY=\n');
    writeSetup(rig, `copy: .env\nsetup: grep -q secret .env || { ${gate.command}; false; }\n`);
    const starting = worker('a').catch(() => {});
    await gate.reached();
    await (end === 'failed' ? gate.open() : core.call('agent.stop', { agent: 'a' }));
    await starting;
    const { cwd } = await core.get('a');
    // File times are coarse, so the edit is repeated until it is dated after the setup.
    const endedAt = Date.now();
    do writeFiles(cwd, { '.env': 'KEY=secret\n', 'build/notes': 'mine\n' });
    while (statSync(join(cwd, '.env')).mtimeMs <= endedAt + 1);
    await core.call('agent.resume', { agent: 'a' });
    await core.wait('a', 'idle');
    await core.call('agent.stop', { agent: 'a' });
    expect((await offered(core)).a).toMatchObject({ isSuggested: false, losses: ['.env', 'build/'] });
  },
);

test('a copied file is a loss once its original is gone', async ({ rig, core, worker }) => {
  rig.write('shop/.env', 'KEY=1\n');
  writeSetup(rig, 'copy: .env\n');
  await worker('a');
  await core.wait('a', 'idle').then(() => core.call('agent.stop', { agent: 'a' }));
  expect((await offered(core)).a.losses).toEqual([]);
  rmSync(join(rig.shop, '.env'));
  expect((await offered(core)).a.losses).toEqual(['.env']);
});

test('a worktree is not offered while a child of its agent runs', async ({ rig, core, agent: _ }) => {
  await core.call('preferences.set', SCRIPTED);
  await core.start('parent', 'scripted', { worktree: {} });
  await core.call('agent.arrange', { agent: 'parent', starting: 'open' });
  await core.turn('parent', `$ ${rig.command} start child --provider scripted --worktree`);
  await core.call('agent.stop', { agent: 'parent' });
  await core.call('agent.resume', { agent: 'child' });
  expect(Object.keys(await offered(core))).toEqual([]);
  await core.call('agent.stop', { agent: 'child' });
  expect(Object.keys(await offered(core)).sort()).toEqual(['child', 'parent']);
});

test('the next host finishes a clean-up, and its outcome is shown', async ({ rig, host }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `teardown: ${gate.command}\n`);
  const folders = [];
  for (const agent of 'abc') {
    folders.push((await host.start(agent, 'shell', { worktree: {} })).cwd);
    await host.wait(agent, 'idle').then(() => host.call('agent.stop', { agent }));
  }
  host.call('disk.clean', { ids: Object.values(await offered(host)).map(({ id }) => id) }).catch(() => {});
  await gate.reached();
  writeFiles(folders[2], { '.env': 'new\n' });
  expect((await rig.run(['clean'])).stderr).toContain('A clean-up is under way, with 3 items left.');
  await killHost(rig);
  gate.open();
  await expect.poll(() => folders.map((folder) => existsSync(folder))).toEqual([false, false, true]);
  await expect
    .poll(async () => (await rig.run(['clean'])).stderr)
    .toMatch(/The last clean-up.*: Cleaned up 2 items\.\nc stays: It has changed/);
});

test('cleaning up unused objects frees the space of a deleted archive, and spares the others', async ({
  rig,
  core,
  worker,
}) => {
  addData(await worker('a'), 'data.bin', 3);
  await worker('b', { 'kept.txt': 'kept\n' });
  for (const name of 'ab') await rig.muster('rm', name, '--yes');
  await rig.muster('clean', (await offered(core)).a.id);
  const store = join(rig.env.MUSTER_HOME, 'checkpoints');
  for (const path of globSync('*/objects/*/*', { cwd: store })) utimesSync(join(store, path), 0, 0);
  const megabytes = () => Number.parseInt(execFileSync('du', ['-sk', store]), 10) / 1000;
  expect(megabytes()).toBeGreaterThan(2.9);
  expect((await rig.muster('clean', '--yes')).removed.map(({ kind }) => kind)).toEqual(['unused']);
  expect(megabytes()).toBeLessThan(1);
  expect(rig.read(join((await rig.muster('archive', 'restore', 'b')).cwd, 'kept.txt'))).toBe('kept\n');
});
