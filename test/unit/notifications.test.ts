import { beforeEach, expect, test, vi } from 'vitest';
import { registerNotifications } from '../../electron/features/notifications/register.ts';
import { openAgents } from './agent-layer.ts';

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

function open() {
  const published = [];
  const events = { publish: ({ notice }) => published.push(`${notice.agentName} ${notice.kind}`) };
  const world = openAgents({
    define: (agents) =>
      registerNotifications({ agents, events, commands: { handle() {} }, lifetime: { onClose() {} } }),
  });
  const notices = () => {
    vi.advanceTimersByTime(200);
    return published.splice(0);
  };
  return { ...world, notices };
}

const finishTurn = (agent, key = 'turn') =>
  agent.report({ type: 'turn-started' }, { type: 'turn-ended', key, outcome: 'completed' });

test("a turn's notice is dropped if the user's next turn starts at once, but not for a teammate's", () => {
  const { roster, addIdle, notices } = open();
  const [busy, helping] = [addIdle('busy'), addIdle('helping')];
  for (const agent of [busy, helping]) {
    finishTurn(agent);
    agent.report({ type: 'turn-started' });
  }
  roster.addHooks({ isTurnForUser: (agent) => agent !== helping });
  expect(notices()).toEqual(['helping done']);
});

test('a dialog notifies only if it is still open', () => {
  const { addIdle, notices } = open();
  const [waiting, closed] = [addIdle('waiting'), addIdle('closed')];
  for (const agent of [waiting, closed]) agent.report({ type: 'dialog', text: 'Trust?', shouldNotify: true });
  closed.report({ type: 'dialog', text: undefined });
  expect(notices()).toEqual(['waiting request']);
});

test('an agent that is muted, vetoed or removed has no notice', async () => {
  const { roster, addIdle, notifications, notices } = open();
  const [muted, vetoed, removed, plain] = ['muted', 'vetoed', 'removed', 'plain'].map((name) => addIdle(name));
  notifications.setMuted(muted, true);
  notifications.addVeto((agent) => agent === vetoed);
  for (const agent of [muted, vetoed, removed, plain]) finishTurn(agent);
  await roster.remove(removed);
  expect([notices(), muted.describe().isMuted]).toEqual([['plain done'], true]);

  notifications.setMuted(muted, false);
  finishTurn(muted, 'second');
  expect([notices(), muted.describe().isMuted]).toEqual([['muted done'], false]);
});
