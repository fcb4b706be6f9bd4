// Builds into out/. With --no-fetch it downloads no Electron.
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import react from '@vitejs/plugin-react';
import { build } from 'electron-vite';
import { build as buildPage } from 'vite';
import { LICENCE_LIST, writeNotices } from './package/notices.mjs';
import { fetchElectron, findElectron, NO_ELECTRON } from './setup/electron.mjs';
import { root } from './setup/run.mjs';

// The oldest Electron that Muster runs on.
process.env.ELECTRON_MAJOR_VER = '41';
await build({ root, logLevel: 'warn' });
// The web console is a page of its own, so that the app's first screen stays one file.
await buildPage({
  configFile: false,
  logLevel: 'warn',
  root: join(root, 'renderer/app/console'),
  plugins: [react()],
  build: {
    outDir: join(root, 'out/console'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    license: { fileName: LICENCE_LIST },
  },
});
chmodSync(join(root, 'out/main/cli.js'), 0o755);
writeNotices();

// The `muster` command may be started by an older Node, and learns from this file what to start in turn.
const mayFetch = !process.argv.includes('--no-fetch');
const electron = (mayFetch ? fetchElectron() : findElectron())?.binary;
if (mayFetch && !electron) console.warn(`${NO_ELECTRON} Until then only the command works.`);
writeFileSync(join(root, 'out/runtimes.json'), JSON.stringify({ node: process.execPath, electron }));
