// Servers and connections on the loopback of whichever network this process is in.

import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { newestPid, readProc } from '../../platform/processes';
import { realPathOf } from '../../platform/real-paths';

const ADDRESSES = ['127.0.0.1', '::1'];
const POLL_MS = 250;

export interface Listener {
  port: number;
  close(): void;
}

/** Listens on both loopback addresses, as `localhost` may mean either. Undefined if the port is taken on one. */
export async function listenOnLoopback(
  wanted: number,
  accept: (socket: Socket) => void,
): Promise<Listener | undefined> {
  const servers: Server[] = [];
  const close = (): void => {
    for (const server of servers) server.close();
  };
  let port = wanted;
  for (const address of ADDRESSES) {
    const server = createServer({ allowHalfOpen: true, pauseOnConnect: true, noDelay: true }, accept);
    const error: NodeJS.ErrnoException | undefined = await once(server.listen(port, address), 'listening').then(
      () => undefined,
      (failure) => failure,
    );
    if (error?.code === 'EADDRINUSE' || (error && servers.length === 0)) return void close();
    if (error) continue;
    servers.push(server);
    port = (server.address() as AddressInfo).port;
  }
  return { port, close };
}

/** `to` is a loopback port, or the path of a socket. */
export async function connectTo(to: number | string): Promise<Socket | undefined> {
  const places = typeof to === 'number' ? ADDRESSES.map((host) => ({ host, port: to })) : [{ path: realPathOf(to) }];
  for (const place of places) {
    // Paused before it connects, it reads nothing, and so can be handed to another process.
    const socket = connect({ ...place, allowHalfOpen: true, noDelay: true }).pause();
    if (await once(socket, 'connect').catch(() => undefined)) return socket;
  }
  return undefined;
}

export function join(one: Socket, other: Socket | undefined): void {
  one.on('error', () => other?.destroy());
  if (!other) return void one.destroy();
  other.on('error', () => one.destroy());
  for (const socket of [one, other]) socket.allowHalfOpen = true;
  one.pipe(other).pipe(one);
}

export interface ListeningSocket {
  port: number;
  /** What a descriptor of it links to in /proc. */
  name: string;
}

function listeningSockets(): ListeningSocket[] {
  const tables = readProc('net/tcp') + readProc('net/tcp6');
  return [...tables.matchAll(/^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A (?: *\S+ ){5} *(\d+)/gm)]
    .map(([, hex = '', inode]) => ({ port: Number.parseInt(hex, 16), name: `socket:[${inode}]` }))
    .sort((one, other) => one.port - other.port);
}

export const listeningPorts = (sockets = listeningSockets()): number[] => [...new Set(sockets.map(({ port }) => port))];

/**
 * The kernel announces no new listener. Reading its table takes milliseconds, so that waits for a new socket or process.
 * `onChange` must use the sockets that it is given: the end of one that only a second reading saw would go unnoticed.
 */
export function watchListeningPorts(onChange: (sockets: ListeningSocket[]) => void): NodeJS.Timeout {
  let seen = { counters: '', listeners: '' };
  return setInterval(() => {
    const sockets = (readProc('net/sockstat') + readProc('net/sockstat6')).match(/TCP6?: inuse \d+/g);
    const counters = `${sockets} ${newestPid()}`;
    if (counters === seen.counters) return;
    const listening = listeningSockets();
    // Another program may have taken over the same port.
    const listeners = listening.map(({ name }) => name).join();
    if (listeners !== seen.listeners) onChange(listening);
    seen = { counters, listeners };
  }, POLL_MS);
}
