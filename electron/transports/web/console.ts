import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import type { WebSocket } from 'ws';
import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import type { HostEvent } from '../../../shared/contract/events';
import { readPageFile } from '../../platform/page-files';
import { hashSecret, newSecret } from '../../platform/secrets';
import { serveBrowser } from './browser';
import type { Endpoint } from './endpoint';
import { Tickets } from './tickets';

const LINK_MS = 600_000;
const SIGNED_IN_MS = 7 * 86_400_000;
const MAX_BROWSERS = 32;

/** A stored format. The console is on while there is one. */
interface Setting {
  port: number;
  origin?: string;
  /** By the digest of each browser's key, when it expires. */
  keys: Record<string, number>;
}

/** Whether the web console is on, and who is signed in to it. */
export class WebConsole {
  private readonly endpoint: Endpoint;
  private readonly tickets = new Tickets<true>(LINK_MS);
  private readonly browsers = new Map<WebSocket, (event: HostEvent) => void>();
  private setting: Setting | undefined;

  constructor(endpoint: Endpoint) {
    this.endpoint = endpoint;
    this.setting = endpoint.around.store.values('web_console').setting as Setting | undefined;
  }

  get origin(): string | undefined {
    return this.setting?.origin;
  }

  get address(): string | undefined {
    return this.setting && (this.origin ?? `http://127.0.0.1:${this.setting.port}`);
  }

  /** On the same port as before, which a tunnel and a browser's key depend on. */
  async resume(): Promise<void> {
    if (this.setting) await this.endpoint.listen(this.setting.port);
  }

  async link({ port: wanted, origin }: CommandParams<'console.link'>): Promise<CommandResults['console.link']> {
    const port = await this.endpoint.listen(wanted ?? this.setting?.port);
    this.save({ keys: {}, ...this.setting, port, ...(origin && { origin: new URL(origin).origin }) });
    const { ticket, expiresAt } = this.tickets.issue(true);
    // A fragment is sent to no server, so a preview of the link cannot use it up.
    return { url: `${this.address}/#${ticket}`, expiresAt };
  }

  turnOff(): null {
    this.setting = undefined;
    this.endpoint.around.store.removeValue('web_console', 'setting');
    this.tickets.clear();
    this.disconnect();
    return null;
  }

  disconnect(): void {
    for (const socket of this.browsers.keys()) socket.terminate();
  }

  tell(event: HostEvent): void {
    for (const tell of this.browsers.values()) tell(event);
  }

  /** The files hold no secret. `/signed-in` lets a page tell a refused key from a lost connection. */
  async serveFile({ url = '/', headers }: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname } = URL.parse(url, 'http://host') ?? {};
    if (this.setting && pathname === '/signed-in')
      return void response.writeHead(this.knows(headers.authorization ?? '') ? 204 : 401).end();
    const folder = join(this.endpoint.around.entriesDir, '..', 'console');
    const allowed = ["connect-src 'self'", "worker-src 'self'"];
    const file = this.setting && (await readPageFile(folder, pathname === '/' ? '/index.html' : pathname, allowed));
    if (file) response.writeHead(200, { ...file.headers, 'referrer-policy': 'no-referrer' }).end(file.body);
    else response.writeHead(404).end();
  }

  serverOf(secret: string): ((socket: WebSocket) => void) | undefined {
    const { setting } = this;
    const key = setting && this.tickets.redeem(secret) ? newSecret() : undefined;
    if (!setting || !(key || this.knows(secret))) return undefined;
    const kept = Object.entries(setting.keys).slice(1 - MAX_BROWSERS);
    if (key)
      this.save({ ...setting, keys: Object.fromEntries([...kept, [hashSecret(key), Date.now() + SIGNED_IN_MS]]) });
    return (socket) => {
      this.browsers.set(socket, serveBrowser(socket, this.endpoint.around.host(), key));
      socket.once('close', () => this.browsers.delete(socket));
    };
  }

  private knows(key: string): boolean {
    return (this.setting?.keys[hashSecret(key)] ?? 0) > Date.now();
  }

  private save(setting: Setting): void {
    this.endpoint.around.store.saveValue('web_console', 'setting', setting);
    this.setting = setting;
  }
}
