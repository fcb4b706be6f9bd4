import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '../..');
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
/** Some of these scripts also ship in the npm package, which has no sources. */
export const isCheckout = existsSync(join(root, 'electron.vite.config.ts'));

/** Runs a command in the checkout with its output showing, and ends this script if it fails. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit', ...options });
  if (status !== 0) fail(`${[command, ...args].join(' ')} failed${error ? `: ${error.message}` : '.'}`);
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}

export const asRoot = process.getuid?.() === 0;
