// What Pause all, an edit and an interrupt do to the user's queued messages.
import { expect } from 'vitest';
import { gate } from '../rig/model/model.ts';
import { SCRIPTED, shellGate } from '../rig/scripted.ts';
import { test } from '../rig/team.ts';
import { FULL } from '../rig/tiers.ts';

const pause = (core, isPaused) => core.call('team.pause', { isPaused });

/** The words that the model was last asked, in the order that they first came. */
const order = (rig, words) =>
  rig.model.requests.flatMap(({ prompts }) => words.find((word) => prompts.at(-1).includes(word)) ?? []);

async function startBusy(rig, core, team) {
  const held = gate();
  await team.start('a', { prompt: rig.model.script('the task', [{ text: 'Half midway there', midway: held }]) });
  await held.reached;
  await expect.poll(() => core.live('a')).toContain('Half');
  return held;
}

test('messages keep their order through a pause, and one sent during it goes at once', async ({ rig, core, team }) => {
  await startBusy(rig, core, team);
  for (const text of ['apple', 'banana']) await core.send('a', text);
  await pause(core, true);
  await core.send('a', 'meanwhile');
  await expect
    .poll(() => core.get('a'))
    .toMatchObject({ status: 'idle', lastTurn: { outcome: 'completed' }, queued: 2 });
  await pause(core, false);
  await core.send('a', 'cherry');
  await core.wait('a', 'idle');
  const words = ['meanwhile', 'Carry on', 'apple', 'banana', 'cherry'];
  expect(order(rig, words)).toEqual(words);
});

test('an agent that fell asleep during a pause goes on with its queue', async ({ rig, core, team }) => {
  await core.call('preferences.set', { maxLive: 1 });
  await team.start('a');
  await core.turn('a', 'hello');
  const held = gate();
  await core.send('a', rig.model.script('the task', [{ gate: held }]));
  await held.reached;
  const { id } = await core.send('a', 'apple');
  await core.call('queue.hold', { agent: 'a', id, text: 'apple' });
  held.open();
  await expect.poll(() => core.get('a')).toMatchObject({ status: 'idle' });
  await pause(core, true);
  await core.call('queue.hold', { agent: 'a', id });
  await team.start('b');
  await expect.poll(() => core.get('a')).toMatchObject({ status: 'asleep', queued: 1 });

  await pause(core, false);
  await expect.poll(() => order(rig, ['apple'])).toEqual(['apple']);
});

test('a run waits through a pause', async ({ rig, core }) => {
  const held = gate();
  await core.call('workspace.add', { path: rig.shop, trust: true });
  rig.model.script('Carry on', [{ text: 'Forty-two' }]);
  const prompt = rig.model.script('the task', [{ text: 'Half midway there', midway: held }]);
  const running = rig.muster('run', prompt, '--provider', 'claude', '--cwd', rig.shop);
  await held.reached;
  const [{ name }] = await core.call('agent.list');
  await expect.poll(() => core.live(name)).toContain('Half');
  await pause(core, true);
  await expect.poll(() => core.get(name)).toMatchObject({ status: 'idle', lastTurn: { outcome: 'interrupted' } });
  await pause(core, false);
  expect(await running).toMatchObject({ outcome: 'completed', answer: 'Forty-two' });
});

test('a message that is being edited waits, and goes with its new text', async ({ rig, core, team }) => {
  const held = await startBusy(rig, core, team);
  const { id } = await core.send('a', 'apple');
  await core.call('queue.hold', { agent: 'a', id, text: 'apri' });
  held.open();
  await expect
    .poll(() => core.get('a'))
    .toMatchObject({ status: 'idle', queue: [{ isHeld: true }], queuedReason: expect.stringContaining('your edit') });
  expect(await core.call('queue.read', { agent: 'a', id })).toEqual({ text: 'apple', edit: 'apri' });
  await core.call('queue.edit', { agent: 'a', id, text: 'apricot' });
  await core.wait('a', 'idle');
  expect(order(rig, ['apple', 'apricot'])).toEqual(['apricot']);
});

test('an interrupt that the agent ignores fails', FULL, async ({ rig, core }) => {
  const stuck = shellGate(rig);
  await core.call('preferences.set', SCRIPTED);
  await core.start('a', 'scripted', { prompt: `$ ${stuck.command}` });
  await stuck.reached();
  const { code, stderr } = await rig.run(['interrupt', 'a']);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('its turn goes on') });
  expect((await core.get('a')).status).toBe('working');
});
