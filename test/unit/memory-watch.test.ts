// The watch on real processes, with the machine's size made up.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MemoryWatch } from '../../electron/features/capacity/memory-watch.ts';
import { MB, residentBytes } from '../../electron/platform/memory.ts';
import { findProcess, treeMembers } from '../../electron/platform/processes.ts';
import { signalProcess } from '../../electron/platform/spawn.ts';

afterEach(() => void vi.useRealTimers());

/** A process that holds `mb`, and shares it with its forks. */
async function holder(mb, forks = 0) {
  const script = `$| = 1; vec($held, ${mb * MB}, 8) = 1; $held =~ tr/\\0/x/; for (1..${forks}) { fork or sleep } print "up"; sleep`;
  return watchedOf(['-e', script]);
}

async function watchedOf(perlArgs) {
  const child = spawn('perl', perlArgs, { detached: true });
  onTestFinished(() => signalProcess(-child.pid, 'SIGKILL'));
  const exited = once(child, 'exit');
  await once(child.stdout, 'data');
  const watched = {
    tree: { roots: [findProcess(child.pid)] },
    isActive: () => watched.message === undefined,
    stop(message) {
      watched.message = message;
      return exited;
    },
  };
  return watched;
}

/** Resolves after the first check. */
async function checkOnce(all, { limitMb = 1000, totalMb = 100_000, freeMb = totalMb }) {
  const checked = Promise.withResolvers();
  const watch = new MemoryWatch({
    watched: () => all,
    limitBytes: () => limitMb * MB,
    totalBytes: totalMb * MB,
    availableBytes: async () => freeMb * MB,
    onShortage: () => {},
    inBackground: (work) => work.then(checked.resolve, checked.reject),
  });
  watch.start();
  await checked.promise;
  watch.dispose();
  return watch;
}

describe.runIf(process.platform === 'linux')('the memory watch', () => {
  test('counts pages that processes share only once', async () => {
    const forked = await holder(30, 3);
    const resident = residentBytes(treeMembers(forked.tree).map(({ pid }) => pid));
    expect(resident.reduce((sum, bytes) => sum + bytes)).toBeGreaterThan(120 * MB);
    await checkOnce([forked], { limitMb: 50 });
    expect(forked.message).toBeUndefined();
    await checkOnce([forked], { limitMb: 25 });
    expect(forked.message).toMatch(/^Stopped at 3\d MB of memory, over its limit of 25 MB\. `perl -e /);
  });

  test('names the command that started many small processes, and not the largest single one', async () => {
    const fill = (mb) => `vec($held, ${mb * MB}, 8) = 1; $held =~ tr/\\0/x/;`;
    const workers = `$0 = "runner"; $| = 1; pipe R, W; for (1..5) { fork and next; ${fill(8)} close W; sleep } close W; <R>; print "up"; sleep`;
    const agent = await watchedOf([
      '-e',
      `$0 = "agent"; fork or exec "perl", "-e", $ARGV[0]; ${fill(15)} sleep`,
      workers,
    ]);
    await checkOnce([agent], { limitMb: 30 });
    expect(agent.message).toMatch(/`runner` and the 5 processes under it held 4\d MB\.$/);
  });

  test('stops the largest when together they fill the machine, but none when other programs do', async () => {
    const all = await Promise.all([20, 40, 10].map((mb) => holder(mb)));
    const messages = () => all.map(({ message }) => message);
    expect([(await checkOnce(all, { totalMb: 1000, freeMb: 5 })).isShort, messages()]).toEqual([
      false,
      Array(3).fill(),
    ]);
    expect([(await checkOnce(all, { totalMb: 200, freeMb: 15 })).isShort, messages()]).toEqual([true, Array(3).fill()]);
    await checkOnce(all, { totalMb: 200, freeMb: 5 });
    expect(messages()).toEqual([undefined, expect.stringContaining('with only 5 MB left on the machine'), undefined]);
  });

  test('leaves no timer once nothing is active', async () => {
    vi.useFakeTimers();
    const idle = { tree: { roots: [] }, isActive: () => false };
    new MemoryWatch({ watched: () => [idle], inBackground: (work) => work }).start();
    await vi.advanceTimersToNextTimerAsync();
    expect(vi.getTimerCount()).toBe(0);
  });
});
