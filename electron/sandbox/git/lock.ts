// A lock between the host and the runners. It is an abstract socket, so the kernel frees it when its holder is killed.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

const WAIT_MS = 600_000;

/** Returns the function that frees it, or undefined if it is held. */
async function take(address: string): Promise<(() => void) | undefined> {
  const waiting: Socket[] = [];
  const server = createServer((socket) => waiting.push(socket.on('error', () => {})));
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
  return () => {
    server.close();
    for (const socket of waiting) socket.destroy();
  };
}

export async function withLock<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  const address = `\0muster-${name}`;
  const signal = AbortSignal.timeout(WAIT_MS);
  while (!signal.aborted) {
    const free = await take(address);
    if (free) return work().finally(free);
    await new Promise((resolve) => {
      connect({ path: address, signal })
        .on('error', () => {})
        .on('close', resolve)
        .resume();
    });
  }
  throw new Error("Another process is still copying a sandbox's commits.");
}
