// Launches wait for the machine's capacity, and their deadline counts from the last progress.
// @module-tag full
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { startCore } from '../rig/core.ts';
import { checkout } from '../rig/rig.ts';
import { killHost, promptsIn, SCRIPTED, shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';
import { test } from '../rig/work.ts';

function writeProgram(rig, name, script) {
  rig.write(name, `#!/bin/bash\n${script}\n`);
  chmodSync(join(rig.home, name), 0o755);
  return join(rig.home, name);
}

/** Adds the provider `slow`: the scripted agent, after this shell has run. */
function addSlowProvider(rig, core, before, preferences = {}) {
  const command = writeProgram(rig, 'slow', `${before}\nexec node ${join(checkout, 'test/rig/scripted-agent.mjs')}`);
  return core.call('preferences.set', { acpAgents: [...SCRIPTED.acpAgents, { id: 'slow', command }], ...preferences });
}

/** Starts an agent that keeps the only place until the gate opens. */
async function takeThePlace(rig, core) {
  const gate = shellGate(rig);
  await addSlowProvider(rig, core, gate.command, { maxLaunches: 1 });
  core.start('first', 'slow').catch(() => {});
  await gate.reached();
  return gate;
}

const hasPlace = (core, name, launchPlace) =>
  expect.poll(() => core.get(name)).toMatchObject({ status: 'starting', launchPlace });

test(
  'a queued agent shows its place, takes messages, can be stopped or removed, and survives the host',
  QUICK,
  async ({ rig, host }) => {
    await host.agent('sleeper', undefined, { worktree: undefined });
    await host.call('agent.stop', { agent: 'sleeper' });
    const gate = await takeThePlace(rig, host);
    for (const [at, name] of ['stopped', 'removed', 'new'].entries()) {
      host.start(name, 'scripted', name === 'stopped' ? { prompt: 'never' } : {}).catch(() => {});
      await hasPlace(host, name, at + 1);
    }
    await host.send('sleeper', 'to the sleeper');
    await hasPlace(host, 'sleeper', 4);
    await host.send('new', 'to the new one');
    expect((await rig.run(['ps'])).stdout).toMatch(
      /^new .* starting +to the new one +Waiting to start, number 3 in the queue$/m,
    );
    expect(await host.start('tab', 'shell')).toMatchObject({ pid: expect.any(Number) });

    const stopped = await rig.muster('stop', 'stopped');
    expect([stopped.status, stopped.problem, stopped.launchPlace, stopped.queued]).toEqual([
      'asleep',
      undefined,
      undefined,
      1,
    ]);
    await rig.muster('rm', 'removed', '--yes');
    await killHost(rig);
    await hasPlace(host, 'new', 1);
    await hasPlace(host, 'sleeper', 2);
    gate.open();
    for (const name of ['new', 'sleeper']) await host.wait(name, 'idle');
    expect(promptsIn(rig, rig.shop).sort()).toEqual(['to the new one', 'to the sleeper']);
    expect((await host.get('stopped')).status).toBe('asleep');
  },
);

test('agents that start together all do their turn, and no more start at once than there is room for', async ({
  rig,
  core,
}) => {
  await addSlowProvider(rig, core, '', { maxLaunches: 2 });
  const names = Array.from({ length: 8 }, (_, at) => `a${at}`);
  await Promise.all(
    names.map((name) => core.start(name, 'slow', { prompt: name }).then(() => core.wait(name, 'idle'))),
  );
  expect(promptsIn(rig, rig.shop).sort()).toEqual(names);
  const launching = new Set();
  const counts = core.events.flatMap(({ agent }) => {
    if (agent?.status === 'starting' && agent.pid) launching.add(agent.id);
    else launching.delete(agent?.id);
    return launching.size;
  });
  expect(Math.max(...counts)).toBe(2);
});

test('the time-out of a run leaves out its wait in the queue', async ({ rig, core }) => {
  const [place, work] = [await takeThePlace(rig, core), shellGate(rig, 'work')];
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const wanted = { provider: 'scripted', cwd: rig.shop, prompt: `$ ${work.command}`, timeoutSeconds: 600 };
  const running = core.call('agent.run', wanted).catch(({ code }) => code);
  await expect.poll(() => core.call('agent.list')).toMatchObject([{}, { launchPlace: 1 }]);
  vi.advanceTimersByTime(700_000);
  place.open();
  await work.reached();
  vi.advanceTimersByTime(600_000);
  expect(await running).toBe('timeout');
});

test('an agent that waits at a dialog gives up its place', async ({ rig, core }) => {
  await core.call('preferences.set', { ...SCRIPTED, maxLaunches: 1 });
  rig.write('shop/.mcp.json', JSON.stringify({ mcpServers: { own: { command: 'true' } } }));
  expect(await core.start('a', 'claude')).toMatchObject({ status: 'blocked' });
  expect(await core.start('b', 'scripted')).toMatchObject({ status: 'idle' });
  expect(core.events.filter(({ agent }) => agent?.launchPlace)).toEqual([]);
});

test('a launch outlasts its deadline while it computes or prints, but not for ever', async ({ rig }) => {
  rig.env.MUSTER_LAUNCH_DEADLINE = '1';
  const core = await startCore(rig);
  const habits = `case $1 in
    computes) timeout 2 sh -c 'while :; do :; done' ;;
    prints) for n in 1 2 3 4 5 6 7 8 9 10; do echo loading >&2; sleep 0.2; done ;;
    babbles) while :; do echo still loading >&2; sleep 0.2; done ;;
    spins) while :; do :; done ;;
  esac`;
  await addSlowProvider(rig, core, habits, { maxLaunches: 1 });
  const outcome = (habit) =>
    core.start(habit, 'slow', { args: [habit] }).then(
      ({ status }) => status,
      ({ message }) => message,
    );
  expect(await Promise.all(['spins', 'babbles', 'computes', 'prints'].map(outcome))).toEqual([
    'slow was not ready within 5 s and was stopped, having printed nothing.',
    'slow was not ready within 5 s and was stopped: still loading',
    'idle',
    'idle',
  ]);
  // The two that never started kept the only place for a part of their time.
  expect(core.events.find(({ agent }) => agent?.status === 'idle' || agent?.problem).agent.status).toBe('idle');
  await core.close();
});

test('OpenCode does its turn although the host dies before it runs, and another one has its database locked', async ({
  rig,
  host,
}) => {
  const gate = shellGate(rig);
  const { path } = await host.call('provider.probe', { provider: 'opencode' });
  const script = `if test "$1" = agent; then
    mkdir ~/held 2> /dev/null && { ${gate.command}; exit 1; }
    mkdir ~/lost 2> /dev/null && { echo database is locked >&2; exit 1; }
  fi
  exec ${path} "$@"`;
  await host.call('preferences.set', { programs: { opencode: writeProgram(rig, 'racing', script) } });
  host.start('a', 'opencode', { prompt: 'Hello' }).catch(() => {});
  await gate.reached();
  await killHost(rig);
  gate.open();
  expect(await host.get('a')).toMatchObject({ isQueuePaused: false });
  expect(await host.wait('a', 'idle')).toMatchObject({ lastTurn: { outcome: 'completed' } });
  expect(existsSync(join(rig.home, 'lost'))).toBe(true);
});
