// The builds of `npm run dev`. They go into a folder of their own, so that out/ only ever holds a production build.
import { randomUUID } from 'node:crypto';
import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { resolveConfig } from 'electron-vite';
import { build, createServer, mergeConfig } from 'vite';
import { readPageFile } from '../../../electron/platform/page-files.ts';
import { reservePort } from '../../../electron/platform/ports.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { checkout, writeFiles } from '../rig.ts';

/** Serves the page on loopback, under the app's own policy plus Vite's socket and its one inline script. */
async function servePage(config, folder) {
  const [host, port, nonce] = ['127.0.0.1', await reservePort(), randomUUID()];
  const { headers } = await readPageFile(join(checkout, 'renderer'), 'index.html', [
    `connect-src ws://${host}:${port}`,
  ]);
  const policy = headers['content-security-policy'].replace('script-src', `script-src 'nonce-${nonce}'`);
  const server = await createServer(
    mergeConfig(config, {
      cacheDir: join(folder, 'vite-cache'),
      // Without this scan Vite finds libraries one by one, and reloads the page for each.
      optimizeDeps: { entries: ['index.html'] },
      html: { cspNonce: nonce },
      server: {
        host,
        port,
        strictPort: true,
        // The page's own address is muster://app, from which Vite could not guess this.
        hmr: { protocol: 'ws', host, clientPort: port },
        headers: { 'content-security-policy': policy },
        fs: { allow: [checkout, realpathSync(join(checkout, 'node_modules'))] },
      },
    }),
  );
  await server.listen();
  return `http://${host}:${port}`;
}

/** Resolves after the first build that succeeds, and calls `onRebuilt` after each later one. Vite prints the errors. */
async function watch(config, onRebuilt) {
  // Old chunks stay, since the keeper and the app that is about to end may still import them.
  const watcher = await build(mergeConfig(config, { build: { watch: {}, emptyOutDir: false, license: false } }));
  const first = Promise.withResolvers();
  let onBuilt = first.resolve;
  watcher.on('event', ({ code }) => {
    if (code !== 'BUNDLE_END') return;
    onBuilt();
    onBuilt = onRebuilt;
  });
  return first.promise;
}

/** Makes `folder` an app that Electron can open, and returns the variables that its entry needs. */
export async function startBuilds(folder, onRebuilt) {
  const { name, productName, version, desktopName } = manifest;
  const entry = join(import.meta.dirname, 'electron-entry.mjs');
  writeFiles(folder, {
    'package.json': JSON.stringify({ name, productName, version, desktopName, type: 'module', main: entry }),
  });
  for (const shared of ['node_modules', 'resources']) symlinkSync(join(checkout, shared), join(folder, shared));

  // The oldest Electron that Muster runs on, as in scripts/build.mjs.
  process.env.ELECTRON_MAJOR_VER = '41';
  const { config } = await resolveConfig(
    { root: checkout, logLevel: 'warn', build: { outDir: join(folder, 'out') } },
    'serve',
  );
  const [server] = await Promise.all([
    servePage(config.renderer, folder),
    watch(config.main, onRebuilt),
    watch(config.preload, onRebuilt),
  ]);
  return { MUSTER_DEV_SERVER: server, MUSTER_DEV_MAIN: join(folder, manifest.main) };
}
