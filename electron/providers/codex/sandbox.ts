import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../platform/file-tail';
import { isInside } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { CliNeeds } from '../../sandbox/cli-needs';
import { requirePlainPaths } from '../../sandbox/policy';
import type { Sandbox } from '../../sandbox/sandbox';
import type { Table } from '../kit/tables';
import type { Provider } from '../provider';
import { codexHome, readProfile } from './settings';
import { configPath } from './user-config';

export function sandboxNeeds(env: Environment): CliNeeds {
  const home = codexHome(env);
  const inHome = (...names: string[]): string[] => names.map((name) => join(home, name));
  const configs = inHome('config.toml', '.env', ...namesIn(home).filter((name) => name.endsWith('.config.toml')));
  return {
    state: [home],
    ownFolders: inHome('shell_snapshots', 'tmp'),
    settings: [...configs, ...inHome('AGENTS.md', 'hooks.json', 'hooks', 'packages', 'plugins', 'prompts', 'rules')],
    logins: [...configs, ...inHome('auth.json', '.credentials.json', 'secrets')],
    projectSettings: ['.codex'],
    projectInstructions: ['AGENTS.override.md', 'AGENTS.md'],
    modelSettings: configs,
    endpointVariables: /^(OPENAI|CODEX_OSS)_BASE_URL$/,
    hosts: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'],
    quietHosts: ['ab.chatgpt.com', 'github.com', 'api.github.com', 'raw.githubusercontent.com'],
  };
}

const NAMING_PROGRAMS = ['agents', 'hooks', 'mcp_servers', 'model_providers', 'notify', 'otel', 'plugins'];

/** Codex reads its settings again for each new session. */
export const rereadSettings: Provider['rereadSettings'] = {
  path: configPath,
  async programsIn(path) {
    const config = await readProfile(path);
    // A file that is saved in place is empty for a moment.
    if (Object.keys(config).length === 0) return undefined;
    return Object.fromEntries(NAMING_PROGRAMS.map((key) => [key, config[key]]));
  },
};

/** The `filesystem` of a permission profile, with which Codex's own sandbox narrows its commands. macOS cannot nest one. */
export function commandRules({
  commandLimits: { writable, readOnly, hidden },
}: Sandbox): Record<string, string> | undefined {
  requirePlainPaths("Codex's sandbox", [...writable, ...hidden]);
  const rules = (paths: string[], access: string): string[][] => paths.map((path) => [path, access]);
  // Codex makes a file in place of a missing path that it takes for writable, as all under /tmp is.
  const canDeny = (path: string): boolean => existsSync(path) || !writable.some((folder) => isInside(folder, path));
  return process.platform === 'linux'
    ? Object.fromEntries([
        [':root', 'read'],
        ...rules(writable.filter(existsSync), 'write'),
        ...rules(readOnly, 'read'),
        ...rules(hidden.filter(canDeny), 'deny'),
      ])
    : undefined;
}

/** A snapshot of the shell would put the keys on disk. */
export function sandboxOverrides({ commandLimits: { variables, restored } }: Sandbox): Table {
  const values = [
    ...restored.map(({ name, forCommands }) => [name, forCommands]),
    ...variables.map((name) => [name, '']),
  ];
  const settings = values.map(([name, value]) => [`shell_environment_policy.set.${name}`, value]);
  return { ...Object.fromEntries(settings), 'features.shell_snapshot': false };
}
