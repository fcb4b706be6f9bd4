// Builds when npm packs the checkout, links it, or installs it from git, and not at a plain `npm install` in it.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { withoutNpmCall } from '../setup/npm-packages.mjs';
import { manifest, root, run } from '../setup/run.mjs';

/**
 * To prepare a clone, npm runs a second `npm install` in it. That one inherits --global, and so puts a link to the
 * clone where the first is about to unpack. The clone is then deleted, and the installation with it.
 */
function undoLinkToClone() {
  const target = join(process.env.npm_config_global_prefix, 'lib', 'node_modules', manifest.name);
  if (!existsSync(target) || !lstatSync(target).isSymbolicLink() || realpathSync(target) !== root) return;
  unlinkSync(target);
  mkdirSync(target);
}

const isSecondInstall = '_PACOTE_NO_PREPARE_' in process.env;
if (isSecondInstall) undoLinkToClone();
else if (process.env.npm_package_resolved) {
  run('npm', ['run', '--silent', 'build', '--', '--no-fetch'], { env: withoutNpmCall(process.env) });
}
