import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './run.mjs';

/** npm tells its scripts how it was called, and an npm that they start would take that as its own flags. */
export function withoutNpmCall(env) {
  const isOfCall = (name) => /^npm_(package_resolved|config_(global|location|dry_run|allow_scripts))$/.test(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isOfCall(name)));
}

/** Puts one package in a folder of its own, and says whether that worked. */
export function fetchPackage(spec, folder) {
  const flags = ['--global=false', '--ignore-scripts', '--no-save', '--no-audit', '--no-fund', '--loglevel=error'];
  const options = { env: withoutNpmCall(process.env), stdio: ['ignore', 'ignore', 'inherit'] };
  return spawnSync('npm', ['install', '--prefix', folder, ...flags, spec], options).status === 0;
}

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
