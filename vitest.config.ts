import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { WAIT_MS } from './test/rig/waiting.ts';

const timeouts = {
  testTimeout: 5 * WAIT_MS,
  hookTimeout: WAIT_MS,
  expect: { poll: { timeout: WAIT_MS, interval: 50 } },
};

const project = (name: string, more = {}) => ({
  test: { name, include: [`test/${name}/*.test.ts`], ...timeouts, ...more },
});

export default defineConfig({
  test: {
    // One more than the cores, because a test also waits.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // See test/rig/tiers.ts.
    tags: [{ name: 'full' }, { name: 'quick' }],
    projects: [
      project('unit'),
      project('integration', { globalSetup: 'test/rig/prepare-command.ts' }),
      project('e2e', { globalSetup: ['test/rig/prepare-command.ts', 'test/rig/unpack.ts'] }),
      project('install'),
    ],
  },
});
