import { setTimeout as delay } from 'node:timers/promises';
import type { JsMsg } from '@nats-io/jetstream';
import type { Msg } from '@nats-io/transport-node';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Credentials } from './credentials';
import type { Connection } from './nats';
import type { Reading } from './subjects';

const FIRST_RETRY_MS = 100;
/** Credentials that were refused are seldom taken a moment later. */
const REFUSED_RETRY_MS = 30_000;

export interface Listener {
  heartbeatMs: number;
  /** The connection is given up if this fails. */
  opened(): Promise<void>;
  changed(): void;
  failed(error: unknown): void;
}

/** Keeps a connection to the server. Each is set up from nothing, so a first one and a later one are the same code. */
export class Link {
  isConnected = false;
  problem: string | undefined;
  private readonly credentials: Credentials;
  private readonly listener: Listener;
  private readonly lifetime = new AbortController();
  private connection: Connection | undefined;
  private keeping: Promise<void> | undefined;
  private tried = Promise.withResolvers<void>();
  private resting = new AbortController();

  constructor(credentials: Credentials, listener: Listener) {
    this.credentials = credentials;
    this.listener = listener;
  }

  /** Starts, or cuts the wait between two tries short. Resolves at the end of the next try. */
  tryNow(): Promise<void> {
    if (this.isConnected) return Promise.resolve();
    this.keeping ??= this.keep();
    this.resting.abort();
    return this.tried.promise;
  }

  get maxBytes(): number {
    const core = this.connection?.core;
    return core?.isClosed() ? 0 : (core?.info?.max_payload ?? 0);
  }

  /** False if it is too large, or there is no connection. It is not sent again. */
  publish(subject: string, data: string | Uint8Array, reply?: string): boolean {
    const core = this.connection?.core;
    if (!core || core.isClosed() || Buffer.byteLength(data) > this.maxBytes) return false;
    core.publish(subject, data, { reply });
    return true;
  }

  /** Resolves once a stream has it. */
  async store(subject: string, data: string, id: string): Promise<void> {
    await this.open.streams.publish(subject, data, { msgID: id });
  }

  /** For as long as this connection lasts. */
  listen(subject: string, hear: (message: Msg) => void): void {
    const { core } = this.open;
    core.subscribe(subject, {
      callback: (error, message) => (error ? void core.close() : this.guarded(() => hear(message))),
    });
  }

  /** A message comes again unless `take` returns. `since` is when this host began to read. Resolves to how many wait. */
  async read(reading: Reading, take: (message: JsMsg, since: number) => void): Promise<number> {
    const { open } = this;
    const consumer = await open.consumer(this.credentials.name, reading);
    const { created, num_pending, num_ack_pending } = await consumer.info(true);
    const messages = await consumer.consume({
      abort_on_missing_resource: true,
      callback: (message) =>
        this.guarded(() => {
          take(message, Date.parse(created));
          message.ack();
        }),
    });
    void messages.closed().then(() => open.core.close());
    void open.core.closed().then(() => messages.stop());
    return num_pending + num_ack_pending;
  }

  /** The connection is made anew. */
  restart(problem: string): void {
    this.problem = problem;
    void this.connection?.core.close();
  }

  async close(): Promise<void> {
    this.lifetime.abort();
    const core = this.connection?.core;
    if (!core || core.isClosed()) return;
    await Promise.race([core.flush().catch(() => {}), delay(500, undefined, { ref: false })]);
    await core.close();
  }

  private get open(): Connection {
    if (!this.connection) throw new MusterError('offline', 'This host is not connected to the mesh.');
    return this.connection;
  }

  private guarded(work: () => void): void {
    try {
      if (!this.lifetime.signal.aborted) work();
    } catch (error) {
      this.listener.failed(error);
    }
  }

  private async keep(): Promise<void> {
    const { Connection } = await import('./nats');
    const { signal } = this.lifetime;
    const { heartbeatMs } = this.listener;
    const tell = (isConnected: boolean, problem?: string): void => {
      Object.assign(this, { isConnected, problem });
      this.guarded(() => this.listener.changed());
      this.tried.resolve();
      this.tried = Promise.withResolvers();
    };
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted; retryMs = Math.min(retryMs * 2, heartbeatMs / 2)) {
      this.resting = new AbortController();
      try {
        this.connection = await Connection.open(this.credentials, { pingInterval: heartbeatMs / 2, maxPingOut: 2 });
        signal.throwIfAborted();
        await this.listener.opened();
        tell(true);
        retryMs = FIRST_RETRY_MS;
        await this.connection.core.closed();
        tell(false, this.problem ?? `The connection to ${this.credentials.servers.join(', ')} was lost.`);
      } catch (error) {
        const { code, message } = errorData(error);
        tell(false, error instanceof MusterError ? message : `The server cannot be used: ${message}.`);
        if (code === 'forbidden') retryMs = REFUSED_RETRY_MS;
      }
      await this.connection?.core.close();
      this.connection = undefined;
      await delay(retryMs, undefined, { signal: AbortSignal.any([signal, this.resting.signal]) }).catch(() => {});
    }
  }
}
