import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { edits, SCRIPTED } from '../rig/scripted.ts';
import { callerOf } from '../rig/socket.ts';
import { CART_TESTS, cart, tests } from '../rig/verdicts.ts';
import { muster, plain } from './designs.ts';
import { appProcesses, inTurns, withHost } from './measure.ts';
import { childrenOf } from './quiet.ts';
import { generate } from './repository.ts';
import { withTerminal } from './terminals.ts';

const CHECK = 'node --test test/*.js';
const LIMIT_MS = 1000;
/** Keeps two cores busy until it is told to stop. */
const BUSY_CHECK = 'spin() { while test ! -e ~/stop; do :; done; }; spin & spin; wait';
const IDLE_MS = 30_000;

async function addWorkspace(rig, call, folder, setup) {
  rig.write(`${folder}/.muster/workspace.yml`, `sandbox: { write: ~ }\n${setup}`);
  await call('preferences.set', SCRIPTED);
  await call('workspace.add', { path: folder, trust: true });
  return (name, files) =>
    call('agent.start', { name, provider: 'scripted', cwd: folder, worktree: {}, prompt: edits(files) });
}

/** What Muster adds to the check's own time, for a change of one source file. */
export const measureVerdict = () =>
  withHost(async (rig, call) => {
    const folder = generate(rig);
    rig.commit(folder, { 'src/cart.js': cart(), 'test/cart.test.js': tests(CART_TESTS) });
    const start = await addWorkspace(rig, call, folder, `setup: "true"\ncheck: ${CHECK}\n`);
    const { cwd } = await start('a', { 'src/cart.js': `${cart()}// first\n` });
    await call('verdict.check', { agent: 'a' });
    let count = 0;
    const round = async () => {
      await delay(2000);
      const started = performance.now();
      await promisify(execFile)('bash', ['-c', CHECK], {
        cwd,
        env: { ...rig.env, PATH: `${rig.home}/bin:${rig.env.PATH}` },
      });
      const ownMs = performance.now() - started;
      await call('agent.send', { agent: 'a', text: edits({ 'src/cart.js': `${cart()}// ${count++}\n` }) });
      let agent = await call('agent.wait', { agent: 'a', until: ['idle'] });
      // Asking takes a core's time too, so it begins only when the verdict may have come.
      await delay(ownMs + LIMIT_MS / 2);
      for (; agent.verdict.state === 'checking'; agent = await call('agent.get', { agent: 'a' })) await delay(20);
      if (agent.verdict.state !== 'ready') throw new Error(agent.verdict.summary);
      return { verdict: Date.now() - agent.lastTurn.at - ownMs };
    };
    return [{ verdict: LIMIT_MS }, (await inTurns([round], 9))[0]];
  });

/** Echo while twelve agents wait for a check that keeps the machine busy, and then the same agents at rest. */
export async function measureChecking() {
  const echo = (design, prepare) => () =>
    withTerminal(design, 'printf ready; cat', async (opened) => {
      await prepare?.(opened.rig);
      return { checkingEcho: await opened.p95(10_000) };
    });
  const startChecks = async (rig) => {
    const call = callerOf(rig);
    const start = await addWorkspace(rig, call, rig.repository('checked'), `check: ${JSON.stringify(BUSY_CHECK)}\n`);
    for (let at = 0; at < 12; at++) await start(`a${at}`, { [`${at}.txt`]: 'a\n' });
    await call('agent.wait', { agent: 'a11', until: ['idle'] });
    await delay(3000);
    return call;
  };
  const [baseline, own] = await inTurns([echo(plain), echo(muster, startChecks)], 3);
  const verdictStarts = await withTerminal(muster, 'printf ready; cat', async ({ rig }) => {
    rig.write('stop', '');
    const call = await startChecks(rig);
    await call('verdict.together', { workspaceId: (await call('agent.get', { agent: 'a0' })).workspaceId });
    await delay(5000);
    const pids = appProcesses(rig);
    const before = pids.map(childrenOf);
    await delay(IDLE_MS);
    return pids.filter((pid, at) => childrenOf(pid) !== before[at]).length;
  });
  return [
    { ...baseline, verdictStarts: 1 },
    { ...own, verdictStarts },
  ];
}
