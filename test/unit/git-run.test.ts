import { expect, onTestFinished, test, vi } from 'vitest';
import { inPool, POOL_SIZE, SLOW_MS } from '../../electron/git/pool.ts';
import { Git } from '../../electron/git/run.ts';
import { scratchFolder } from './scratch.ts';

test('a git that is not on the PATH is reported as not installed', async () => {
  const folder = scratchFolder();
  const git = new Git(folder, { PATH: folder }, { scratch: folder, closed: new AbortController().signal });
  await expect(git.run(['status'])).rejects.toMatchObject({ code: 'not-installed' });
});

test('lets others run beside gits that hang, and survives those that fail', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const hang = Promise.withResolvers();
  const hanging = Array.from({ length: POOL_SIZE }, () => inPool(() => hang.promise));
  const run = vi.fn(async () => 'done');
  const next = inPool(run);
  await vi.advanceTimersByTimeAsync(SLOW_MS - 1);
  expect(run).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(await next).toBe('done');
  hang.reject(new Error('It failed.'));
  expect((await Promise.allSettled(hanging)).map(({ reason }) => reason.message)).toEqual(
    Array(POOL_SIZE).fill('It failed.'),
  );
  expect([await inPool(run), await vi.advanceTimersByTimeAsync(0).then(() => vi.getTimerCount())]).toEqual(['done', 0]);
});
