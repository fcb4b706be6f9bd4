// What many terminals and agents cost while nothing happens.
import { setTimeout as delay } from 'node:timers/promises';
import { gate } from '../rig/model/model.ts';
import { readProc } from '../rig/rig.ts';
import { callerOf } from '../rig/socket.ts';
import { muster, plain } from './designs.ts';
import { plainLaunchMs } from './launch.ts';
import { appProcesses, cpuMsOf, inTurns, megabytesOf, percentile, sum } from './measure.ts';
import { colouredLines, withTerminal } from './terminals.ts';

/** Longer than any pause between printing lines, parking them and collecting what that frees. */
const QUIET = { forMs: 6000, mostCpuMs: 600 };
const FILL = 'cat ~/lines';

export async function untilQuiet(rig) {
  for (let tries = 0; tries < 10; tries++) {
    const pids = appProcesses(rig);
    const before = cpuMsOf(pids);
    await delay(QUIET.forMs);
    if (cpuMsOf(pids) - before <= QUIET.mostCpuMs) return;
  }
  throw new Error('The terminals did not become quiet.');
}

const withFullTerminals = (design, measure) =>
  withTerminal(design, `printf ready; read -r; ${FILL}; cat`, async ({ rig, page, addHidden }) => {
    rig.write('lines', colouredLines(12_000));
    await page.evaluate("shown.input('\\r')");
    let count = 1;
    const fillTo = async (total) => {
      for (; count < total; count++) await addHidden(`${FILL}; echo "screen of h${count}."; cat`);
      await untilQuiet(rig);
      return megabytesOf(appProcesses(rig));
    };
    return measure({ page, fillTo });
  });

export async function measureMemory() {
  const [baseline, own] = await inTurns([
    () => withFullTerminals(plain, async ({ fillTo }) => ({ memory12: await fillTo(12) })),
    () => withFullTerminals(muster, async ({ fillTo }) => ({ memory12: await fillTo(12), memory50: await fillTo(50) })),
  ]);
  return [{ ...baseline, memory50: own.memory12 }, own];
}

/** From a click on the roster until the frame that has the terminal's last line. Runs in the page. */
async function switchTime(name) {
  const start = performance.now();
  document.querySelector(`.agent[aria-label="${name}"] button`).click();
  const isThere = () => document.querySelector('.xterm-rows')?.textContent.includes(`screen of ${name}.`);
  await new Promise((resolve) => {
    const observer = new MutationObserver(() => isThere() && resolve(observer.disconnect()));
    observer.observe(document.body, { childList: true, subtree: true });
  });
  // xterm draws in an animation frame, and a task that is queued then runs once that frame has been painted.
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}

export async function measureSwitch() {
  const own = await withFullTerminals(muster, async ({ page, fillTo }) => {
    await fillTo(12);
    let count = 0;
    const next = async () => {
      await delay(500);
      return { tab: await page.evaluate(switchTime, `h${(count++ % 11) + 1}`) };
    };
    return (await inTurns([next], 33))[0];
  });
  return [{ tab: await plainLaunchMs() }, own];
}

const fieldOf = (pid, index) => readProc(pid, 'stat').split(') ').at(-1).split(' ')[index];

/** A child that has come and gone shows in its parent's count of its children's page faults. */
export const childrenOf = (pid) => `${readProc(pid, `task/${pid}/children`)} ${fieldOf(pid, 8)}`;
const writtenBy = (pid) => Number(/^write_bytes: (\d+)/m.exec(readProc(pid, 'io'))?.[1] ?? 0);

export const measureIdle = () =>
  withTerminal(muster, 'printf ready; cat', async ({ rig }) => {
    const call = callerOf(rig);
    for (let index = 1; index < 50; index++) {
      const provider = index > 12 ? 'shell' : ['claude', 'codex'][index % 2];
      const cli = index <= 12 && { view: index > 6 ? 'chat' : 'terminal', prompt: 'Hello' };
      const { id } = await call('agent.start', { name: `a${index}`, provider, cwd: rig.home, ...cli });
      await call('agent.wait', { agent: id, until: ['idle'] });
    }
    // For their first minute the roster counts each agent's seconds.
    await delay(65_000);
    const pids = appProcesses(rig);
    const state = () => ({ cpu: cpuMsOf(pids), children: pids.map(childrenOf), written: sum(pids.map(writtenBy)) });
    const minute = async () => {
      const before = state();
      await delay(60_000);
      const after = state();
      const idleStarts = after.children.filter((now, index) => now !== before.children[index]).length;
      return { idleCpu: (after.cpu - before.cpu) / 600, idleStarts, idleWrites: after.written - before.written };
    };
    return [{ idleCpu: 1, idleStarts: 1, idleWrites: 1 }, (await inTurns([minute]))[0]];
  });

/** From the model's last words until the daemon has the notification, while another agent works. */
export async function measureNotice() {
  const own = await withTerminal(muster, 'printf ready; cat', async ({ rig, desktop }) => {
    const call = callerOf(rig);
    const start = (name, provider, more) => call('agent.start', { name, provider, cwd: rig.home, ...more });
    await start('busy', 'codex', { view: 'chat', prompt: rig.model.script('For ever', [{ gate: gate() }]) });
    const agents = [];
    for (const provider of ['claude', 'codex'])
      for (const view of ['terminal', 'chat'])
        agents.push((await start(`${provider}-${view}`, provider, { view })).name);
    const round = async () => {
      const times = [];
      for (const agent of agents.flatMap((name) => Array(5).fill(name))) {
        const held = gate();
        await call('agent.send', { agent, text: rig.model.script('Go', [{ gate: held, text: 'Done.' }]) });
        await held.reached;
        await delay(400);
        const [shown, opened] = [desktop.notifications().length, performance.now()];
        held.open();
        while (desktop.notifications().length === shown) await delay(2);
        times.push(performance.now() - opened);
      }
      return { notice: percentile(times, 0.95) };
    };
    return (await inTurns([round]))[0];
  });
  return [{ notice: await plainLaunchMs() }, own];
}
