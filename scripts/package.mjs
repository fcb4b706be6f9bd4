// Packages the build into dist/. With --dir it leaves out the archive.
import { build, Platform } from 'electron-builder';
import which from 'which';
import { findElectron } from './setup/electron.mjs';
import { root } from './setup/run.mjs';

// Without this electron-builder downloads an archiver.
const archiver = which.sync('7zz', { nothrow: true }) ?? which.sync('7z', { nothrow: true });
if (archiver) process.env.ELECTRON_BUILDER_7ZIP_PATH ??= archiver;
// Its own level takes minutes, to save a few percent.
process.env.ELECTRON_BUILDER_COMPRESSION_LEVEL ??= '3';

const { dist, version } = findElectron();
await build({
  projectDir: root,
  targets: Platform.current().createTarget(process.argv.includes('--dir') ? 'dir' : undefined),
  config: { electronDist: dist, electronVersion: version },
  publish: 'never',
});
