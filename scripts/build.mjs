import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'electron-vite';
import { fetchElectron, NO_ELECTRON } from './setup/electron.mjs';
import { root } from './setup/run.mjs';

// The oldest Electron that Muster runs on.
process.env.ELECTRON_MAJOR_VER = '41';
await build({ root, logLevel: 'warn' });
chmodSync(join(root, 'out/main/cli.js'), 0o755);

// The `muster` command may be started by an older Node, and learns from this file what to start in turn.
const electron = fetchElectron()?.binary;
if (!electron) console.warn(`${NO_ELECTRON} Until then only the command works.`);
writeFileSync(join(root, 'out/runtimes.json'), JSON.stringify({ node: process.execPath, electron }));
