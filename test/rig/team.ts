// Agents that use Muster's tools, by their model's script or through calls that a test makes in their name.
import { expect } from 'vitest';
import { test as base } from './core.ts';
import { readProc } from './rig.ts';
import { startLight } from './scripted.ts';

export const tokenOf = ({ pid }) => /MUSTER_AGENT_TOKEN=([^\0]+)/.exec(readProc(pid, 'environ'))[1];

/** The step in which a provider's model calls one of Muster's tools. */
export function use(provider, name, input = {}) {
  if (provider === 'codex') return { tool: { namespace: 'mcp__muster', name, input } };
  return { tool: { name: provider === 'claude' ? `mcp__muster__${name}` : `muster_${name}`, input } };
}

export const test = base.extend({
  team: async ({ rig, core }, provide) => {
    const team = {
      start: (name, more) => startLight(core, name, more),
      as: async (name, command, input = {}) =>
        core.host.call(command, input, { kind: 'agent', agentId: (await core.get(name)).id }),
      async policy(levels) {
        const { id } = await core.call('workspace.add', { path: rig.shop, trust: true });
        await core.call('workspace.policy', { workspaceId: id, ...levels });
      },
      open: () => team.policy({ messaging: 'open', starting: 'open' }),
      child: (parent, name, more = {}) =>
        team.as(parent, 'agent.start', { name, cwd: rig.shop, view: 'chat', ...more }),
      /** The messages that the agent got from anyone but the user, each with its delivery state. */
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
