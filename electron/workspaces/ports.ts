import { once } from 'node:events';
import { createServer } from 'node:net';
import { MusterError } from '../../shared/errors';

export const PORTS_PER_WORKTREE = 10;
/** Above those that tools choose by default, and below those that the system hands out. */
const FIRST_PORT = 21_000;
const LAST_PORT = 31_000;

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, '127.0.0.1');
  const isListening = await once(server, 'listening').then(
    () => true,
    () => false,
  );
  if (isListening) await once(server.close(), 'close');
  return isListening;
}

/** The first port of a range that nothing listens on and that is not `taken`. */
export async function freePorts(taken: number[]): Promise<number> {
  for (let first = FIRST_PORT; first < LAST_PORT; first += PORTS_PER_WORKTREE) {
    if (taken.includes(first)) continue;
    const free = await Promise.all(Array.from({ length: PORTS_PER_WORKTREE }, (_, offset) => isFree(first + offset)));
    if (free.every(Boolean)) return first;
  }
  throw new MusterError('in-use', `No range of ports between ${FIRST_PORT} and ${LAST_PORT} is free.`);
}
