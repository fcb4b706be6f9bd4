import { expect, test } from 'vitest';
import { registerGrants } from '../../electron/features/grants/register.ts';
import { openAgents, openStore, SETTINGS } from './agent-layer.ts';

test("a sandboxed agent's request is allowed by the workspace's grants, and adds none", async () => {
  const store = openStore();
  store.grants.add({ workspaceId: 'w', command: 'npm test' });
  const define = (agents) => registerGrants({ agents, store, commands: { handle() {} } });
  const agent = openAgents({ store, define }).addIdle('a');
  agent.store.set({ settings: { ...SETTINGS, mode: 'sandbox' } });
  for (const command of ['npm test', 'npm run clean']) {
    const request = { id: command, kind: 'approval', title: 'Run', summary: command, command };
    agent.report({ type: 'request', request });
  }
  expect(agent.requests.map(({ summary, patterns }) => [summary, patterns])).toEqual([['npm run clean', undefined]]);
  await expect(agent.answer({ decision: 'allow', scope: 'always' })).rejects.toThrow('only once');
});
