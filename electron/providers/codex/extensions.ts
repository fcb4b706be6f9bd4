import { copyFile, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { ExtensionScope } from '../../../shared/contract/accounts/constants';
import type { McpServer } from '../../../shared/contract/accounts/schemas';
import { parseJson } from '../../platform/lines';
import type { Extensions, Installation } from '../provider';
import { codexHome } from './settings';

const listSchema = z.array(z.object({ name: z.string(), enabled: z.boolean(), auth_status: z.string().catch('') }));

/** Codex's commands know only the user's file, so they are run on a copy of the project's. */
async function runIn({ run, project = '' }: Installation, scope: ExtensionScope, args: string[]): Promise<string> {
  if (scope === 'user') return run(args, { inHomeFolder: true });
  const own = join(project, '.codex', 'config.toml');
  const home = await mkdtemp(join(tmpdir(), 'muster-codex-'));
  const copy = join(home, 'config.toml');
  try {
    const before = await readFile(own, 'utf8').catch((error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' ? '' : Promise.reject(error),
    );
    await writeFile(copy, before);
    const printed = await run(args, { env: { CODEX_HOME: home }, inHomeFolder: true });
    if ((await readFile(copy, 'utf8')) === before) return printed;
    await mkdir(dirname(own), { recursive: true });
    await copyFile(copy, own);
    return printed;
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}

async function serversIn(installation: Installation, scope: ExtensionScope): Promise<McpServer[]> {
  const listed = listSchema.catch([]).parse(parseJson(await runIn(installation, scope, ['mcp', 'list', '--json'])));
  return listed.map(({ name, enabled, auth_status: auth }) => ({
    name,
    scope,
    state: !enabled ? 'disabled' : auth === 'not_logged_in' ? 'needs sign-in' : 'enabled',
  }));
}

export const extensions: Extensions = {
  skillFolders: (env) => ({
    user: [join(codexHome(env), 'skills'), join(env.HOME ?? homedir(), '.agents', 'skills')],
    project: ['.agents/skills', '.codex/skills'],
  }),
  servers: async (installation) => [
    ...(await serversIn(installation, 'user')),
    ...(installation.project ? await serversIn(installation, 'project') : []),
  ],
  addServer: (installation, name, scope, server) =>
    runIn(installation, scope, [
      'mcp',
      'add',
      name,
      ...(server instanceof URL ? ['--url', server.href] : ['--', ...server]),
    ]),
  removeServer: (installation, name, scope) => runIn(installation, scope, ['mcp', 'remove', name]),
};
