import { expect, onTestFinished, test, vi } from 'vitest';
import { Sleeper } from '../../electron/agents/sleeper.ts';

const MINUTE_MS = 60_000;

const idleSince = (id, since) => ({
  status: 'idle',
  record: { id, kind: 'agent', view: 'chat', state: { since } },
  provider: { info: { can: { resume: true } } },
  lifecycle: { driver: {} },
  outbox: {},
  viewers: {},
  composer: { draft: { text: '', attachments: [] } },
  async sleep() {
    this.status = 'asleep';
  },
});

test('after a start no agent sleeps before the clients have said what they show', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const agents = ['shown', 'hidden'].map((id) => idleSince(id, Date.now() - 60 * MINUTE_MS));
  const sleeper = new Sleeper({
    agents: () => agents,
    limits: () => ({ sleepMinutes: 30, maxLive: 12 }),
    log: vi.fn(),
  });
  sleeper.setShown([]);
  await vi.advanceTimersByTimeAsync(MINUTE_MS);
  sleeper.setShown(['shown']);
  await vi.advanceTimersByTimeAsync(30 * MINUTE_MS);
  expect(agents.map(({ status }) => status)).toEqual(['idle', 'asleep']);
});
