import { findElectron, NO_ELECTRON } from './setup/electron.mjs';
import { asRoot, fail, root, run } from './setup/run.mjs';

// An editor's terminal can have this set, and it would make Electron a plain Node.
const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
// Chromium's sandbox refuses to run as root.
const args = [root, ...(asRoot ? ['--no-sandbox'] : []), ...process.argv.slice(2)];
const electron = findElectron() ?? fail(NO_ELECTRON);
run(electron.binary, args, { env, cwd: process.env.INIT_CWD });
