import { defineConfig } from 'vitest/config';

// Waits end on their event, so these limits only bound a failure.
const patience = { testTimeout: 120_000, hookTimeout: 60_000, expect: { poll: { timeout: 30_000, interval: 50 } } };

export default defineConfig({
  test: {
    maxWorkers: 3,
    projects: [
      { test: { name: 'unit', include: ['test/unit/*.test.ts'], testTimeout: 30_000 } },
      { test: { name: 'integration', include: ['test/integration/*.test.ts'], ...patience } },
      { test: { name: 'e2e', include: ['test/e2e/*.test.ts'], globalSetup: 'test/rig/unpack.ts', ...patience } },
      { test: { name: 'install', include: ['test/install/*.test.ts'], ...patience } },
    ],
  },
});
