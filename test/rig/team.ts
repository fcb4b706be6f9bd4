// Agents that use Muster's tools, by their model's script or as a test speaks for them.
import { globSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect } from 'vitest';
import { test as base } from './core.ts';
import { readProc } from './rig.ts';

export const tokenOf = ({ pid }) => /MUSTER_AGENT_TOKEN=([^\0]+)/.exec(readProc(pid, 'environ'))[1];

/** The step in which a provider's model calls one of Muster's tools. */
export function use(provider, name, input = {}) {
  if (provider === 'codex') return { tool: { namespace: 'mcp__muster', name, input } };
  return { tool: { name: provider === 'claude' ? `mcp__muster__${name}` : `muster_${name}`, input } };
}

/** The official client, connected as a running agent. A Claude agent must be running too: its launch tells the port. */
export async function mcpClient(rig, token) {
  const [file] = globSync(join(rig.env.MUSTER_HOME, 'launches/*/mcp.json'));
  const { url } = JSON.parse(rig.read(file)).mcpServers.muster;
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { 'x-muster-token': token } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return {
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name, input = {}) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      return `${isError ? 'Error: ' : ''}${content[0].text}`;
    },
  };
}

export const test = base.extend({
  team: async ({ rig, core }, provide) => {
    const team = {
      /** Claude in the chat view, which starts soonest. */
      start: (name, more = {}) => core.start(name, 'claude', { view: 'chat', ...more }),
      as: async (name, command, input = {}) =>
        core.host.call(command, input, { kind: 'agent', agentId: (await core.get(name)).id }),
      async policy(levels) {
        const { id } = await core.call('workspace.add', { path: rig.shop, trust: true });
        await core.call('workspace.policy', { workspaceId: id, ...levels });
      },
      open: () => team.policy({ messaging: 'open', starting: 'open' }),
      child: (parent, name, more = {}) =>
        team.as(parent, 'agent.start', { name, cwd: rig.shop, view: 'chat', ...more }),
      /** What it was sent by anyone but the user, with each receipt. */
      mail: async (name) =>
        (await core.rows(name))
          .filter(({ kind, from, via }) => kind === 'message' && (via || from !== 'user'))
          .map(({ from, via, text, receipt }) => `${from} ${via?.kind ?? 'says'} ${text}: ${receipt.state}`),
      gets: (name, mail) => expect.poll(() => team.mail(name)).toEqual(mail),
      tasks: async () =>
        (await core.call('task.list')).map(({ state, holder, result }) =>
          [state, holder, result].filter(Boolean).join(' '),
        ),
      asks: async (name) => (await core.wait(name, 'blocked')).requests[0],
    };
    await provide(team);
  },
});
