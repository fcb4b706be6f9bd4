import { createServer, type Socket } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { serial } from '../../platform/serial';
import type { ListeningPort, NetworkPolicy, SandboxEvent, SharedPort } from '../policy';
import {
  connectTo,
  join,
  type Listener,
  type ListeningSocket,
  listeningPorts,
  listenOnLoopback,
  watchListeningPorts,
} from './loopback';
import type { FromInit, ToInit } from './messages';

const MAX_SERVERS = 100;

/** Joins the allowed ports to the loopback that a sandbox has on Linux, and its servers to the user's. */
export class Ports {
  private readonly send: (message: ToInit) => void;
  private readonly report: (event: SandboxEvent) => void;
  private readonly onShared: (shared: SharedPort[]) => void;
  private readonly servers = new Map<number, Listener>();
  private readonly waiting = new Map<number, Socket>();
  private readonly inOrder = serial();
  private allowed: NetworkPolicy['ports'] = [];
  private shared: SharedPort[] = [];
  private watch: NodeJS.Timeout | undefined;
  private lastId = 0;

  constructor(
    send: (message: ToInit) => void,
    report: (event: SandboxEvent) => void,
    onShared: (shared: SharedPort[]) => void,
  ) {
    this.send = send;
    this.report = report;
    this.onShared = onShared;
  }

  /** The ports outside that are to be opened inside. */
  get open(): number[] {
    return this.allowed === 'all' ? this.portsOfOthers() : this.allowed;
  }

  allow(ports: NetworkPolicy['ports']): void {
    const sendOpen = (open: number[]): void => this.send({ type: 'ports', ports: open });
    this.allowed = ports;
    clearInterval(this.watch);
    if (ports === 'all') this.watch = watchListeningPorts((sockets) => sendOpen(this.portsOfOthers(sockets)));
    sendOpen(this.open);
  }

  /** Codex's socket is a link into the sandbox's own /tmp, which leads nowhere from outside. */
  shareSocket(path: string, inside: string): void {
    createServer({ allowHalfOpen: true, pauseOnConnect: true }, (client) => this.passInside(client, inside)).listen(
      path,
    );
  }

  async receive(message: FromInit, socket: Socket | undefined): Promise<void> {
    if (message.type === 'servers') await this.inOrder(() => this.share(message.listeners.slice(0, MAX_SERVERS)));
    if (message.type === 'accepted' && socket) {
      const isAllowed = this.allowed === 'all' || this.allowed.includes(message.port);
      socket.on('error', () => {});
      join(socket, isAllowed ? await connectTo(message.port) : undefined);
    }
    if (message.type === 'connected') {
      const client = this.waiting.get(message.id);
      this.waiting.delete(message.id);
      if (client) join(client, socket);
    }
  }

  private portsOfOthers(sockets?: ListeningSocket[]): number[] {
    const shared = [...this.servers.values()].map(({ port }) => port);
    return listeningPorts(sockets).filter((port) => !shared.includes(port));
  }

  private passInside(client: Socket, to: number | string): void {
    client.on('error', () => {});
    this.waiting.set(++this.lastId, client);
    this.send({ type: 'connect', id: this.lastId, to });
  }

  private async share(listeners: ListeningPort[]): Promise<void> {
    for (const [port, outside] of this.servers)
      if (!listeners.some((each) => each.port === port) && this.servers.delete(port)) outside.close();
    const shared: SharedPort[] = [];
    for (const { port, program } of listeners) {
      const accept = (client: Socket): void => this.passInside(client, port);
      const outside =
        this.servers.get(port) ?? (await listenOnLoopback(port, accept)) ?? (await listenOnLoopback(0, accept));
      if (!outside) continue;
      this.servers.set(port, outside);
      shared.push({ port, to: outside.port, program });
      if (program && outside.port !== port) this.report({ type: 'port-moved', port, to: outside.port });
    }
    if (!isDeepStrictEqual(shared, this.shared)) this.onShared(shared);
    this.shared = shared;
  }
}
