// The core inside the test's own process, where its events can be heard. The keeper and the agents are real processes.
import { join } from 'node:path';
import { test as base, expect, vi } from 'vitest';
import { USER } from '../../electron/core/api.ts';
import { startHost } from '../../electron/host/host.ts';
import { serveControl } from '../../electron/transports/socket/server.ts';
import { updateRoster } from '../../shared/contract/sessions/roster-copy.ts';
import { checkout } from './rig.ts';
import { outline, shorthand } from './shorthand.ts';
import { createTestRig } from './test-rig.ts';

export const CLIS = ['claude', 'codex'];

/** Every provider in each view that it has. */
export const SETUPS = [
  ...CLIS.flatMap((provider) => ['terminal', 'chat'].map((view) => ({ provider, view }))),
  { provider: 'opencode', view: 'chat' },
];

export const CLI_SETUPS = SETUPS.filter(({ provider }) => CLIS.includes(provider));
export const CHATS = SETUPS.flatMap(({ provider, view }) => (view === 'chat' ? provider : []));

export async function startCore(rig) {
  for (const name of new Set([...Object.keys(process.env), ...Object.keys(rig.env)])) vi.stubEnv(name, rig.env[name]);
  const home = rig.env.MUSTER_HOME;
  const host = await startHost({ home, entriesDir: join(checkout, 'out/main'), version: 'test', onQuit: () => {} });
  const server = await serveControl(home, host);
  const events = [];
  const agents = new Map();
  // Tests get each agent whole.
  const session = host.openSession('command', (event) => {
    const agent = updateRoster(agents, event);
    events.push(agent ? { type: 'agent', agent } : event);
  });
  session.send({ type: 'subscribe' });
  const call = (name, input = {}) => host.call(name, input, USER);

  return {
    ...shorthand(call, rig),
    host,
    events,
    notices: () => events.flatMap(({ notice }) => notice ?? []),
    /** Each status that the agent has had, without repeats. */
    statuses: (name) =>
      events
        .flatMap(({ agent }) => (agent?.name === name ? agent.status : []))
        .filter((status, index, all) => status !== all[index - 1]),

    /** Leaves the agents running, as a host that dies does. */
    async close() {
      server.close();
      await host.close();
    },
  };
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  rig: async ({}, use) => {
    const rig = await createTestRig();
    rig.shop = rig.repository();
    await use(rig);
    const logged = rig.logs();
    rig.dispose();
    vi.unstubAllEnvs();
    expect(logged).toBe('');
  },
  core: async ({ rig, task }, use) => {
    const core = await startCore(rig);
    await use(core);
    for (const { name, status, view } of task.result?.state === 'fail' ? await core.call('agent.list') : []) {
      const shown = view === 'chat' ? outline(await core.rows(name)).join('\n') : await core.screen(name);
      console.log(`${name} is ${status}, and shows:\n${shown.trimEnd().slice(-2000)}`);
    }
    await core.close();
  },
});
