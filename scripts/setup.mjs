// Installs what is missing for the needs named as arguments:
// app, clis, package, desktop, mesh, shells, forge, install, bench.
// It runs before anything is installed, so it uses nothing but Node 20.
import { join } from 'node:path';
import { fetchElectron, NO_ELECTRON } from './setup/electron.mjs';
import { fetchGh, NO_GH } from './setup/gh.mjs';
import { installPackages } from './setup/npm-packages.mjs';
import { fail, root } from './setup/run.mjs';
import { installSystemPackages } from './setup/system-packages.mjs';

const needs = process.argv.slice(2);

installSystemPackages(needs);
installPackages(root);
if (needs.includes('clis')) installPackages(join(root, 'test', 'clis'));
if (needs.includes('forge') && !fetchGh()) fail(NO_GH);
if (needs.length > 0 && !fetchElectron()) fail(NO_ELECTRON);
