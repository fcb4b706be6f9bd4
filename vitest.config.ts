import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// A wait ends on its event, so these limits only bound a failure. They are generous, because a machine can be busy.
const timeouts = { testTimeout: 300_000, hookTimeout: 120_000, expect: { poll: { timeout: 90_000, interval: 50 } } };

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
