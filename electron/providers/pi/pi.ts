import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { parseJson } from '../../platform/lines';
import { checkArguments, checkOptions, probeCli } from '../kit/cli';
import { withParsedMemory } from '../kit/memory';
import type { Extensions, Provider } from '../provider';
import { PiDriver } from './driver';
import { KEY_VARIABLE } from './extension';
import { memorySchema } from './memory';
import { agentFolder, sandboxNeeds } from './sandbox';

const info: ProviderInfo = {
  id: 'pi',
  label: 'Pi',
  views: ['chat'],
  modes: ['ask', 'edits', 'plan', 'sandbox', 'full'],
  options: [],
  accounts: ['endpoint', 'folder'],
  takesModelSizes: true,
  can: { resume: true, transcript: true, steer: true, images: true },
};

const listSchema = z.object({ servers: z.array(z.object({ name: z.string(), scope: z.string(), state: z.string() })) });
const fileSchema = z.object({ mcpServers: z.record(z.string(), z.unknown()) });
const scopeFlag = (scope: string): string[] => (scope === 'project' ? ['--local'] : []);

const extensions: Extensions = {
  skillFolders: (env) => ({
    user: [join(agentFolder(env), 'skills')],
    project: ['.pi/skills'],
  }),
  async servers({ run, project }) {
    const listed =
      listSchema.safeParse(parseJson(await run(['mcp', 'list', '--json'], { mayFail: true }))).data?.servers ?? [];
    const text = project ? await readFile(join(project, '.pi', 'mcp.json'), 'utf8').catch(() => '') : '';
    const unread = Object.keys(fileSchema.safeParse(parseJson(text)).data?.mcpServers ?? {})
      .filter((name) => !listed.some((server) => server.name === name && server.scope !== 'global'))
      .map((name) => ({ name, scope: 'project', state: 'not loaded until pi trusts the project' }));
    return [...listed, ...unread].map((server) => ({
      ...server,
      scope: server.scope === 'global' ? 'user' : 'project',
    }));
  },
  addServer: ({ run }, name, scope, server) =>
    run([
      'mcp',
      'add',
      name,
      ...scopeFlag(scope),
      ...(server instanceof URL ? ['--url', server.href] : ['--', ...server]),
    ]),
  removeServer: ({ run }, name, scope) => run(['mcp', 'remove', name, ...scopeFlag(scope)]),
};

export const pi: Provider = {
  info,
  kind: 'agent',
  needsGit: true,
  sessionVariables: /^PI_(SESSION_.*|CODING_AGENT)$/,
  extensions,
  sandboxNeeds,

  accounts: {
    api: 'chat-completions',
    // Opens pi's own interface, where /login asks which vendor.
    signIn: ['--no-session'],
    variables: ({ folder }, key) => ({ ...(folder && { PI_CODING_AGENT_DIR: folder }), [KEY_VARIABLE]: key }),
  },

  check(settings) {
    checkOptions(info, settings);
    checkArguments(settings.args, {
      session: '--session --session-id --fork --continue -c --resume -r --no-session --mode --print -p',
      permissions: '--no-extensions',
    });
  },

  // An endpoint needs no sign-in, and a launch with no model says so.
  probe: (env, program) =>
    probeCli(
      {
        label: 'Pi',
        command: 'pi',
        installCommand: 'npm install -g @earendil-works/pi-coding-agent',
        signInCommand: 'pi',
        query: async () => ({ isSignedIn: true, models: [] }),
      },
      env,
      program,
    ),

  createDriver: (context) => new PiDriver(withParsedMemory(context, memorySchema)),
};
