// A sandboxed OpenCode does not look in the project. It gets one folder, made from the project's settings as the user has them.
import { existsSync, globSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import { namesIn } from '../../platform/file-tail';
import { privateFolder } from '../../platform/paths';
import type { Environment } from '../../platform/spawn';
import { readIfThere } from '../../sandbox/cli-needs';
import { withHome } from '../../sandbox/plan';
import type { UsersProject } from '../../sandbox/users-project';
import { readBranchFile } from '../kit/branch-files';
import { mergeTables, type Table, tableOf } from '../kit/tables';
import { readConfig } from './opencode-config';
import { withBranchDenials } from './opencode-denials';
import { OPENCODE_CONFIGS, opencodeNeeds } from './sandbox';

const PARTS = ['agent', 'command', 'mode', 'plugin', 'skill', 'tool'].flatMap((name) => [name, `${name}s`]);
const FILE = /\{file:([^}]+)\}/g;

const tableIn = (text: string): Table => tableOf(parse(text, [], { allowTrailingComma: true }));
const listIn = (config: Table, key: string): unknown[] => [config[key] ?? []].flat();

/** One of the project's files, with the paths that are relative to it made absolute. */
async function readLayer(path: string, env: Environment): Promise<Table> {
  const absolute = (given: string): string => resolve(dirname(path), withHome(given, env));
  const { text } = await readConfig(path);
  const config = tableIn(text.replace(FILE, (_, file) => `{file:${JSON.stringify(absolute(file)).slice(1, -1)}}`));
  const plugin = (entry: unknown): unknown => {
    if (Array.isArray(entry)) return [plugin(entry[0]), ...entry.slice(1)];
    return typeof entry === 'string' && entry.startsWith('.') ? absolute(entry) : entry;
  };
  return { ...config, plugin: listIn(config, 'plugin').map(plugin) };
}

/** OpenCode takes the files with the first of these names that it finds, and then those that its settings list. */
function instructionsOf(project: UsersProject, listed: unknown[], env: Environment): string[] {
  const folders = project.folders.map((folder) => project.usersPath(folder)).reverse();
  const found = (pattern: string): string[] =>
    folders.flatMap((cwd) => globSync(pattern, { cwd }).map((path) => join(cwd, path)));
  const takesClaudes = !env.OPENCODE_DISABLE_CLAUDE_CODE && !env.OPENCODE_DISABLE_CLAUDE_CODE_PROMPT;
  const names = ['AGENTS.md', ...(takesClaudes ? ['CLAUDE.md'] : []), 'CONTEXT.md'];
  const isRelative = (entry: string): boolean => !isAbsolute(entry) && !/^(~\/|https?:)/.test(entry);
  return [
    ...(names.map(found).find((paths) => paths.length > 0) ?? []),
    ...listed.map(String).flatMap((entry) => (isRelative(entry) ? found(entry) : entry)),
  ];
}

/** The agent's own settings, in OpenCode's order. */
function branchLayers(project: UsersProject): Table[] {
  const folders = [...project.folders, ...project.folders.map((folder) => join(folder, '.opencode')).reverse()];
  const paths = folders.flatMap((folder) => OPENCODE_CONFIGS.map((name) => join(folder, name)));
  return paths.filter((path) => !project.isUsers(path)).map((path) => readBranchFile(project, path, tableIn) ?? {});
}

/** Fills `folder`, and returns the variables that point OpenCode at it. */
export async function showProject(project: UsersProject, folder: string, env: Environment): Promise<Environment> {
  const { settings, modelSettings } = opencodeNeeds(env);
  // In OpenCode's own order, in which a later one wins.
  const folders = [...project.find(['.opencode']).reverse(), ...[env.OPENCODE_CONFIG_DIR || []].flat()];
  const inFolders = folders.flatMap((each) => OPENCODE_CONFIGS.map((name) => join(each, name))).filter(existsSync);
  const paths = [...project.find(OPENCODE_CONFIGS), ...inFolders].filter((path) => !project.isAgents(path));
  const layers = await Promise.all(paths.map((path) => readLayer(path, env)));
  const others = [...modelSettings.map(readIfThere), env.OPENCODE_CONFIG_CONTENT ?? ''].map(tableIn);
  const listed = [...others, ...layers].flatMap((layer) => listIn(layer, 'instructions'));
  const merged = layers.reduce(mergeTables, { $schema: 'https://opencode.ai/config.json' });
  const config = {
    ...withBranchDenials(merged, [...others, ...layers], branchLayers(project)),
    plugin: layers.flatMap((layer) => listIn(layer, 'plugin')),
    instructions: instructionsOf(project, listed, env),
  };
  // The agent's text is put in here, since OpenCode would fill in what that names in turn.
  const text = JSON.stringify(config).replace(FILE, (own, path) =>
    project.isAgents(path) ? JSON.stringify(project.text(path).trim()).slice(1, -1).replaceAll('{', '\\u007b') : own,
  );
  writeFileSync(join(folder, 'opencode.json'), text);
  writeFileSync(join(folder, '.gitignore'), '');

  const link = (target: string, path: string): void => {
    privateFolder(dirname(path));
    rmSync(path, { force: true });
    symlinkSync(target, path);
  };
  link(join(env.OPENCODE_CONFIG_DIR || `${settings[0]}`, 'AGENTS.md'), join(folder, 'AGENTS.md'));
  for (const source of folders)
    for (const part of PARTS)
      for (const name of namesIn(join(source, part)))
        if (part.startsWith('skill') || !project.isAgents(join(source, part, name)))
          link(join(source, part, name), join(folder, part, name));
  // OpenCode cannot install its plugin library in the user's checkout, and has it beside the user's own settings.
  const NODE_PATH = [env.NODE_PATH, join(`${settings[0]}`, 'node_modules')].filter(Boolean).join(delimiter);
  return { OPENCODE_DISABLE_PROJECT_CONFIG: '1', OPENCODE_CONFIG_DIR: folder, NODE_PATH };
}
