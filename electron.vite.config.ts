import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { version } from './package.json';

// scripts/package/notices.mjs reads these lists.
const license = { fileName: 'licences.json' };

export default defineConfig({
  main: {
    define: { MUSTER_VERSION: JSON.stringify(version) },
    build: {
      // The command runs on Node 20.
      target: 'node20',
      license,
      rollupOptions: {
        input: {
          main: 'electron/desktop/boot.ts',
          cli: 'electron/cli/main.ts',
          host: 'electron/host/main.ts',
          keeper: 'electron/keeper/server/main.ts',
          indexer: 'electron/features/history/indexer/main.ts',
          job: 'electron/jobs/runner.ts',
          sandbox: 'electron/sandbox/runner/main.ts',
          'sandbox-init': 'electron/sandbox/runner/init.ts',
          'sandbox-probe': 'electron/sandbox/sockets/probe.ts',
          'price-library': 'electron/agents/cost/price-library.ts',
          hook: 'electron/providers/kit/hook.ts',
          'tool-bridge': 'electron/providers/kit/tool-bridge.ts',
        },
        // Every script finds the others beside itself.
        output: { chunkFileNames: '[name]-[hash].js', assetFileNames: '[name][extname]' },
      },
    },
  },
  preload: {
    // A sandboxed preload cannot be a module.
    build: {
      license,
      rollupOptions: { input: 'electron/desktop/preload.ts', output: { format: 'cjs', entryFileNames: 'preload.cjs' } },
    },
  },
  renderer: {
    root: 'renderer',
    plugins: [react()],
    // The content security policy allows no data: address for fonts, so nothing is inlined.
    build: {
      minify: true,
      license,
      assetsInlineLimit: 0,
      chunkSizeWarningLimit: 1000,
      rollupOptions: {
        input: 'renderer/index.html',
        // Each file is a round trip through the main process, so all that the first screen needs is one.
        output: { codeSplitting: { groups: [{ name: 'app', tags: ['$initial'] }] } },
      },
    },
  },
});
