import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Lifetime } from '../../electron/core/lifetime.ts';
import { registerAttention } from '../../electron/features/notifications/attention.ts';
import { DEFAULT_PREFERENCES } from '../../shared/contract/settings/preferences.ts';
import { openSessions } from './session-layer.ts';

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

const NOTIFY = { type: 'show-notifications' };
const FOCUS = { type: 'focus', hasFocus: true };
const front = (...agentIds) => ({ type: 'front', agentIds });
const titles = (client) => client.ofType('notification').map(({ notification }) => notification.title);

async function start({ bus, sessions, snapshot, roster }, preferences = {}) {
  const lifetime = new Lifetime(vi.fn());
  const run = async (_, { agent }) => {
    await lifetime.recovered;
    roster.get(agent).report({ type: 'read' });
  };
  const current = { ...DEFAULT_PREFERENCES, ...preferences };
  const parts = { agents: roster, sessions, events: bus, snapshot, lifetime };
  registerAttention({ ...parts, commands: { run }, preferences: { current } });
  onTestFinished(() => lifetime.close());
  await lifetime.start(async () => {});
  return lifetime;
}

async function open(preferences) {
  const world = openSessions();
  const agent = world.addIdle('a');
  await start(world, preferences);
  const finishTurn = () => {
    vi.advanceTimersByTime(1);
    agent.report({ type: 'turn-started' });
    agent.report({ type: 'turn-ended', key: 'turn', outcome: 'completed' });
  };
  const notice = (kind) =>
    world.bus.publish({ type: 'notice', notice: { agentId: 'a', agentName: 'a', kind, text: '' } });
  const isUnread = async () => {
    await vi.advanceTimersByTimeAsync(0);
    return agent.record.state.unread;
  };
  return { ...world, agent, finishTurn, notice, isUnread };
}

test('a result is read only once its agent is in front in a session that has the focus', async () => {
  const { connect, finishTurn, isUnread } = await open();
  const behind = connect(front('a'));
  connect(front('b'), FOCUS);
  finishTurn();
  expect(await isUnread()).toBe(true);
  behind.send(FOCUS);
  expect(await isUnread()).toBe(false);
  finishTurn();
  expect(await isUnread()).toBe(false);
});

test('what the user marked unread stays so, also through a reload, until they leave and come back', async () => {
  const { connect, agent, isUnread } = await open();
  const [window] = [connect(front('a'), FOCUS), connect(front('a'), FOCUS)];
  agent.report({ type: 'unread' });
  window.reset();
  window.send(front('a'));
  expect(await isUnread()).toBe(true);
  window.send(front());
  window.send(front('a'));
  expect(await isUnread()).toBe(false);
});

test('what the user marked unread stays so through a new connection, and through a halt', async () => {
  const world = openSessions();
  const agent = world.addIdle('a');
  const lifetime = await start(world);
  const lost = world.connect(front('a'), FOCUS);
  agent.report({ type: 'unread' });
  lost.close();
  const client = world.connect(front('a'), FOCUS);
  await lifetime.close();
  await start(world);
  await vi.advanceTimersByTimeAsync(0);
  expect(agent.record.state.unread).toBe(true);
  client.send(front());
  client.send(front('a'));
  await vi.advanceTimersByTimeAsync(0);
  expect(agent.record.state.unread).toBe(false);
});

test('a client that can vanish counts as looking only once it has answered', async () => {
  const { connect, sessions, finishTurn, notice, isUnread } = await open();
  const desk = connect(NOTIFY);
  const pings = [];
  const answer = () => pings.splice(0).map((resolve) => resolve());
  const phone = sessions.open('browser', vi.fn(), () => new Promise((resolve) => pings.push(resolve)));
  for (const request of [front('a'), FOCUS]) phone.send(request);

  finishTurn();
  notice('done');
  await vi.advanceTimersByTimeAsync(2000);
  expect(await isUnread()).toBe(true);
  answer();
  await vi.advanceTimersByTimeAsync(10_000);
  expect([await isUnread(), titles(desk)]).toEqual([false, []]);

  finishTurn();
  notice('done');
  await vi.advanceTimersByTimeAsync(3000);
  expect([await isUnread(), titles(desk)]).toEqual([true, ['a is done']]);

  // It is back, and is asked once more.
  for (const _ of [1, 2]) {
    answer();
    await vi.advanceTimersByTimeAsync(0);
  }
  expect(await isUnread()).toBe(false);
  expect(desk.events.at(-1)).toEqual({ type: 'notification-withdrawn', agentId: 'a' });
});

test('the next result is read, though the user marked the last one unread', async () => {
  const { connect, agent, finishTurn, isUnread } = await open();
  connect(front('a'), FOCUS);
  agent.report({ type: 'unread' });
  finishTurn();
  expect(await isUnread()).toBe(false);
});

test('a notification follows the preferences, and is withdrawn once its request is answered', async () => {
  const { connect, agent, finishTurn, notice } = await open({ notifyDone: false, sound: true });
  const client = connect(NOTIFY);
  finishTurn();
  notice('done');
  notice('request');
  agent.report({ type: 'dialog', text: 'Trust?' });
  notice('request');
  expect(client.events).toMatchObject([{ notification: { title: 'a needs you', agentIds: ['a'] }, hasSound: true }]);
  agent.report({ type: 'dialog', text: undefined });
  expect(client.events.slice(1)).toEqual([{ type: 'notification-withdrawn', agentId: 'a' }]);
});

test('a notice waits for agents whose turns are ending, and not for those that work on', async () => {
  const { connect, addIdle, bus, notice } = await open();
  const client = connect(NOTIFY);
  const others = ['b', 'c'].map((name) => addIdle(name));
  for (const other of others) other.report({ type: 'turn-started' });
  notice('done');
  vi.advanceTimersByTime(1);
  expect(titles(client)).toEqual(['a is done']);

  for (const other of others) vi.spyOn(other, 'isTurnEnding', 'get').mockReturnValue(true);
  notice('done');
  vi.advanceTimersByTime(500);
  for (const name of ['b', 'c'])
    bus.publish({ type: 'notice', notice: { agentId: name, agentName: name, kind: 'done', text: '' } });
  vi.runAllTimers();
  expect(titles(client)).toEqual(['a is done', '3 agents are done']);
});

test('a missed scheduled run waits for a client, and is shown once, even across a halt', async () => {
  const world = openSessions({ lapses: ['nightly was missed'] });
  const lifetime = await start(world);
  const client = world.connect(NOTIFY);
  client.send(FOCUS);
  await lifetime.close();
  await start(world);
  expect(titles(client)).toEqual(['A scheduled run failed or was missed']);
});
