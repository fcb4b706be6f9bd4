// An agent or a job that holds too much memory is stopped, and the others go on.
// @module-tag full
import { join } from 'node:path';
import { expect } from 'vitest';
import { startCore } from '../rig/core.ts';
import { startOrdinaryHost } from '../rig/ordinary-user.ts';
import { checkout, isAlive, running } from '../rig/rig.ts';
import { promptsIn, SCRIPTED, shellGate } from '../rig/scripted.ts';
import { addSystemd } from '../rig/systemd.ts';
import { QUICK } from '../rig/tiers.ts';
import { test, WORKSPACE_FILE, writeSetup } from '../rig/work.ts';

const eat = (rig, mb) => {
  rig.write('eater.mjs', `import '${join(checkout, 'test/rig/memory-eater.mjs')}';`);
  return `node ~/eater.mjs ${mb}`;
};
/** It may be caught before it has filled all of its 200 MB. */
const STOPPED =
  /Stopped at (1[5-9]|2\d)\d MB of memory, over its limit of 150 MB\. `node \S+eater\.mjs 200` held [12]\d\d MB\./;
const setLimit = (rig) => rig.muster('capacity', '--memory', '150m');

test(
  'an agent whose command eats memory is stopped and told why, and the others go on',
  QUICK,
  async ({ rig, core, agent }) => {
    expect(await setLimit(rig)).toMatchObject({ memoryLimitMb: 150, hasScopes: false });
    const gate = shellGate(rig);
    const [cwd] = [await agent('greedy'), await agent('modest')];
    await core.send('modest', `$ ${gate.command}`);
    await core.send('greedy', `$ ${eat(rig, 200)}`);

    const message = expect.stringMatching(STOPPED);
    expect(await core.wait('greedy', 'asleep')).toMatchObject({
      lastTurn: { outcome: 'failed', failure: { message } },
    });
    expect(running(rig, 'eater.mjs')).toEqual([]);
    expect((await core.rows('greedy')).at(-1)).toMatchObject({ kind: 'turn', failure: { message } });
    expect((await rig.run(['ps'])).stdout).toMatch(STOPPED);
    await expect.poll(core.notices).toMatchObject([{ agentName: 'greedy', kind: 'failed', text: message }]);
    gate.open();
    expect(await core.wait('modest', 'idle')).toMatchObject({ lastTurn: { outcome: 'completed' } });
    await core.turn('greedy', 'Go on');
    expect(promptsIn(rig, cwd).at(-1)).toMatch(STOPPED);
  },
);

test('a command that was left in the background is stopped while its agent is idle, and a shell tab is not', async ({
  rig,
  core,
  agent,
}) => {
  await setLimit(rig);
  const gate = shellGate(rig);
  const { pid } = await core.start('tab', 'shell', { args: ['bash', '-c', eat(rig, 190)] });
  await agent('a', `$ setsid bash -c '${gate.command}; exec ${eat(rig, 200)}' &`);
  gate.open();
  expect(await core.wait('a', 'asleep')).toMatchObject({ problem: { message: expect.stringMatching(STOPPED) } });
  expect((await core.lines('a')).at(-1)).toMatch(STOPPED);
  expect(isAlive(pid)).toBe(true);
});

test('a job that eats memory fails with the command and the figure', async ({ rig, core, agent }) => {
  await setLimit(rig);
  rig.write(WORKSPACE_FILE, `check: ${eat(rig, 200)}\n`);
  await agent('a');
  const summary = expect.stringMatching(STOPPED);
  expect(await core.call('job.start', { agent: 'a', kind: 'check' })).toMatchObject({ state: 'failed', summary });
  expect(running(rig, 'eater.mjs')).toEqual([]);
  await expect.poll(core.notices).toMatchObject([{ agentName: 'a', kind: 'failed', text: summary }]);
  expect((await core.get('a')).status).toBe('idle');
});

test('a limit that is no size, or too small to start an agent in, is refused', async ({ rig, core: _ }) => {
  expect((await rig.run(['capacity', '--memory', '4'])).stderr).toContain('Give a size such as 4G');
  expect((await rig.run(['capacity', '--memory', '20M'])).stderr).toContain('at least 100 MB');
  expect((await rig.run(['capacity', '--jobs', '5000'])).stderr).toContain('up to 1000');
  expect(await rig.muster('capacity', '--memory', '1.5 GB', '--jobs', '3')).toMatchObject({
    memoryLimitMb: 1536,
    maxJobs: 3,
  });
});

test.for([false, true])(
  'with systemd each agent and job gets a scope, and a kill there is explained (old: %s)',
  async (isOld, { rig }) => {
    const systemd = addSystemd(rig, { isOld });
    const core = await startCore(rig);
    const [turn, check] = [shellGate(rig, 'turn'), shellGate(rig, 'check')];
    writeSetup(rig, `check: ${check.command}\n`);
    await core.call('preferences.set', { ...SCRIPTED, memoryLimitMb: 400 });
    await core.start('tab', 'shell');
    const { pid } = await core.start('a', 'scripted', { worktree: {}, env: { XDG_RUNTIME_DIR: '/own' } });
    expect(systemd.scopes()).toMatchObject([{ Pid: `${pid}`, MemoryMax: `${500 * 2 ** 20}`, MemorySwapMax: '0' }]);
    expect(await rig.muster('capacity', '--memory', '800M')).toMatchObject({ hasScopes: true });
    await expect.poll(systemd.scopes).toMatchObject([{ MemoryMax: `${1000 * 2 ** 20}` }]);

    await core.send('a', `$ echo $XDG_RUNTIME_DIR > ~/saw; ${turn.command}`);
    await turn.reached();
    expect(rig.read('saw')).toBe('/own\n');
    systemd.killAtLimit(systemd.scopes()[0]);
    const { lastTurn } = await core.wait('a', 'asleep');
    expect(lastTurn.failure.message).toMatch(
      /^Stopped at 1 GB of memory, over its limit of 800 MB\. Its last step: Running echo/,
    );

    const checking = core.call('job.start', { agent: 'a', kind: 'check' });
    await check.reached();
    systemd.killAtLimit(systemd.scopes()[0]);
    expect(await checking).toMatchObject({
      state: 'failed',
      summary: expect.stringMatching(/^Stopped at 1 GB.* running `touch/),
    });
    expect(systemd.scopes()).toEqual([]);
    await core.close();
  },
);

test('a command of a real CLI is found and stopped inside the sandbox', async ({ rig }) => {
  const host = await startOrdinaryHost(rig);
  await host.call('preferences.set', { memoryLimitMb: 600 });
  const run = `node -e 'held = Buffer.alloc(600 * 2 ** 20, 1); setInterval(() => {}, 60000)'`;
  const prompt = rig.model.script('Import it all', [{ run }]);
  await host.start('a', 'claude', { view: 'chat', mode: 'sandbox', worktree: {}, prompt });
  const { lastTurn } = await host.wait('a', 'asleep', 'idle');
  expect(lastTurn.failure.message).toMatch(/over its limit of 600 MB\. `node -e held/);
  expect(running(rig, 'Buffer.alloc')).toEqual([]);
});
