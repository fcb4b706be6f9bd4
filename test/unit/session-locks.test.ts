// Codex holds a lock on a file for each session that it has open.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findProcess, lockHolder } from '../../electron/platform/processes';
import { spawnIsolated } from '../../electron/platform/spawn';
import { stopTree } from '../../electron/platform/stop-tree';
import { readProc } from '../rig/rig.ts';
import { scratchFolder } from './scratch.ts';

vi.mock('node:fs', { spy: true });

/** The system call that ends only the calling thread. */
const EXIT_THREAD = { x64: 60, arm64: 93 }[process.arch];

/** A Perl program, since git needs Perl anyway. It takes the lock and then runs `rest`. */
async function startHolder(rest) {
  const path = join(scratchFolder(), 'session.lock');
  const script = `open LOCK, '>', shift; flock LOCK, 2; syswrite STDOUT, 'locked'; ${rest}`;
  const child = spawnIsolated('perl', ['-Mthreads', '-e', script, path], { env: { PATH: '/usr/bin' }, stdio: 'pipe' });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return { path, child };
}

test('a stop ends with the lock free, though the main thread of its holder is the first to exit', async () => {
  const { path, child } = await startHolder(`threads->create(sub { sleep }); getc; syscall ${EXIT_THREAD}, 0`);
  const holder = findProcess(child.pid);
  child.stdin.end();
  await expect.poll(() => readProc(child.pid, 'status')).toContain('zombie');
  expect(lockHolder(path)).toBe(child.pid);

  expect(await stopTree({ roots: [holder] })).toEqual([]);
  expect(lockHolder(path)).toBeUndefined();
});

test('a lock is found though one reading of a long table of locks skips it', async () => {
  const { path, child } = await startHolder('sleep');
  vi.mocked(readFileSync).mockReturnValueOnce('1: POSIX  ADVISORY  READ 7 fe:00:1 128 128\n'.repeat(100));
  expect(lockHolder(path)).toBe(child.pid);
});
