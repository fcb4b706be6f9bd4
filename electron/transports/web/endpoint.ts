import { once } from 'node:events';
import type { IncomingMessage, Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { WebSocket, WebSocketServer } from 'ws';
import { terminalInputSchema } from '../../../shared/contract/agents/terminal';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { USER } from '../../core/api';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import { parseJson } from '../../platform/lines';
import type { Log } from '../../platform/log';
import { serial } from '../../platform/serial';
import type { Store } from '../../store/store';
import type { WebHost } from './browser';
import { WebConsole } from './console';
import { Tickets } from './tickets';

const TICKET_MS = 30_000;
const MAX_FRAME_BYTES = 20_000_000;
/** A tunnel may forward from any port. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

interface EndpointDeps {
  store: Store;
  entriesDir: string;
  log: Log;
  events: EventBus;
  lifetime: Lifetime;
  host: WebHost;
}

interface Attachment {
  agentId: string;
  /** Why the ticket's holder may not use the terminal at this moment. */
  refusal(): string | undefined;
}

/** The HTTP server for browsers and for other hosts' terminal viewers. It listens on loopback, from its first use. */
export class Endpoint {
  readonly console: WebConsole;
  private readonly host: WebHost;
  private readonly tickets = new Tickets<Attachment>(TICKET_MS);
  private readonly viewers = new Map<WebSocket, Attachment>();
  private readonly withLock = serial();
  private listening: { server: Server; sockets: WebSocketServer; port: number } | undefined;

  constructor({ store, entriesDir, log, events, lifetime, host }: EndpointDeps) {
    this.host = host;
    this.console = new WebConsole({ store, entriesDir, host, listen: (port) => this.listen(port) });
    events.onClientEvent((event) => {
      if (event.type === 'agent' || event.type === 'mesh') this.checkViewers();
    });
    lifetime.afterRecovery(() =>
      this.console.resume().catch((error: unknown) => log('Could not serve the console', error)),
    );
    lifetime.onClose(() => this.close());
  }

  async ticketFor(agentId: string, refusal: Attachment['refusal']): Promise<{ port: number; ticket: string }> {
    return { port: await this.listen(), ticket: this.tickets.issue({ agentId, refusal }).ticket };
  }

  /** Disconnects each viewer that has lost its access. */
  checkViewers(): void {
    for (const [socket, { refusal }] of this.viewers) if (refusal()) socket.close(1008, 'That is no longer allowed.');
  }

  /** Listens on the `wanted` port, or else on the current one or any. Returns the port. */
  private listen(wanted?: number): Promise<number> {
    return this.withLock(async () => {
      if (this.listening && (wanted ?? this.listening.port) === this.listening.port) return this.listening.port;
      const [{ createServer }, { WebSocketServer }] = await Promise.all([import('node:http'), import('ws')]);
      const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES });
      const server = createServer((request, response) => {
        if (this.isSameSite(request)) void this.console.serveFile(request, response);
        else response.writeHead(403).end();
      });
      server.on('upgrade', (request, socket, head) => this.upgrade(sockets, request, socket, head));
      await once(server.listen(wanted ?? 0, '127.0.0.1'), 'listening').catch((error: NodeJS.ErrnoException) => {
        throw new MusterError('in-use', `Port ${wanted} cannot be used (${error.code}); choose another with --port.`);
      });
      // Connections that are open stay open.
      this.listening?.server.close();
      this.listening = { server, sockets, port: (server.address() as AddressInfo).port };
      return this.listening.port;
    });
  }

  private close(): Promise<void> {
    return this.withLock(async () => {
      for (const socket of this.viewers.keys()) socket.terminate();
      this.console.disconnect();
      this.listening?.server.close();
      this.listening?.server.closeAllConnections();
    });
  }

  /** A page of another site can reach loopback too, under its own name or from its own origin. */
  private isSameSite({ headers: { host = '', origin } }: IncomingMessage): boolean {
    const tunnel = this.console.origin;
    if (!LOOPBACK.test(host) && host !== URL.parse(tunnel ?? '')?.host) return false;
    return origin === undefined || origin === tunnel || (LOOPBACK.test(host) && origin === `http://${host}`);
  }

  /** The secret comes as the subprotocol, which a browser can set and which is not logged like a URL. */
  private upgrade(sockets: WebSocketServer, request: IncomingMessage, socket: Duplex, head: Buffer): void {
    socket.on('error', () => socket.destroy());
    const secret = request.headers['sec-websocket-protocol'] ?? '';
    const serve = this.isSameSite(request) && this.accept(request.url, secret);
    if (!serve) return void socket.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n');
    sockets.handleUpgrade(request, socket, head, (opened) => serve(opened.on('error', () => opened.terminate())));
  }

  private accept(url: string | undefined, secret: string): ((socket: WebSocket) => void) | undefined {
    if (url === '/console') return this.console.accept(secret);
    const attachment = /^\/attach(\?partial)?$/.test(url ?? '') ? this.tickets.redeem(secret) : undefined;
    if (!attachment || attachment.refusal()) return undefined;
    return (socket) => this.attach(socket, attachment, url !== '/attach');
  }

  private attach(socket: WebSocket, attachment: Attachment, isPartial: boolean): void {
    try {
      const send = (output: object): void => socket.send(JSON.stringify(output));
      const view = this.host.openTerminal(attachment.agentId, USER, send, isPartial);
      this.viewers.set(socket, attachment);
      socket.on('message', (frame) => {
        const input = terminalInputSchema.safeParse(parseJson(String(frame))).data;
        if (input && socket.readyState === socket.OPEN) view.send(input);
      });
      socket.once('close', () => {
        this.viewers.delete(socket);
        view.close();
      });
    } catch (error) {
      socket.close(1011, errorData(error).code === 'not-found' ? 'The agent was removed.' : 'It has no terminal now.');
    }
  }
}
