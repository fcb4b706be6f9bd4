// Turns each module of the built `muster` command into the body of a function, for in-process-command.ts to run.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { moduleRunnerTransform } from 'vite';
import { checkout } from './rig.ts';

export default async function prepareCommand({ provide }) {
  const modules = {};
  const names = new Set(['./cli.js']);
  for (const name of names) {
    const source = readFileSync(join(checkout, 'out/main', name), 'utf8').replace(/^#!.*/, '');
    const { code, deps, dynamicDeps } = await moduleRunnerTransform(source, null, name, source);
    modules[name] = code;
    for (const imported of [...deps, ...dynamicDeps]) if (imported.startsWith('./')) names.add(imported);
  }
  provide('commandModules', modules);

  const used = mkdtempSync(join(tmpdir(), 'muster-subcommands-'));
  provide('usedSubcommandsFolder', used);
  return () => rmSync(used, { recursive: true });
}
