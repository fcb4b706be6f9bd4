// Claude's TUI is stopped at awkward moments, and each message still reaches the model once.
// @module-tag full

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { commandHook, writeJson } from '../rig/claude.ts';
import { numbered, outcomes, thinking, timesReceived, typePrompt } from '../rig/claude-tui.ts';
import { startCore, test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { pasted } from '../rig/paste.ts';

async function pauseAndResume(core, meanwhile = () => {}) {
  await core.call('team.pause', { isPaused: true });
  await expect.poll(() => core.get('a')).toMatchObject({ status: 'idle', lastTurn: { outcome: 'interrupted' } });
  await meanwhile();
  await core.call('team.pause', { isPaused: false });
  await expect.poll(() => core.get('a')).toMatchObject({ queued: 0, lastTurn: { outcome: 'completed' } });
}

test('a task that is paused before any answer reaches the model once, whoever typed it', async ({ rig, core }) => {
  await core.start('a', 'claude');
  const typed = thinking(rig, 'Price the cart');
  await typePrompt(core, 'a', 'Price the cart');
  await typed.reached;
  await pauseAndResume(core, typed.open);
  expect(timesReceived(rig, 'Price the cart')).toBe(1);

  const long = thinking(rig, 'Sort the cart');
  await core.send('a', `Sort the cart\n${numbered(40)}`);
  await long.reached;
  await pauseAndResume(core, long.open);
  expect([timesReceived(rig, 'Sort the cart'), timesReceived(rig, 'line 39')]).toEqual([1, 1]);

  const beside = thinking(rig, 'Weigh the cart');
  await core.send('a', 'Weigh the cart');
  await beside.reached;
  await core.keys('a', 'my own words');
  await core.shows('a', 'my own words');
  await core.call('agent.interrupt', { agent: 'a' });
  expect(await core.screen('a')).toMatch(/^❯\smy own words$/m);
});

test('a task that a guard stops before any answer goes on after a restart', async ({ rig, core }) => {
  const held = thinking(rig, 'Sort the cart');
  await core.start('a', 'claude', { prompt: 'Sort the cart' });
  await held.reached;
  await core.call('agent.arrange', { agent: 'a', limits: { minutes: 0.01 } });
  await expect.poll(() => core.get('a')).toMatchObject({ status: 'blocked', lastTurn: { failure: { kind: 'guard' } } });
  held.open();
  await core.close();

  const next = await startCore(rig);
  await next.call('agent.arrange', { agent: 'a', limits: { minutes: null } });
  await next.answer('a', 'allow');
  await expect.poll(() => next.get('a')).toMatchObject({ queued: 0, lastTurn: { outcome: 'completed' } });
  expect([rig.model.requests.length, timesReceived(rig, 'Sort the cart')]).toEqual([2, 1]);
  await next.close();
});

test('a task with no answer yet is there once after a stop and after a change of view', async ({ rig, core }) => {
  const stopped = thinking(rig, 'Sort the cart');
  await core.start('a', 'claude', { prompt: 'Sort the cart' });
  await stopped.reached;
  await core.call('agent.stop', { agent: 'a' });
  stopped.open();
  await core.turn('a', 'Go on');
  expect(timesReceived(rig, 'Sort the cart')).toBe(1);

  const switched = thinking(rig, 'Price the cart');
  await core.send('a', 'Price the cart');
  await switched.reached;
  await core.call('agent.view', { agent: 'a', view: 'chat', now: true });
  switched.open();
  await core.turn('a', 'Go on');
  expect(timesReceived(rig, 'Price the cart')).toBe(1);
  expect((await core.call('composer.read', { agent: 'a' })).draft.text).toBe('');
});

test("a prompt that is stopped inside the user's hook is sent again", async ({ rig, core }) => {
  const [entered, open] = ['entered', 'open'].map((name) => join(rig.home, name));
  const waits = `touch ${entered}; until [ -e ${open} ]; do sleep 0.1; done; rm ${entered} ${open}`;
  writeJson(rig, '.claude/settings.json', { hooks: { UserPromptSubmit: commandHook(waits) } });
  const inHook = async () => {
    await core.wait('a', 'working');
    await expect.poll(() => existsSync(entered)).toBe(true);
  };
  const letPass = () => rig.write(open, '');
  const prompts = () => rig.model.requests.map((request) => request.prompts.at(-1).trim().split('\n').at(-1));

  await core.start('a', 'claude', { prompt: 'Sort the cart' });
  await inHook();
  await core.call('agent.stop', { agent: 'a' });
  letPass();
  await core.call('agent.resume', { agent: 'a' });
  await expect.poll(() => core.get('a')).toMatchObject({ queued: 0, lastTurn: { outcome: 'completed' } });

  await typePrompt(core, 'a', 'Price the cart');
  await inHook();
  await pauseAndResume(core, letPass);
  expect(prompts()).toEqual(['Sort the cart', 'Price the cart']);
  expect([timesReceived(rig, 'Sort the cart'), timesReceived(rig, 'Price the cart')]).toEqual([1, 1]);
});

test('messages that wait in the TUI return to the queue at an interruption and at a stop', async ({ rig, core }) => {
  const queue = async () => (await core.get('a')).queue.map(({ excerpt }) => excerpt);
  async function steerAndType(task, steer, typed) {
    const midway = gate();
    await core.send('a', rig.model.script(task, [{ text: 'Up to midway and on', midway }]));
    await midway.reached;
    await core.send('a', steer, { how: 'steer' });
    await core.shows('a', /Queued/);
    await typePrompt(core, 'a', typed);
    await core.shows('a', new RegExp(`${typed}\\s+⎿\\s+Queued`));
  }
  await core.start('a', 'claude');
  await steerAndType('Sort', 'By price', 'Then by name');
  await core.send('a', 'Last');
  expect(await core.call('agent.interrupt', { agent: 'a' })).toMatchObject({ lastTurn: { outcome: 'interrupted' } });
  expect(await queue()).toEqual(['By price', 'Then by name', 'Last']);
  expect(rig.model.requests).toHaveLength(1);
  await core.call('agent.resume', { agent: 'a' });
  await expect.poll(() => outcomes(core, 'a')).toEqual(['interrupted', 'completed', 'completed', 'completed']);
  expect(['By price', 'Then by name', 'Last'].map((text) => timesReceived(rig, text))).toEqual([1, 1, 1]);

  await steerAndType('Weigh', 'In grams', 'Then in ounces');
  await core.call('agent.stop', { agent: 'a' });
  expect(await queue()).toEqual(['In grams', 'Then in ounces']);
});

test('Esc in the TUI ends the turn as interrupted, and a steer that it starts is another turn', async ({
  rig,
  core,
}) => {
  const [midway, next] = [gate(), thinking(rig, 'By price')];
  await core.start('a', 'claude', { prompt: rig.model.script('Sort', [{ text: 'Up to midway and on', midway }]) });
  await midway.reached;
  await core.send('a', 'By price', { how: 'steer' });
  await core.shows('a', /Queued/);
  await core.keys('a', '\x1b');
  await next.reached;
  await expect.poll(() => core.get('a')).toMatchObject({ status: 'working', lastTurn: { outcome: 'interrupted' } });
  next.open();
  await expect.poll(() => outcomes(core, 'a')).toEqual(['interrupted', 'completed']);

  const own = thinking(rig, 'Weigh');
  await core.send('a', 'Weigh');
  await own.reached;
  await core.keys('a', '\x1b');
  await core.wait('a', 'idle');
  await core.send('a', 'Next');
  await expect.poll(() => core.get('a')).toMatchObject({ queued: 1, queuedReason: expect.stringContaining('draft') });
});

test.for(['normal', 'vim'])(
  'a steer does not run at a pause while a draft is typed in %s mode',
  async (editorMode, { rig, core }) => {
    writeJson(rig, '.claude/settings.json', { editorMode });
    const midway = gate();
    await core.start('a', 'claude', { prompt: rig.model.script('Sort', [{ text: 'Up to midway and on', midway }]) });
    await midway.reached;
    await core.wait('a', 'working');
    await core.send('a', 'By price', { how: 'steer' });
    await core.shows('a', /Queued/);
    await core.keys('a', pasted('my own\nwords'));
    await core.shows('a', 'words');
    await core.call('team.pause', { isPaused: true });
    await expect.poll(() => core.get('a')).toMatchObject({ status: 'idle', queue: [{ excerpt: 'By price' }] });
    await core.shows('a', /^❯\smy own\n\s+words$/m);
    expect(rig.model.requests).toHaveLength(1);
    await core.call('agent.stop', { agent: 'a' });
    expect((await core.call('composer.read', { agent: 'a' })).draft.text).toBe('my own\nwords');
  },
);
