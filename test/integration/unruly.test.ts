// @module-tag full
import { join } from 'node:path';
import { expect } from 'vitest';
import { startCore, test } from '../rig/core.ts';
import { checkout, isAlive } from '../rig/rig.ts';
import { eventually } from '../rig/waiting.ts';

async function start(core, more) {
  const command = `node ${join(checkout, 'test/rig/unruly-agent.mjs')}`;
  await core.call('preferences.set', { acpAgents: [{ id: 'unruly', command }] });
  return core.start('a', 'unruly', more);
}

test('garbage is skipped, a 100 MB line is marked as lost, and half a line ends as a crash', async ({ core }) => {
  await start(core);
  for (const habit of ['garbage', 'long']) await core.turn('a', habit);
  expect(await core.lines('a')).toEqual([
    ...['message garbage', 'said Still here.', 'turn completed'],
    ...['message long', expect.stringMatching(/^note Some events were lost/), 'said Still here.', 'turn completed'],
  ]);
  await core.send('a', 'half');
  expect(await core.wait('a', 'asleep', 'exited')).toMatchObject({ lastTurn: { failure: { kind: 'crash' } } });
});

test('a provider that prints nothing is stopped, and keeps its task', async ({ rig }) => {
  rig.env.MUSTER_LAUNCH_DEADLINE = '1';
  const core = await startCore(rig);
  await expect(start(core, { args: ['mute'], prompt: 'Hello' })).rejects.toThrow(
    'made no progress for 1 s while starting, and was stopped, having printed nothing',
  );
  expect(await core.get('a')).toMatchObject({ status: 'exited', pid: undefined, queued: 1 });
  await core.close();
});

test('a provider that ignores SIGTERM is ended, with the child that it detached', async ({ rig, core }) => {
  const { pid } = await start(core, { prompt: 'stubborn' });
  const detached = await eventually(() => Number(/\d+\n/.exec(rig.read('shop/detached'))[0]));
  expect([pid, detached].map(isAlive)).toEqual([true, true]);
  await core.call('agent.stop', { agent: 'a' });
  expect([pid, detached].map(isAlive)).toEqual([false, false]);
});

test("top shows each agent's own CPU, memory and ports", async ({ rig, core }) => {
  await start(core, { prompt: 'listens' });
  await core.start('quiet', 'shell');
  const port = await eventually(() => Number(/\d+/.exec(rig.read('shop/port'))[0]));
  // On a busy machine the agent may get no CPU during one sample, and the shell may still be starting.
  const [busy, quiet] = await eventually(async () => {
    const sample = await rig.muster('top');
    expect(sample[0].cpuPercent).toBeGreaterThan(sample[1].cpuPercent);
    return sample;
  });
  expect([busy, quiet]).toMatchObject([
    { agent: 'a', ports: [port] },
    { agent: 'quiet', ports: [] },
  ]);
  expect([busy.memoryMb > 90, quiet.memoryMb < 90]).toEqual([true, true]);
});

test('diagnostics hold no secret, name, path or conversation', async ({ rig, core }) => {
  await core.start('walnut', 'claude', {
    view: 'chat',
    env: { KEY: 'walnut-key' },
    prompt: rig.model.script('Crack a walnut', [{ run: 'touch walnut' }]),
  });
  await core.wait('walnut', 'blocked');
  const logged = `2026-01-02T03:04:05.000Z Could not end walnut: TypeError: walnut\nwalnut\n    at stop (${rig.home}/walnut/host.js:3:4)\n`;
  expect(rig.logs()).toBe('');
  rig.write(join(rig.env.MUSTER_HOME, 'logs/host.log'), logged);
  const { stdout } = await rig.run(['diagnostics']);
  expect(rig.takeLogs()).toBe(logged);
  expect(stdout).not.toMatch(/walnut|made-up-key|shop|\/var\//);
  expect(JSON.parse(stdout)).toMatchObject({
    agents: [{ provider: 'claude', status: 'blocked', requests: ['approval'] }],
    logs: { host: ['2026-01-02T03:04:05.000Z Could not end TypeError', '  at host.js:3:4'] },
  });
});
