// Packages the build into dist/. The arguments name targets: dir, tar.gz, deb, AppImage, dmg or nsis.
import { globSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build, Platform } from 'electron-builder';
import which from 'which';
import { buildDeb } from './package/deb.mjs';
import { findElectron } from './setup/electron.mjs';
import { root } from './setup/run.mjs';

// Without this electron-builder downloads an archiver.
const archiver = which.sync('7zz', { nothrow: true }) ?? which.sync('7z', { nothrow: true });
if (archiver) process.env.ELECTRON_BUILDER_7ZIP_PATH ??= archiver;
// Its own level takes minutes, to save a few percent.
process.env.ELECTRON_BUILDER_COMPRESSION_LEVEL ??= '3';

function defaultTargets() {
  if (process.platform !== 'linux') return [];
  // The AppImage's tools are a download, so it is made only when named.
  return which.sync('dpkg-deb', { nothrow: true }) ? ['tar.gz', 'deb'] : ['tar.gz'];
}

const named = process.argv.slice(2).map((target) => target.replace(/^--/, ''));
const targets = named.length > 0 ? named : defaultTargets();
// Or a wildcard could pick up another version's. Packages of other kinds stay.
const endings = targets.map((target) => (target === 'nsis' ? 'exe' : target));
for (const earlier of globSync(
  endings.map((ending) => `dist/muster-*.${ending}`),
  { cwd: root },
))
  rmSync(join(root, earlier));

const { dist, version } = findElectron();
let unpacked;
await build({
  projectDir: root,
  targets: Platform.current().createTarget(targets.map((target) => (target === 'deb' ? 'dir' : target))),
  config: {
    electronDist: dist,
    electronVersion: version,
    // On macOS these lie outside Electron's bundle, and would be left behind.
    mac: { extraResources: [{ from: dist, to: '.', filter: ['LICENSES.chromium.html'] }] },
    afterPack: ({ appOutDir }) => {
      unpacked = appOutDir;
    },
  },
  publish: 'never',
});
if (targets.includes('deb')) buildDeb(unpacked);
