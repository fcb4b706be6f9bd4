// Gathers the licences of all that a package of Muster holds and that others wrote.
import { globSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { manifest, root } from '../setup/run.mjs';

/** Where Vite lists the libraries that it has put in a bundle. */
export const LICENCE_LIST = 'licences.json';
const BUNDLES = ['main', 'preload', 'renderer', 'console'];

const INTRODUCTION = `Third-party notices

Muster holds the libraries and fonts below, and runs on Electron.
The notices of Chromium, Node.js and the rest of Electron are in LICENSES.chromium.html, beside Electron's binary.`;

const read = (...path) => readFileSync(join(root, ...path), 'utf8');

function takeBundled(bundle) {
  const libraries = JSON.parse(read('out', bundle, LICENCE_LIST));
  rmSync(join(root, 'out', bundle, LICENCE_LIST));
  return libraries;
}

/** Vite lists modules, and so misses what a style sheet imports, such as the fonts. */
function importedByStyles() {
  return globSync('renderer/**/*.css', { cwd: root })
    .flatMap((sheet) => [...read(sheet).matchAll(/@import ["']((?:@[\w-]+\/)?\w[\w.-]*)/g)])
    .map(([, name]) => name);
}

function installed(name) {
  const { version, license } = JSON.parse(read('node_modules', name, 'package.json'));
  const file = readdirSync(join(root, 'node_modules', name)).find((entry) => /^licen[cs]e/i.test(entry));
  return { name, version, identifier: license, text: file && read('node_modules', name, file).trim() };
}

function notice({ name, version, identifier, text }) {
  if (!identifier && !text) throw new Error(`${name} states no licence, so it cannot be shipped.`);
  const title = [name, version, identifier && `(${identifier})`].filter(Boolean).join(' ');
  return `${title}\n\n${text ?? 'Its package names this licence, and holds no text of it.'}`;
}

export function writeNotices() {
  const unbundled = [...Object.keys(manifest.dependencies), 'node-addon-api', ...importedByStyles()].map(installed);
  // Which Electron it is gets decided after the build.
  const electron = { ...installed('electron'), version: undefined };
  const notices = new Set([...BUNDLES.flatMap(takeBundled), ...unbundled, electron].map(notice).sort());
  const text = [INTRODUCTION, ...notices].join(`\n\n${'-'.repeat(80)}\n`);
  writeFileSync(join(root, 'out/THIRD-PARTY-NOTICES.txt'), `${text}\n`);
}
