import { deepStrictEqual } from 'node:assert';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { withHost } from './measure.ts';

const NAMES = Array.from({ length: 50 }, (_, index) => `a${index}`);

/** Each of 50 agents sends its share to the others in turn. Throws if one is lost, doubled or out of order. */
const exchange = (total) =>
  withHost(async (rig, call) => {
    const cwd = join(rig.home, 'plain');
    mkdirSync(cwd);
    const command = `node ${join(import.meta.dirname, 'relay-agent.mjs')}`;
    await call('preferences.set', { acpAgents: [{ id: 'relay', command }], maxLive: NAMES.length });
    const { id: workspaceId } = await call('workspace.add', { path: cwd, trust: true });
    await call('workspace.policy', { workspaceId, messaging: 'open' });
    const limits = { limits: { turns: total }, familyLimits: { turns: total } };
    for (const name of NAMES)
      await call('agent.start', { name, provider: 'relay', cwd, args: [join(cwd, name)], ...limits });

    const each = total / NAMES.length;
    const othersOf = (index) => [...NAMES.slice(index + 1), ...NAMES.slice(0, index)];
    const started = performance.now();
    await Promise.all(
      NAMES.map((agent, index) => call('agent.send', { agent, text: `Send ${each} to ${othersOf(index).join(' ')}` })),
    );
    // Once all have been idle, all have sent.
    for (const _ of ['sent', 'received'])
      await Promise.all(NAMES.map((agent) => call('agent.wait', { agent, until: ['idle'] })));
    const messageMs = (performance.now() - started) / total;

    const numbers = Array.from({ length: each }, (_, number) => number);
    for (const to of NAMES) {
      const got = rig.read(join(cwd, to)).trim().split('\n');
      const sent = NAMES.flatMap((from, index) =>
        numbers.flatMap((number) =>
          othersOf(index)[number % 49] === to ? `[Message from the agent ${from}] ${number}` : [],
        ),
      );
      deepStrictEqual(
        Object.groupBy(got, (line) => line.split(']')[0]),
        Object.groupBy(sent, (line) => line.split(']')[0]),
      );
    }
    return { messageMs };
  });

export const measureMessages = async () => [await exchange(1000), await exchange(10_000)];
