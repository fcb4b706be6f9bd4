import { execFileSync, spawn } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { sampleOf } from '../../electron/platform/activity.ts';
import { setDeadline } from '../../electron/platform/deadline.ts';
import { FULL } from '../rig/tiers.ts';

test('a sample counts all the time of a process that sleeps or spins, and little but never none of a starved one', () => {
  const before = { cpuMs: 500, isRunnable: false };
  const ownMs = (cpuMs, isRunnable, elapsedMs = 1000) => sampleOf(before, { cpuMs, isRunnable }, elapsedMs, 1000).ownMs;
  expect([ownMs(500, false), ownMs(2500, true), ownMs(600, true), ownMs(500, true)]).toEqual([1000, 1000, 100, 20]);
  expect(ownMs(500, false, 60_000)).toBe(1000);
  fc.assert(
    fc.property(fc.nat(10_000), fc.boolean(), fc.integer({ min: 1, max: 10_000 }), (cpuMs, isRunnable, elapsedMs) => {
      const own = ownMs(cpuMs, isRunnable, elapsedMs);
      return own > 0 && own <= elapsedMs;
    }),
    { seed: 1 },
  );
});

test.runIf(process.platform === 'linux')(
  'a deadline waits for a starved process, and ends one that spins',
  FULL,
  async () => {
    const core = /\d+$/.exec(execFileSync('taskset', ['-pc', `${process.pid}`], { encoding: 'utf8' }).trim())[0];
    const spin = (...prefix) => {
      const child = spawn('taskset', ['-c', core, ...prefix, 'sh', '-c', 'while :; do :; done']);
      onTestFinished(() => child.kill());
      return child;
    };
    const [hog, starved] = [spin(), spin('chrt', '--idle', '0')];
    const expired = new Promise((resolve) =>
      setDeadline(
        () => [starved.pid],
        300,
        () => resolve('expired'),
      ),
    );
    expect(await Promise.race([expired, delay(900, 'waiting')])).toBe('waiting');
    hog.kill();
    expect(await expired).toBe('expired');
  },
);
