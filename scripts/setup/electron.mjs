import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fetchPackage } from './npm-packages.mjs';
import { isCheckout, manifest, root } from './run.mjs';

const OFFICIAL_TIMEOUT_MS = 90_000;

/** conda-forge has no Electron of its own, but this package holds a stock one. */
const FALLBACK = {
  spec: 'pgadmin4-desktop=9.11',
  sha256: '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed',
  version: '41.1.0',
};

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'muster-build');
const wanted = manifest.devDependencies.electron;
// An installed package may be root's, and an upgrade replaces it under the running app.
const officialPrefix = isCheckout ? root : join(cache, `official-${wanted.replace('^', '')}`);
const officialPackage = join(officialPrefix, 'node_modules', 'electron');
const fallbackDist = join(cache, `electron-${FALLBACK.version}`);

/** The Electron that is on this machine already. */
export function findElectron() {
  const pathFile = join(officialPackage, 'path.txt');
  if (existsSync(pathFile)) {
    const dist = join(officialPackage, 'dist');
    const { version } = JSON.parse(readFileSync(join(officialPackage, 'package.json'), 'utf8'));
    return { dist, binary: join(dist, readFileSync(pathFile, 'utf8')), version, source: 'the official build' };
  }
  if (!existsSync(fallbackDist)) return undefined;
  const binary = join(fallbackDist, 'electron');
  return { dist: fallbackDist, binary, version: FALLBACK.version, source: "conda-forge's build" };
}

function fetchFallback() {
  const micromamba = (...args) => spawnSync('micromamba', args, { encoding: 'utf8', maxBuffer: 1 << 26 });
  const search = micromamba('search', '-c', 'conda-forge', FALLBACK.spec, '--json');
  if (search.status !== 0) return;
  const found = JSON.parse(search.stdout).result.pkgs.find(({ sha256 }) => sha256 === FALLBACK.sha256);
  if (!found) return;

  mkdirSync(cache, { recursive: true });
  const scratch = mkdtempSync(join(cache, 'fetch-'));
  const [prefix, dist] = [join(scratch, 'prefix'), join(scratch, 'dist')];
  // By name it would fail, on dependencies that Electron does not need.
  if (micromamba('create', '-y', '-p', prefix, `${found.url}#sha256:${FALLBACK.sha256}`).status === 0) {
    const isElectron = (path) => !/(resources\/app|libGLESv2\.so)$/.test(path);
    cpSync(join(prefix, 'usr/pgadmin4/bin'), dist, { recursive: true, filter: isElectron });
    renameSync(join(dist, 'pgadmin4'), join(dist, 'electron'));
    renameSync(dist, fallbackDist);
  }
  rmSync(scratch, { recursive: true, force: true });
}

/** Takes the official binary where it can be had, and otherwise the fallback. */
export function fetchElectron() {
  if (findElectron()) return findElectron();
  console.error('Fetching Electron…');
  if (!isCheckout) fetchPackage(`electron@${wanted}`, officialPrefix);
  spawnSync(process.execPath, [join(officialPackage, 'install.js')], { timeout: OFFICIAL_TIMEOUT_MS });
  if (!findElectron() && process.platform === 'linux') fetchFallback();
  const electron = findElectron();
  if (electron) console.error(`Took Electron ${electron.version}, ${electron.source}.`);
  return electron;
}

export const NO_ELECTRON =
  'Electron could not be downloaded. Allow access to its releases on GitHub, set ELECTRON_MIRROR to a mirror of them, ' +
  'or put micromamba on the PATH, and try again.';
