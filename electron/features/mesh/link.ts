import { setTimeout as delay } from 'node:timers/promises';
import type { JsMsg } from '@nats-io/jetstream';
import type { Msg } from '@nats-io/transport-node';
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Log } from '../../platform/log';
import type { Credentials } from './credentials';
import type { Connection } from './nats';
import { type StreamFilter, Subjects } from './subjects';

const HEARTBEAT_SECONDS = 5;
const FIRST_RETRY_MS = 100;
/** A server that has refused the credentials will hardly accept them a moment later. */
const REFUSED_RETRY_MS = 30_000;

interface LinkListener {
  /** Sets up a new connection's subscriptions. If it rejects, the connection is closed and tried again. */
  onOpened(): Promise<void>;
  /** Called after each attempt to connect, and when the connection is lost. */
  onStateChanged(): void;
}

/** Keeps this host connected to its space. Each connection is set up from scratch, so reconnecting is no special case. */
export class Link {
  readonly credentials: Credentials;
  /** This host's name in the space. */
  readonly host: string;
  readonly subjects: Subjects;
  readonly heartbeatMs = (Number(process.env.MUSTER_HEARTBEAT) || HEARTBEAT_SECONDS) * 1000;
  readonly log: Log;
  isConnected = false;
  /** Why it is not connected. */
  problem: string | undefined;
  private readonly listener: LinkListener;
  private readonly lifetime = new AbortController();
  private connection: Connection | undefined;
  private loop: Promise<void> | undefined;
  private attemptEnded = Promise.withResolvers<void>();
  private backoff = new AbortController();

  constructor(credentials: Credentials, log: Log, listener: LinkListener) {
    this.credentials = credentials;
    this.host = credentials.name;
    this.subjects = new Subjects(credentials.space);
    this.log = log;
    this.listener = listener;
  }

  /** This host has quit or left the space. */
  get isClosed(): boolean {
    return this.lifetime.signal.aborted;
  }

  /** The largest message that the server accepts, or 0 without a connection. */
  get maxBytes(): number {
    const core = this.connection?.core;
    return core?.isClosed() ? 0 : (core?.info?.max_payload ?? 0);
  }

  /** Starts connecting, or skips the wait before the next attempt. Resolves when that attempt has ended. */
  connect(): Promise<void> {
    if (this.isConnected) return Promise.resolve();
    this.loop ??= this.stayConnected();
    this.backoff.abort();
    return this.attemptEnded.promise;
  }

  /** Sends once, with no retry. Returns false if the data is too large or there is no connection. */
  publish(subject: string, data: string | Uint8Array, reply?: string): boolean {
    const core = this.connection?.core;
    if (!core || core.isClosed() || Buffer.byteLength(data) > this.maxBytes) return false;
    core.publish(subject, data, { reply });
    return true;
  }

  /** Resolves once the server has stored it. */
  async publishToStream(subject: string, data: string, id: string): Promise<void> {
    await this.requireConnection().streams.publish(subject, data, { msgID: id });
  }

  /** The subscription ends with the current connection. */
  subscribe(subject: string, onMessage: (message: Msg) => void): void {
    const { core } = this.requireConnection();
    core.subscribe(subject, {
      callback: (error, message) => (error ? void core.close() : this.guarded(() => onMessage(message))),
    });
  }

  /**
   * Reads a stream until the current connection ends, and resolves to the number of messages that are waiting. If
   * `onMessage` throws, the server delivers the message again. `joinedAt` is when this host first read the stream.
   */
  async consume(stream: StreamFilter, onMessage: (message: JsMsg, joinedAt: number) => void): Promise<number> {
    const connection = this.requireConnection();
    const consumer = await connection.consumer(this.host, stream);
    const { created, num_pending, num_ack_pending } = await consumer.info(true);
    const messages = await consumer.consume({
      abort_on_missing_resource: true,
      callback: (message) =>
        this.guarded(() => {
          onMessage(message, Date.parse(created));
          message.ack();
        }),
    });
    void messages.closed().then(() => connection.core.close());
    void connection.core.closed().then(() => messages.stop());
    return num_pending + num_ack_pending;
  }

  reconnect(problem: string): void {
    this.problem = problem;
    void this.connection?.core.close();
  }

  /** Logs the work's failure, unless that is an expected one or the link has closed. */
  inBackground(work: Promise<unknown>): void {
    work.catch((error: unknown) => this.report(error));
  }

  /** Runs the work unless the link has closed, and treats its failure as `inBackground` does. */
  guarded(work: () => void): void {
    try {
      if (!this.isClosed) work();
    } catch (error) {
      this.report(error);
    }
  }

  async close(): Promise<void> {
    this.lifetime.abort();
    const core = this.connection?.core;
    if (!core || core.isClosed()) return;
    await Promise.race([core.flush().catch(() => {}), delay(500, undefined, { ref: false })]);
    await core.close();
  }

  private requireConnection(): Connection {
    if (!this.connection) throw new MusterError('offline', 'This host is not connected to the mesh.');
    return this.connection;
  }

  private report(error: unknown): void {
    if (!this.isClosed && !(error instanceof MusterError)) this.log('Work on the mesh failed', error);
  }

  private setState(isConnected: boolean, problem?: string): void {
    Object.assign(this, { isConnected, problem });
    this.guarded(() => this.listener.onStateChanged());
    this.attemptEnded.resolve();
    this.attemptEnded = Promise.withResolvers();
  }

  private async stayConnected(): Promise<void> {
    const { Connection } = await import('./nats');
    const { signal } = this.lifetime;
    const { heartbeatMs } = this;
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted; retryMs = Math.min(retryMs * 2, heartbeatMs / 2)) {
      this.backoff = new AbortController();
      try {
        this.connection = await Connection.open(this.credentials, { pingInterval: heartbeatMs / 2, maxPingOut: 2 });
        signal.throwIfAborted();
        await this.listener.onOpened();
        this.setState(true);
        retryMs = FIRST_RETRY_MS;
        await this.connection.core.closed();
        this.setState(false, this.problem ?? `The connection to ${this.credentials.servers.join(', ')} was lost.`);
      } catch (error) {
        const { code, message } = errorData(error);
        this.setState(false, error instanceof MusterError ? message : `The server cannot be used: ${message}.`);
        if (code === 'forbidden') retryMs = REFUSED_RETRY_MS;
      }
      await this.connection?.core.close();
      this.connection = undefined;
      await delay(retryMs, undefined, { signal: AbortSignal.any([signal, this.backoff.signal]) }).catch(() => {});
    }
  }
}
