// Jobs wait for the machine's capacity.
// @module-tag full
import { chmodSync, existsSync, statSync } from 'node:fs';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { cleanablesOf } from '../../shared/format/disk-wording.ts';
import { killHost, SCRIPTED, shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';
import { filesOn, test, WORKSPACE_FILE, writeSetup } from '../rig/work.ts';

const setupOf = async (core, name) => (await core.get(name)).jobs.find(({ kind }) => kind === 'setup');

/** Starts shells whose setups queue up in this order, behind that of the first. */
async function queueSetups(core, gate, names) {
  for (const [place, name] of names.entries()) {
    core.start(name, 'shell', { worktree: {} }).catch(() => {});
    if (place === 0) await gate.reached();
    else await expect.poll(() => setupOf(core, name)).toMatchObject({ state: 'running', queuePlace: place });
  }
}

test(
  'a waiting job shows its place, can be stopped, survives the host, and runs at a low priority',
  QUICK,
  async ({ rig, host }) => {
    const gate = shellGate(rig);
    rig.write(WORKSPACE_FILE, `setup: echo "$(basename "$PWD") $(nice)" >> ~/ran; ${gate.command}\n`);
    await host.call('preferences.set', { maxJobs: 1 });
    await queueSetups(host, gate, ['a', 'b', 'c']);
    expect((await rig.run(['ps'])).stdout).toMatch(/^c .* Waiting to set up, number 2 in the queue$/m);
    expect((await rig.run(['job', 'ls'])).stdout).toMatch(/ b +setup +waiting \(1\) /);

    expect(await rig.muster('job', 'stop', (await setupOf(host, 'b')).id)).toMatchObject({ state: 'stopped' });
    await host.wait('b', 'exited');
    await killHost(rig);
    const { id, queuePlace } = await setupOf(host, 'c');
    expect(queuePlace).toBe(1);
    const openedAt = Date.now();
    gate.open();
    await host.wait('c', 'idle');
    const job = await setupOf(host, 'c');
    expect([job.id, job.state, job.queuePlace, job.startedAt >= openedAt]).toEqual([id, 'passed', undefined, true]);
    const niceness = Math.max(10, getPriority());
    expect(rig.read('ran')).toMatch(new RegExp(`^\\S*a\\S* ${niceness}\n\\S*c\\S* ${niceness}\n$`));
  },
);

test('a landing and a server do not wait behind background jobs', async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  const setup = `case $PWD in */checks/*) ;; *) test ! -e ~/slow || { ${gate.command}; } ;; esac`;
  writeSetup(rig, `setup: ${setup}\ncheck: touch ~/checked\nrun: touch ~/served; cat\n`);
  rig.write('shop/.git/hooks/pre-commit', '#!/bin/sh\ntouch ~/hooked\n');
  chmodSync(join(rig.shop, '.git/hooks/pre-commit'), 0o755);
  await core.call('preferences.set', { maxJobs: 1, autoCheck: false });
  await agent('a', { 'a.txt': 'a\n' });
  rig.write('slow', '');
  await queueSetups(core, gate, ['b', 'c']);

  await core.call('job.start', { agent: 'a', kind: 'run' });
  await rig.muster('land', 'a');
  expect(filesOn(rig)).toContain('a.txt');
  await expect
    .poll(() => ['served', 'checked', 'hooked'].filter((name) => !existsSync(join(rig.home, name))))
    .toEqual([]);
  expect(await setupOf(core, 'c')).toMatchObject({ queuePlace: 1 });

  await core.call('preferences.set', { maxJobs: 2 });
  expect((await setupOf(core, 'c')).queuePlace).toBeUndefined();
});

test("a landing hurries the queued check that has the workspace's check worktree", async ({ rig, core, agent }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `setup: case $PWD in *slow*) ${gate.command} ;; esac\ncheck: "true"\n`);
  await core.call('preferences.set', { ...SCRIPTED, maxJobs: 1 });
  await agent('a', { 'a.txt': 'a\n' });
  const turn = shellGate(rig, 'turn');
  const entrants = [{ provider: 'scripted' }, { provider: 'scripted' }];
  await core.call('race.start', { name: 'r', cwd: rig.shop, prompt: `$ ${turn.command}`, entrants });
  await queueSetups(core, gate, ['slow']);
  turn.open();
  await expect.poll(async () => (await core.call('job.list'))[0]).toMatchObject({ queuePlace: 1 });

  await rig.muster('land', 'a');
  expect(filesOn(rig)).toContain('a.txt');
  expect(await setupOf(core, 'slow')).toMatchObject({ state: 'running' });
});

test("what is written while a setup waits is not the setup's, so a clean-up names it", async ({ rig, core }) => {
  const gate = shellGate(rig);
  rig.commit(rig.shop, { '.gitignore': '.env\nbuild/\n' });
  rig.write(WORKSPACE_FILE, `setup: mkdir build; touch build/made; ${gate.command}\n`);
  await core.call('preferences.set', { maxJobs: 1 });
  await queueSetups(core, gate, ['a', 'b']);
  const path = join((await core.get('b')).cwd, '.env');
  const write = () => {
    rig.write(path, 'KEY=1\n');
    return statSync(path).ctimeMs;
  };
  // A file's clock lags by a few milliseconds.
  await expect.poll(write).toBeGreaterThan((await setupOf(core, 'b')).startedAt + 1);
  gate.open();
  await core.wait('b', 'idle');
  await core.call('agent.stop', { agent: 'b' });
  const { cleanUp } = cleanablesOf(await core.call('disk.usage')).find(({ name }) => name === 'b');
  expect(cleanUp.losses).toEqual(['.env']);
});
