// Makes the .deb with dpkg-deb. electron-builder's own target downloads a tool, and demands a home page and an author.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { manifest, root } from '../setup/run.mjs';

const APP = 'opt/muster';
const ARCHITECTURE = { x64: 'amd64', arm64: 'arm64' }[process.arch];

const DEPENDS = [
  'git (>= 1:2.38)',
  // Where the old name is only provided, apt may pick an emulation of the library.
  'libasound2t64 | libasound2',
  'libgtk-3-0t64 | libgtk-3-0',
  'libgbm1',
  'libnotify4',
  'libnss3',
  'libsecret-1-0',
  'libudev1',
  'libxss1',
  'libxtst6',
];

const COPIES = {
  'usr/share/applications/muster.desktop': 'resources/linux/muster.desktop',
  'usr/share/applications/zz-muster-folder.desktop': 'resources/linux/zz-muster-folder.desktop',
  'usr/share/icons/hicolor/512x512/apps/muster.png': 'resources/icon.png',
  'usr/share/icons/hicolor/scalable/apps/muster.svg': 'resources/icon.svg',
};

const LINKS = {
  'usr/bin/muster': 'bin/muster',
  'usr/share/doc/muster/THIRD-PARTY-NOTICES.txt': 'THIRD-PARTY-NOTICES.txt',
  'usr/share/doc/muster/LICENSES.chromium.html': 'LICENSES.chromium.html',
};

const control = (sizeKb) => `Package: muster
Version: ${manifest.version.replace('-', '~')}
Architecture: ${ARCHITECTURE}
Maintainer: Muster
Installed-Size: ${sizeKb}
Depends: ${DEPENDS.join(', ')}
Recommends: bubblewrap, desktop-file-utils, fonts-symbola, socat, xdg-utils
Section: devel
Priority: optional
Description: ${manifest.description}
 A desktop app and a command that run Claude Code, Codex, ACP agents and
 shells side by side, with one inbox for all that they ask.
`;

/** Packages the unpacked app in the folder `app`. */
export function buildDeb(app) {
  const stage = mkdtempSync(join(root, 'dist', 'deb-'));
  const staged = (path) => {
    mkdirSync(dirname(join(stage, path)), { recursive: true });
    return join(stage, path);
  };
  try {
    cpSync(app, staged(APP), { recursive: true, verbatimSymlinks: true });
    for (const [path, source] of Object.entries(COPIES)) cpSync(join(root, source), staged(path));
    for (const [path, target] of Object.entries(LINKS)) symlinkSync(join('/', APP, target), staged(path));
    const sizeKb = Number.parseInt(execFileSync('du', ['-sk', stage], { encoding: 'utf8' }), 10);
    writeFileSync(staged('DEBIAN/control'), control(sizeKb));

    // Whatever the builder's umask was.
    execFileSync('chmod', ['-R', 'u=rwX,go=rX', stage]);
    // Chromium's sandbox needs this helper where an ordinary user may make no user namespace.
    chmodSync(staged(`${APP}/chrome-sandbox`), 0o4755);
    const file = join(root, 'dist', `muster-${manifest.version}-linux-${ARCHITECTURE}.deb`);
    execFileSync('dpkg-deb', ['--root-owner-group', '-Zzstd', '--build', stage, file], { stdio: 'inherit' });
  } finally {
    rmSync(stage, { recursive: true });
  }
}
