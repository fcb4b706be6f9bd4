// A schedule archives the runs that changed nothing.
// @module-tag full
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { killHost, SCRIPTED, shellGate } from '../rig/scripted.ts';
import { QUICK } from '../rig/tiers.ts';
import { test, WORKSPACE_FILE, writeSetup } from '../rig/work.ts';

/** Adds a schedule and runs it. Returns its agent. */
async function run(rig, core, name, prompt, mode = undefined) {
  await core.call('preferences.set', SCRIPTED);
  await core.call('workspace.add', { path: rig.shop, trust: true });
  await core.call('schedule.add', { name, prompt, cwd: rig.shop, provider: 'scripted', mode, cron: '0 9 1 1 *' });
  return core.get((await core.call('schedule.runNow', { name })).runs[0].agent);
}

const names = async (core) => (await core.call('agent.list')).map(({ name }) => name.split('-')[0]).sort();

test('a run that changed nothing is archived, and its answer is in the log', QUICK, async ({ rig, host }) => {
  const gate = shellGate(rig);
  rig.write(WORKSPACE_FILE, 'setup: mkdir build; touch build/made; echo changed >> list.txt\n');
  const { id, name, cwd } = await run(rig, host, 'quiet', `$ ${gate.command}`);
  await gate.reached();
  await killHost(rig);
  gate.open();
  await expect.poll(() => names(host)).toEqual([]);
  await expect.poll(() => existsSync(cwd)).toBe(false);
  expect((await rig.run(['schedule', 'log', 'quiet'])).stdout).toMatch(
    new RegExp(`started ${name}, archived\n  Done.\n$`),
  );

  await host.call('archive.restore', { archive: id });
  expect((await rig.muster('schedule', 'log', 'quiet')).runs[0].isArchived).toBeUndefined();
});

test('a run stays if it left a file, a commit or a stash, or if something is typed for it', async ({
  rig,
  core,
  agent: _,
}) => {
  const gate = shellGate(rig);
  rig.write('shop/.env', 'KEY=1\n');
  rig.write('old', 'KEY=2\n');
  rig.write(WORKSPACE_FILE, 'copy: .env\n');
  const prompts = {
    replaced: '$ cp -p ~/old .env',
    file: '$ touch new.txt',
    ignored: '$ mkdir build && touch build/out',
    commit: '$ git checkout -b side && git commit --allow-empty -m Side && git checkout -',
    stash: '$ echo more >> list.txt && git stash',
    detached: '$ setsid sleep 600 > /dev/null 2>&1 &',
    boxed: '$ setsid sleep 600 > /dev/null 2>&1 &',
    typed: `$ ${gate.command}`,
  };
  for (const [name, prompt] of Object.entries(prompts)) {
    const { id } = await run(rig, core, name, prompt, name === 'boxed' ? 'sandbox' : undefined);
    if (name === 'typed') await core.call('composer.save', { agent: id, draft: { text: 'And th', attachments: [] } });
    if (name === 'typed') gate.open();
    await core.wait(id, 'idle');
  }
  // Once this later run has gone, the others have been looked at too.
  await run(rig, core, 'quiet', 'Look around', 'sandbox');
  await expect.poll(async () => (await core.call('archive.list')).length).toBeGreaterThan(0);
  await expect.poll(() => names(core)).toEqual(Object.keys(prompts).sort());
});

test('a message that comes during the teardown keeps the run', async ({ rig, core, agent: _ }) => {
  const gate = shellGate(rig);
  writeSetup(rig, `teardown: ${gate.command}\n`);
  const { id, cwd } = await run(rig, core, 'late', 'Look around');
  await gate.reached();
  await core.send(id, '$ touch asked.txt');
  await expect.poll(() => existsSync(`${cwd}/asked.txt`)).toBe(true);
  expect(await names(core)).toEqual(['late']);
});
