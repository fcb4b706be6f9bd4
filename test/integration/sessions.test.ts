// Two clients of one host.
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { openClient } from '../rig/client.ts';
import { test } from '../rig/core.ts';
import { gate } from '../rig/model/model.ts';
import { startLight } from '../rig/scripted.ts';

const SUBSCRIBE = { type: 'subscribe' };
const NOTIFY = { type: 'show-notifications' };
const FOCUS = { type: 'focus', hasFocus: true };
const front = (...agents) => ({ type: 'front', agentIds: agents.map(({ id }) => id) });
const follow = ({ id }) => ({ type: 'follow', agentId: id });
async function openBrowser(core, requests) {
  const { host, hash } = new URL((await core.call('console.link')).url);
  const browser = new WebSocket(`ws://${host}/console`, hash.slice(1));
  onTestFinished(() => browser.terminate());
  await once(browser, 'message');
  for (const request of [...requests, SUBSCRIBE]) browser.send(JSON.stringify({ type: 'session', request }));
  await once(browser, 'message');
  return browser;
}

const titles = (client) => client.ofType('notification').map(({ notification }) => notification.title);

test('each client gets the transcript that it follows, and one that joins midway misses nothing', async ({
  rig,
  core,
}) => {
  const [a, b] = [await startLight(core, 'a'), await startLight(core, 'b')];
  const other = openClient(core.host.openSession, SUBSCRIBE, follow(b));
  const midway = gate();
  await core.send('a', rig.model.script('Speak', [{ text: 'Words midway and the rest', midway }]));
  await expect.poll(() => core.live('a')).toBe('Words midway ');

  const late = openClient(core.host.openSession, follow(a));
  midway.open();
  await core.wait('a', 'idle');
  expect(late.ofType('rows').flatMap(({ rows }) => rows)).toMatchObject([
    { text: 'Words midway and the rest' },
    { kind: 'turn' },
  ]);
  expect(late.live.get(a.id)).toEqual([]);
  expect([...other.ofType('rows'), ...other.ofType('live-delta')]).toEqual([]);
  await expect.poll(async () => other.agents.get(a.id)).toEqual(await core.get('a'));
});

test('what the user looks at on one client is read, and notifies on none', async ({ core }) => {
  const [watched, hidden] = [await startLight(core, 'watched'), await startLight(core, 'hidden')];
  const desk = openClient(core.host.openSession, SUBSCRIBE, NOTIFY, front(hidden));
  const phone = openClient(core.host.openSession, NOTIFY, front(watched), FOCUS);
  await core.turn('watched', 'Hello');
  await expect.poll(core.notices).toHaveLength(1);
  await core.turn('hidden', 'Hello');
  await expect.poll(() => [desk, phone].map(titles)).toEqual([['hidden changed nothing'], ['hidden changed nothing']]);
  expect([watched, hidden].map(({ id }) => desk.agents.get(id).unread)).toEqual([false, true]);

  const withdrawn = { type: 'notification-withdrawn', agentId: hidden.id };
  expect(desk.events).not.toContainEqual(withdrawn);
  phone.send(front(hidden));
  await expect.poll(() => desk.agents.get(hidden.id).unread).toBe(false);
  expect(desk.events).toContainEqual(withdrawn);
});

test('the window and the console each keep an agent awake, until their session ends', async ({ core }) => {
  const [inWindow, inConsole] = [await startLight(core, 'in-window'), await startLight(core, 'in-console')];
  const window = openClient(core.host.openSession, front(inWindow));
  const browser = await openBrowser(core, [front(inConsole)]);

  // The longest idle go first, so the others have had their turn once this one sleeps.
  await startLight(core, 'last');
  await core.call('preferences.set', { sleepMinutes: 0.002 });
  await core.wait('last', 'asleep');
  expect((await core.call('agent.list')).map(({ status }) => status)).toEqual(['idle', 'idle', 'asleep']);

  browser.close();
  await core.wait('in-console', 'asleep');
  expect((await core.get('in-window')).status).toBe('idle');
  window.close();
  await core.wait('in-window', 'asleep');
});

test('a result stays unread, and notifies, while the console that shows it is silent', async ({ core }) => {
  const agent = await startLight(core, 'a');
  const desk = openClient(core.host.openSession, SUBSCRIBE, NOTIFY);
  const browser = await openBrowser(core, [front(agent), FOCUS]);
  browser.pause();
  await core.turn('a', 'Hello');
  await expect.poll(() => titles(desk)).toEqual(['a changed nothing']);
  expect(desk.agents.get(agent.id).unread).toBe(true);
  browser.resume();
  await expect.poll(() => desk.agents.get(agent.id).unread).toBe(false);
});
