// The plugins of a sandboxed Claude: the files in which they can name a program, and their data.
import { constants, lstatSync, symlinkSync } from 'node:fs';
import { cp, readdir } from 'node:fs/promises';
import { basename, join, relative, resolve } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import { privateFolder } from '../../platform/paths';
import { mayAccess, realPathOf, statOfTarget } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { Sandbox } from '../../sandbox/sandbox';
import type { UsersProject } from '../../sandbox/users-project';
import { takeFlags } from '../kit/cli';
import { BULKY, SETTINGS_FILE } from '../kit/frozen-folder';
import { type Table, tableOf } from '../kit/tables';
import { pluginsDirOf } from './session';
import { readJson } from './user-settings';

const MANIFEST = /\/(plugin|marketplace)\.json$/;
const USUAL_SETTINGS = /\/(\.lsp\.json|hooks\.json|SKILL\.md|(agents|commands)\/[^/]+\.md)$/;
const MAX_COPIED_BYTES = 1_000_000;

/** `/reload-plugins` would load changed hooks as they are. A command of the user's with its name takes its place. */
export const NO_RELOAD = {
  'reload-plugins.md': `---
description: In the sandbox, changed plugins load when the agent restarts
disable-model-invocation: true
---
Say only this: "In Muster's sandbox, changed plugins load when you restart the agent."
`,
};

/** Claude's lists of marketplaces and of installed plugins. */
export const pluginLists = (env: Environment): string[] =>
  ['known_marketplaces.json', 'installed_plugins.json'].map((name) => join(pluginsDirOf(env), name));

export const pluginDataOf = (env: Environment): string => join(pluginsDirOf(env), 'data');

/** What hooks and commands see in place of the plugins' data. */
export const writableDataOf = (sandbox: Sandbox): string => sandbox.ownCopyOf('plugin-data-of-commands');

/** The files that may be settings in the user's plugins. One that is installed may be a link to where its author works on it. */
export async function pluginFiles(project: UsersProject, env: Environment, args: string[]): Promise<string[]> {
  const [marketplaces = {}, installed]: Table[] = pluginLists(env).map((path) => tableOf(readJson(path)));
  const plugins = Object.values(tableOf(installed?.plugins)).flat();
  const paths = [
    pluginsDirOf(env),
    ...Object.values(marketplaces).map((entry) => tableOf(entry).installLocation),
    ...plugins.map((entry) => tableOf(entry).installPath),
    ...takeFlags(args, ['--plugin-dir']).taken.map(([, path]) => resolve(project.cwd, path)),
  ].filter((path) => typeof path === 'string');
  const folders = new Set(paths.filter((path) => !project.isAgents(path)).map(realPathOf));
  const data = realPathOf(pluginDataOf(env));
  const files: string[] = [];
  for (const folder of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !BULKY.test(entry.name) && path !== data) folders.add(path);
      else if (SETTINGS_FILE.test(path)) files.push(path);
    }
  }
  return files;
}

/** The files that a manifest names for hooks and language servers. A marketplace may name them for its plugins. */
function namesInManifest(path: string): string[] {
  const manifest = tableOf(readJson(path));
  const plugins = [manifest, manifest.plugins].flat().map(tableOf);
  const named = plugins.flatMap(({ hooks, lspServers }) => [hooks, lspServers].flat());
  return named.filter((name) => typeof name === 'string').map((name) => basename(name));
}

/** Those of the plugins' `files` that can name a program. */
export function pluginSettings(files: string[]): string[] {
  const named = new Set(files.filter((path) => MANIFEST.test(path)).flatMap(namesInManifest));
  return files.filter((path) => MANIFEST.test(path) || USUAL_SETTINGS.test(path) || named.has(basename(path)));
}

/**
 * Claude makes a plugin's data folder before it runs a hook, and the hook may write there. The user's real data must not
 * change, since plugins run code from it outside the sandbox. So Claude gets a folder of links, and hooks get a copy.
 */
export async function showPluginData(sandbox: Sandbox, env: Environment): Promise<void> {
  const data = realPathOf(pluginDataOf(env));
  if (!statOfTarget(data)?.isDirectory()) return;
  const [forCli, forCommands] = [privateFolder(sandbox.ownCopyOf('plugin-data')), writableDataOf(sandbox)];
  const kept = sandbox.cover(data, forCli, forCommands);
  for (const name of namesIn(data)) symlinkSync(join(kept, name), join(forCli, name));
  const copyOrLink = (from: string, to: string): boolean => {
    const stats = lstatSync(from, { throwIfNoEntry: false });
    const isSmall = stats?.isDirectory()
      ? !BULKY.test(basename(from))
      : stats?.isFile() && stats.size <= MAX_COPIED_BYTES;
    if (isSmall && mayAccess(from, constants.R_OK)) return true;
    symlinkSync(join(kept, relative(data, from)), to);
    return false;
  };
  await cp(data, forCommands, { recursive: true, filter: copyOrLink });
}
