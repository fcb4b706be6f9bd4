import { spawnSync } from 'node:child_process';
import { asRoot, fail, run } from './run.mjs';

const DEBIAN_PACKAGES = {
  app: 'libgtk-3-0 libnss3 libasound2 libgbm1 libnotify4 libxss1 libxtst6 libsecret-1-0 git',
  clis: 'bubblewrap socat python3 python3-pytest',
  package: '7zip',
  desktop: 'xvfb xauth dbus dunst openbox trayer xdotool imagemagick vim-tiny chromium gnome-keyring',
  shells: 'zsh fish direnv tmux',
  mesh: 'iproute2 nats-server openssh-server openssh-client openssl tmux',
  forge: 'git-lfs git-crypt',
  install: 'desktop-file-utils libglib2.0-bin xdg-utils shared-mime-info hicolor-icon-theme',
  bench: 'tmux',
};

/** Installed packages, and the names that they stand in for: newer releases provide `libasound2` by another name. */
function installedNames() {
  const format = '${db:Status-Status} ${Package} ${Provides}\n';
  const { stdout, error } = spawnSync('dpkg-query', ['-W', '-f', format], { encoding: 'utf8', maxBuffer: 1 << 26 });
  if (error) return undefined;
  const lines = stdout.split('\n').filter((line) => line.startsWith('installed '));
  return new Set(lines.flatMap((line) => line.split(/[ ,]+/)));
}

/** Installs what these needs lack as root or in CI. Anyone else is given the line to run. */
export function installSystemPackages(needs) {
  const wanted = needs.flatMap((need) => DEBIAN_PACKAGES[need]?.split(' ') ?? []);
  const installed = wanted.length > 0 && installedNames();
  const missing = installed ? wanted.filter((name) => !installed.has(name)) : [];
  if (missing.length === 0) return;

  const install = ['install', '-y', '--no-install-recommends', ...missing];
  if (!asRoot && !process.env.CI) {
    fail(`Some system packages are missing. Run this, then try again:\n\n  sudo apt-get ${install.join(' ')}\n`);
  }
  for (const args of [['update'], install]) {
    run(asRoot ? 'env' : 'sudo', ['DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args]);
  }
}
