import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../platform/lines';
import type { Extensions, Installation } from '../provider';
import { configDirOf } from './session';

const listedSchema = z.object({ name: z.string(), state: z.string() });
const configSchema = z.object({ mcpServers: z.record(z.string(), z.unknown()) });

/** The servers in a config file, since `claude mcp list` does not give a server's scope. */
async function namesIn(path: string): Promise<string[]> {
  const text = await readFile(path, 'utf8').catch(() => '');
  return Object.keys(configSchema.safeParse(parseJson(text)).data?.mcpServers ?? {});
}

const usersServers = ({ env }: Installation): Promise<string[]> =>
  namesIn(join(env.CLAUDE_CONFIG_DIR || (env.HOME ?? homedir()), '.claude.json'));
const sharedServers = async ({ project }: Installation): Promise<string[]> =>
  project ? namesIn(join(project, '.mcp.json')) : [];

export const extensions: Extensions = {
  skillFolders: (env) => ({ user: [join(configDirOf(env), 'skills')], project: ['.claude/skills'] }),

  async servers(installation) {
    const [own, shared] = await Promise.all([usersServers(installation), sharedServers(installation)]);
    const lines = (await installation.run(['mcp', 'list', '--json'])).split('\n');
    return lines
      .flatMap((line) => listedSchema.safeParse(parseJson(line)).data ?? [])
      .map(({ name, state }) => ({
        name,
        state:
          state === 'not-checked'
            ? 'not checked: Claude Code does not trust this folder yet'
            : state.replaceAll('-', ' '),
        scope: !installation.project || (own.includes(name) && !shared.includes(name)) ? 'user' : 'project',
      }));
  },

  addServer: ({ run }, name, scope, server) =>
    run([
      'mcp',
      'add',
      '--scope',
      scope,
      ...(server instanceof URL ? ['--transport', 'http', name, server.href] : [name, '--', ...server]),
    ]),

  async removeServer(installation, name, scope) {
    // Claude has a third scope, for one user in one project.
    const isLocal = scope === 'project' && !(await sharedServers(installation)).includes(name);
    await installation.run(['mcp', 'remove', '--scope', isLocal ? 'local' : scope, name]);
  },
};
