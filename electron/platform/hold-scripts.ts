import { openSync, readdirSync, readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

/**
 * npm upgrades a package by deleting it, while its host may run on and has yet to import some of its scripts. So they
 * are held open, and read from there. Electron does the same with a packaged app's archive.
 */
export function holdScriptsAcrossUpgrade(folder: string): void {
  const isInstalledByNpm = basename(dirname(join(folder, '..', '..'))) === 'node_modules';
  if (!isInstalledByNpm) return;
  const paths = readdirSync(folder).map((name) => join(folder, name));
  const held = new Map(paths.map((path) => [pathToFileURL(path).href, openSync(path, 'r')]));
  registerHooks({
    resolve(specifier, context, next) {
      const url = specifier.startsWith('./') && context.parentURL && new URL(specifier, context.parentURL).href;
      return url && held.has(url) ? { url, shortCircuit: true } : next(specifier, context);
    },
    load(url, context, next) {
      const descriptor = held.get(url);
      if (descriptor === undefined) return next(url, context);
      return { format: 'module', source: readFileSync(descriptor), shortCircuit: true };
    },
  });
}
