import { afterEach, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { Pipe } from '../../electron/providers/kit/pipe.ts';

afterEach(() => void vi.useRealTimers());

const PROTOCOL = {
  lineSchema: z.object({ id: z.string().optional(), text: z.string() }),
  callLine: (id, call) => ({ id, ...call }),
  replyId: ({ id }) => id,
};

const printed = (value, stream = 'stdout') => ({ type: 'line', stream, text: JSON.stringify(value), at: 7 });

function openPipe(write = async () => {}) {
  const server = { processId: 'p' };
  const [writes, log] = [[], []];
  const link = { call: (_, params) => writes.push(params) && write() };
  const context = {
    runtime: { link, record: { processes: { server } }, spawn: async () => {} },
    emit: (event) => log.push(event),
  };
  const pipe = new Pipe(context, PROTOCOL, {
    onLine: ({ text }) => log.push(text),
    onUnreadable: ({ type }) => log.push(`unreadable ${type}`),
    onAnswered: (id) => log.push(`answered ${id}`),
  });
  return { pipe, context, server, writes, log };
}

test('each call gets its own reply, which the listener sees too', async () => {
  const { pipe, writes, log } = openPipe();
  const calls = [pipe.call({ type: 'first' }), pipe.call({ type: 'second' }, 'mine')];
  expect(writes[1]).toEqual({ processId: 'p', operationId: 'mine', data: '{"id":"mine","type":"second"}\n' });
  pipe.receive(printed({ id: 'mine', text: 'two' }));
  pipe.receive(printed({ id: 'of an earlier host', text: 'old' }));
  pipe.receive(printed({ id: writes[0].operationId, text: 'one' }));
  expect((await Promise.all(calls)).map(({ text }) => text)).toEqual(['one', 'two']);
  expect(log).toEqual(['two', 'old', 'one']);
});

test('garbled and lost lines of stdout are reported, and stderr is not', () => {
  const { pipe, log } = openPipe();
  for (const record of [{ type: 'line', stream: 'stdout', text: '{"te' }, printed(5), { type: 'gap' }])
    pipe.receive(record);
  pipe.receive(printed({ text: 'a warning' }, 'stderr'));
  expect(log).toEqual(['unreadable line', 'unreadable line', 'unreadable gap']);
});

test('a request ends only when the keeper has written its answer', async () => {
  const { pipe, writes, log } = openPipe();
  await pipe.answer('r1', { allow: true });
  pipe.receive({ type: 'performed', operationId: 'a message', at: 8 });
  expect(log).toEqual([]);
  // A journal that the first release left has this id.
  expect(writes[0].operationId).toBe('answer:r1');
  pipe.receive({ type: 'performed', operationId: 'answer:r1', at: 9 });
  expect(log).toEqual(['answered r1', { type: 'request-gone', id: 'r1', at: 9 }]);
});

test('a call fails when the process ends, or has ended', async () => {
  const { pipe, server } = openPipe();
  const call = pipe.call({});
  pipe.receive({ type: 'exit', code: 1 });
  await expect(call).rejects.toMatchObject({ code: 'not-running' });
  server.exit = { code: 1 };
  await expect(pipe.call({})).rejects.toMatchObject({ code: 'not-running' });
});

test('a call fails when it cannot be written or gets no reply, and leaves no timer', async () => {
  vi.useFakeTimers();
  await expect(openPipe(() => Promise.reject(new Error('no keeper'))).pipe.call({})).rejects.toThrow('no keeper');
  expect(vi.getTimerCount()).toBe(0);
  const failed = expect(openPipe().pipe.call({})).rejects.toMatchObject({ code: 'timeout' });
  await vi.runAllTimersAsync();
  await failed;
});

test('a failed handshake fails the launch, unless the process is ending', async () => {
  const { pipe, context } = openPipe();
  const handshake = () => Promise.reject(new Error('refused'));
  await expect(pipe.start({}, handshake)).rejects.toThrow('refused');
  context.isStopping = true;
  await expect(pipe.start({}, handshake)).resolves.toBeUndefined();
});
