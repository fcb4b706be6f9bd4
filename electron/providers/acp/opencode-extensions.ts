import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { ExtensionScope } from '../../../shared/contract/accounts/constants';
import type { McpServer } from '../../../shared/contract/accounts/schemas';
import { MusterError } from '../../../shared/contract/errors';
import type { Extensions, Installation } from '../provider';
import type { Config } from './opencode-config';
import { OPENCODE_CONFIGS } from './sandbox';

const CONFIG = 'opencode.json';

const loadEditor = (): Promise<typeof import('./opencode-config')> => import('./opencode-config');

const userFolder = (env: Installation['env']): string =>
  join(env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), '.config'), 'opencode');

async function configsOf({ env, project = '' }: Installation, scope: ExtensionScope): Promise<Config[]> {
  const paths =
    scope === 'user'
      ? [...OPENCODE_CONFIGS, 'config.json'].map((name) => join(userFolder(env), name))
      : ['.', '.opencode'].flatMap((folder) => OPENCODE_CONFIGS.map((name) => join(project, folder, name)));
  return Promise.all(paths.filter(existsSync).map((await loadEditor()).readConfig));
}

async function serversIn({ run }: Installation, scope: ExtensionScope): Promise<McpServer[]> {
  const printed = stripVTControlCharacters(await run(['mcp', 'list'], { inHomeFolder: scope === 'user' }));
  return [...printed.matchAll(/^\S +[✓✗○⚠] (\S+) (.+)$/gm)].map(([, name = '', state = '']) => ({
    name,
    state,
    scope,
  }));
}

/** OpenCode has no command that removes a server or adds one to a project, so those edit its files. */
export const opencodeExtensions: Extensions = {
  skillFolders: (env) => ({ user: [join(userFolder(env), 'skills')], project: ['.opencode/skills'] }),
  async servers(installation) {
    const own = await serversIn(installation, 'user');
    if (!installation.project) return own;
    const [configs, { serverIn }] = [await configsOf(installation, 'project'), await loadEditor()];
    const isOfProject = ({ name }: McpServer): boolean =>
      !own.some((server) => server.name === name) || configs.some((config) => serverIn(config, name));
    return [...own, ...(await serversIn(installation, 'project')).filter(isOfProject)];
  },
  async addServer(installation, name, scope, server) {
    const { run, project = '' } = installation;
    if (scope === 'user') {
      const target = server instanceof URL ? ['--url', server.href] : ['--', ...server];
      return run(['mcp', 'add', name, ...target], { inHomeFolder: true });
    }
    const [config = { path: join(project, CONFIG), text: '\n', root: undefined }] = await configsOf(
      installation,
      scope,
    );
    return (await loadEditor()).addServerTo(config, name, server);
  },
  async removeServer(installation, name, scope) {
    const { serverIn, removeServerFrom } = await loadEditor();
    const removals = (await configsOf(installation, scope)).flatMap((config) => {
      const entry = serverIn(config, name);
      return entry ? removeServerFrom(config, entry) : [];
    });
    if (removals.length === 0)
      throw new MusterError('unsupported', `OpenCode has ${name} from somewhere other than the ${scope}'s ${CONFIG}.`);
    return Promise.all(removals);
  },
};
