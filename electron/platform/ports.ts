// Ports on loopback. `npm run dev` loads this file in plain Node, so it imports no other.
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { addAbortListener, once } from 'node:events';
import { createServer } from 'node:net';

/** Below the ports that the system hands out to any program that asks for one. */
const FIRST_PORT = 31_000;
const PORTS = 1700;

const listens = (socket: NodeJS.EventEmitter): Promise<boolean> =>
  once(socket, 'listening').then(
    () => true,
    () => false,
  );

export async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, '127.0.0.1');
  const isListening = await listens(server);
  if (isListening) await once(server.close(), 'close');
  return isListening;
}

/**
 * A TCP port on loopback for a program that has yet to start. The UDP port of the same number is held as a lock, so
 * no other call, in any process, returns it before `until` or the end of this process.
 */
export async function reservePort(until?: AbortSignal): Promise<number> {
  const start = randomInt(PORTS);
  for (let step = 0; step < PORTS; step++) {
    const port = FIRST_PORT + ((start + step) % PORTS);
    const lock = createSocket('udp4').bind(port, '127.0.0.1').unref();
    if ((await listens(lock)) && (await isFree(port))) {
      if (until) addAbortListener(until, () => lock.close());
      return port;
    }
    lock.close();
  }
  throw new Error(`No port between ${FIRST_PORT} and ${FIRST_PORT + PORTS} is free.`);
}
