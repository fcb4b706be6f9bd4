// The set-up that Muster proposes and keeps, for a repository with no file.
import { existsSync, lstatSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startCore } from '../rig/core.ts';
import { FULL } from '../rig/tiers.ts';
import { WORKSPACE_FILE as FILE, filesOn, test } from '../rig/work.ts';

const MAKEFILE = 'setup:\n\tmkdir -p build && cp .env build/seen\ntest:\n\ttest -e build/seen && test ! -e broken\n';

test('an accepted proposal sets up worktrees and checks landings, and writes nothing in the repository', async ({
  rig,
  worker,
}) => {
  rig.commit(rig.shop, { Makefile: MAKEFILE });
  rig.write('shop/build/secrets', 'KEY=1\n');
  symlinkSync('build/secrets', join(rig.shop, '.env'));
  expect(existsSync(join(await worker('early'), 'build'))).toBe(false);
  await rig.muster('setup', rig.shop, '--confirm');
  expect((await rig.run(['setup', rig.shop])).stdout).toMatch(/proposes:\s+copy +\.env\nsetup +make setup\n/);

  await rig.muster('setup', rig.shop, '--accept', '--set', 'Teardown=touch ~/torn-down', '--set', 'sandbox=write: ~');
  expect((await rig.muster('setup', rig.shop, '--accept')).file.teardown).toBe('touch ~/torn-down');
  const cwd = await worker('a', { broken: '', 'a.txt': '' });
  expect([rig.read(join(cwd, 'build/seen')), lstatSync(join(cwd, '.env')).isFile()]).toEqual(['KEY=1\n', true]);
  await expect(rig.muster('land', 'a')).rejects.toThrow('check');
  rmSync(join(cwd, 'broken'));
  await rig.muster('land', 'a');
  await rig.muster('rm', 'a', '--yes');
  expect(filesOn(rig)).toContain('a.txt');
  expect([rig.read('torn-down'), rig.git(rig.shop, 'status', '--short')]).toEqual(['', '']);
});

test('a file that appears later holds once it is confirmed, until it is deleted', FULL, async ({ rig, core }) => {
  await core.call('workspace.add', { path: rig.shop, trust: true });
  const worker = (name) => rig.muster('start', name, '--provider', 'shell', '--cwd', rig.shop, '--worktree');
  await rig.muster('setup', rig.shop, '--set', 'setup=echo kept > ~/ran');
  for (const text of ['', 'setup: echo file > ~/ran\n']) {
    rig.write(FILE, text);
    await expect(worker('a')).rejects.toThrow('new or have changed');
  }
  expect((await rig.run(['setup', rig.shop, '--confirm'])).stdout).toContain('takes the place of the set-up kept');
  await expect(rig.muster('setup', rig.shop, '--set', 'check=true')).rejects.toThrow('change it there');
  await worker('a');
  expect(rig.read('ran')).toBe('file\n');
  rmSync(join(rig.home, FILE));
  await worker('b');
  expect(rig.read('ran')).toBe('kept\n');
});

test('the choice outlasts the host, is never overwritten unseen, and can become the file', FULL, async ({ rig }) => {
  rig.commit(rig.shop, { Makefile: MAKEFILE });
  const first = await startCore(rig);
  const { id: workspaceId } = await first.call('workspace.add', { path: rig.shop });
  expect((await first.call('setup.read', { workspaceId })).proposal).toBeUndefined();
  await first.call('workspace.trust', { workspaceId });
  await rig.muster('setup', rig.shop, '--none');
  await first.close();

  const core = await startCore(rig);
  const none = await rig.muster('setup', rig.shop);
  expect([none.source, none.proposal]).toEqual(['muster', undefined]);
  expect((await rig.muster('setup', rig.shop, '--propose')).file.check).toBe('make test');
  const save = (lines) => core.call('setup.save', { workspaceId, digest: '', lines });
  await expect(save({ copy: '.env, ../key' })).rejects.toThrow('The copy line must name files inside the workspace.');
  await expect(rig.muster('setup', rig.shop, '--set', 'chek=x')).rejects.toThrow('There is no line');
  const lines = { copy: '*.{a,b}, .env', check: '! grep "a: b" # c\n[ -e d ]', timeout: '90s' };
  await Promise.all([save(lines), save(lines)]);
  await expect(save({ check: 'true' })).rejects.toThrow('changed since it was shown');

  expect(await rig.muster('setup', rig.shop, '--write')).toMatchObject({
    source: 'file',
    isConfirmed: true,
    file: { copy: ['*.{a,b}', '.env'], check: lines.check, timeoutMs: 90_000 },
  });
  rmSync(join(rig.home, FILE));
  await rig.muster('setup', rig.shop, '--accept');
  await core.call('workspace.remove', { workspaceId });
  await core.close();
});
