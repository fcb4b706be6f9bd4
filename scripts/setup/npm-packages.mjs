import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './run.mjs';

/** Installs a folder's packages, unless they were installed from this very lockfile. */
export function installPackages(folder) {
  const stamp = join(folder, 'node_modules', '.installed-lockfile');
  const wanted = createHash('sha256')
    .update(readFileSync(join(folder, 'package-lock.json')))
    .digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  const flags = ['--include=dev', '--no-audit', '--no-fund', '--no-save', '--loglevel=error'];
  run('npm', ['install', ...flags], { cwd: folder, shell: process.platform === 'win32' });
  writeFileSync(stamp, wanted);
}
