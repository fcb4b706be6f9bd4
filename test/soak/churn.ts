// Agents come and go, ten at a time, in a host with no window.
import { setTimeout as delay } from 'node:timers/promises';
import { megabytesOf, withHost } from '../bench/measure.ts';
import { running } from '../rig/rig.ts';

const AT_ONCE = 10;
const STAGES = 5;
/** From the second stage to the last. */
const MOST_GROWTH = 1.1;
/** Time to collect what is free. */
const SETTLE_MS = 15_000;

export const soakChurn = ({ agents }) =>
  withHost(async (rig, call) => {
    await call('agent.start', { name: 'anchor', provider: 'shell', cwd: rig.home });
    const comeAndGo = async (_, index) => {
      const { id } = await call('agent.start', {
        name: `t${index}`,
        provider: 'shell',
        cwd: rig.home,
        args: ['seq', '200'],
      });
      await call('agent.wait', { agent: id, until: ['exited'] });
      await call('agent.remove', { agent: id });
    };
    const sizes = [];
    for (let stage = 0; stage < STAGES; stage++) {
      for (let count = 0; count < agents / STAGES; count += AT_ONCE)
        await Promise.all(Array.from({ length: AT_ONCE }, comeAndGo));
      await delay(SETTLE_MS);
      sizes.push(Math.round(megabytesOf([...running(rig, 'host.js'), ...running(rig, 'keeper.js')])));
    }
    const growth = sizes.at(-1) / sizes[1];
    console.log(
      `Host and keeper after each fifth of ${agents} agents: ${sizes.join(', ')} MB. Growth ${growth.toFixed(2)}, at most ${MOST_GROWTH}.`,
    );
    if (!(growth <= MOST_GROWTH)) process.exitCode = 1;
    if (rig.logs()) throw new Error(rig.logs());
  });
