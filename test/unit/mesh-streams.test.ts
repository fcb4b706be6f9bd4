import { expect, onTestFinished, test, vi } from 'vitest';
import { Link } from '../../electron/features/mesh/link.ts';
import { Streams } from '../../electron/features/mesh/streams/streams.ts';

// nats-server miscounts only in a race, so the count is scripted here.
test('a host catches up though the server counts a waiting message that does not exist', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const link = new Link({ name: 'a', space: 'space' }, vi.fn(), {});
  const consume = vi.spyOn(link, 'consume').mockResolvedValue(1);
  const streams = new Streams({ link });
  const onCaughtUp = vi.fn();
  const state = () => [streams.isCaughtUp, onCaughtUp.mock.calls.length];
  await streams.read({}, onCaughtUp);
  vi.runAllTimers();
  expect(state()).toEqual([true, 1]);

  const [, onMessage] = consume.mock.lastCall;
  for (const pending of [3, 2, 1]) {
    onMessage({ subject: 'unknown', info: { pending } }, 0);
    vi.advanceTimersByTime(600);
    expect(state()).toEqual([false, 1]);
  }
  vi.runAllTimers();
  expect(state()).toEqual([true, 2]);
});
