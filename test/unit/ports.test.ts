import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { isFree, reservePort } from '../../electron/platform/ports.ts';

it('reserved ports differ before anything listens on them, and lie below those that the system hands out', async () => {
  const done = new AbortController();
  onTestFinished(() => done.abort());
  const ports = await Promise.all(Array.from({ length: 200 }, () => reservePort(done.signal)));
  expect(new Set(ports).size).toBe(200);
  expect(Math.max(...ports)).toBeLessThan(32_768);

  const server = createServer().listen(ports[0], '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  expect([await isFree(ports[0]), await isFree(ports[1])]).toEqual([false, true]);
});
