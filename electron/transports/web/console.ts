import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import { readPageFile } from '../../platform/page-files';
import { hashSecret, newSecret } from '../../platform/secrets';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';
import { serveBrowser, type WebHost } from './browser';
import { Tickets } from './tickets';

const LINK_MS = 600_000;
const SIGNED_IN_MS = 7 * 86_400_000;
const MAX_BROWSERS = 32;
const SETTING_KEY = 'setting';

/** A stored format. The console is on while one is stored. */
const settingSchema = z.object({
  port: z.number(),
  origin: z.string().optional(),
  /** By the digest of each browser's key, when it expires. */
  keys: z.record(z.string(), z.number()),
});
type Setting = z.infer<typeof settingSchema>;

interface WebConsoleDeps {
  store: Store;
  entriesDir: string;
  host: WebHost;
  /** Starts the HTTP server, and returns its port. */
  listen(port: number | undefined): Promise<number>;
}

/** Whether the web console is on, and who is signed in to it. */
export class WebConsole {
  private readonly deps: WebConsoleDeps;
  private readonly stored: Values<Setting>;
  private readonly tickets = new Tickets<true>(LINK_MS);
  private readonly browsers = new Set<WebSocket>();
  private setting: Setting | undefined;

  constructor(deps: WebConsoleDeps) {
    this.deps = deps;
    this.stored = deps.store.table({ table: 'web_console', schema: settingSchema, subject: "the web console's" });
    this.setting = this.stored.get(SETTING_KEY);
  }

  get origin(): string | undefined {
    return this.setting?.origin;
  }

  get address(): string | undefined {
    return this.setting && (this.origin ?? `http://127.0.0.1:${this.setting.port}`);
  }

  /** Listens on the same port as before, because tunnels and browsers' keys depend on it. */
  async resume(): Promise<void> {
    if (this.setting) await this.deps.listen(this.setting.port);
  }

  async link({ port: wanted, origin }: CommandParams<'console.link'>): Promise<CommandResults['console.link']> {
    const port = await this.deps.listen(wanted ?? this.setting?.port);
    this.save({ keys: {}, ...this.setting, port, ...(origin && { origin: new URL(origin).origin }) });
    const { ticket, expiresAt } = this.tickets.issue(true);
    // Browsers never send the fragment to a server, so a link preview cannot use up the ticket.
    return { url: `${this.address}/#${ticket}`, expiresAt };
  }

  turnOff(): void {
    this.setting = undefined;
    this.stored.delete(SETTING_KEY);
    this.tickets.clear();
    this.disconnect();
  }

  disconnect(): void {
    for (const socket of this.browsers) socket.terminate();
  }

  /** The files hold no secret. `/signed-in` lets a page tell a refused key from a lost connection. */
  async serveFile({ url = '/', headers }: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname } = URL.parse(url, 'http://host') ?? {};
    if (this.setting && pathname === '/signed-in')
      return void response.writeHead(this.isSignedIn(headers.authorization ?? '') ? 204 : 401).end();
    const folder = join(this.deps.entriesDir, '..', 'console');
    const allowed = ["connect-src 'self'", "worker-src 'self'"];
    const file = this.setting && (await readPageFile(folder, pathname === '/' ? '/index.html' : pathname, allowed));
    if (file) response.writeHead(200, { ...file.headers, 'referrer-policy': 'no-referrer' }).end(file.body);
    else response.writeHead(404).end();
  }

  /** Returns the function that serves the connection, if the secret is a ticket or a browser's key. */
  accept(secret: string): ((socket: WebSocket) => void) | undefined {
    const { setting } = this;
    const key = setting && this.tickets.redeem(secret) ? newSecret() : undefined;
    if (!setting || !(key || this.isSignedIn(secret))) return undefined;
    const kept = Object.entries(setting.keys).slice(1 - MAX_BROWSERS);
    if (key)
      this.save({ ...setting, keys: Object.fromEntries([...kept, [hashSecret(key), Date.now() + SIGNED_IN_MS]]) });
    return (socket) => {
      serveBrowser(socket, this.deps.host, key);
      this.browsers.add(socket);
      socket.once('close', () => this.browsers.delete(socket));
    };
  }

  private isSignedIn(key: string): boolean {
    return (this.setting?.keys[hashSecret(key)] ?? 0) > Date.now();
  }

  private save(setting: Setting): void {
    this.stored.set(SETTING_KEY, setting);
    this.setting = setting;
  }
}
