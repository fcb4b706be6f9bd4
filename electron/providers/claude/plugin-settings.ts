// The files in which Claude's plugins can name a program.
import { normalize } from 'node:path';
import type { FindFiles } from '../kit/frozen-folder';
import { tableOf } from '../kit/tables';
import { readJson } from './user-settings';

const MANIFESTS = '**/{,.claude-plugin/}{plugin,marketplace}.json';
const USUAL = ['**/{.lsp,hooks}.json', '**/SKILL.md', '**/{agents,commands}/*.md'];

/** `/reload-plugins` would load changed hooks as they are. A command of the user's with its name takes its place. */
export const NO_RELOAD = {
  'reload-plugins.md': `---
description: In the sandbox, changed plugins load when the agent restarts
disable-model-invocation: true
---
Say only this: "In Muster's sandbox, changed plugins load when you restart the agent."
`,
};

/** The files that a manifest names for hooks and language servers. A marketplace may name them for its plugins. */
function patternsIn(manifest: string): string[] {
  const settings = tableOf(readJson(manifest));
  const plugins = [settings, settings.plugins].flat().map(tableOf);
  const paths = plugins.flatMap(({ hooks, lspServers }) => [hooks, lspServers].flat());
  return paths.filter((path) => typeof path === 'string').map((path) => `**/${normalize(path)}`);
}

/** Each of `folders` holds plugins or marketplaces. */
export function pluginSettings(folders: FindFiles[]): string[] {
  const manifests = folders.flatMap((find) => find([MANIFESTS]));
  const patterns = [...new Set([...USUAL, ...manifests.flatMap(patternsIn)])];
  return [...manifests, ...folders.flatMap((find) => find(patterns))];
}
