import { once } from 'node:events';
import { connect } from 'node:net';
import type { WebSocket } from 'ws';
import { type Workers, withDeadline } from '../../platform/deadline';
import { parseJson } from '../../platform/lines';
import { PendingCalls } from '../kit/pending-calls';

const CALL_TIMEOUT_MS = 30_000;

export const INITIALIZE = {
  clientInfo: { name: 'muster', title: 'Muster', version: '1' },
  capabilities: { experimentalApi: true },
};

/** A notification, or with an `id` a request that waits for `respond`. */
export interface Incoming {
  id?: number | string;
  method: string;
  params: unknown;
}

interface Reply {
  result?: unknown;
  error?: { message: string };
}

/** The server refused a call. All refusals have the same code, so only the message says why. */
export class RpcError extends Error {}

export interface Listener {
  onIncoming(incoming: Incoming): void;
  /** A message could not be read, so something may have been missed. */
  onGarbled(): void;
  onClose(): void;
}

/** The server silently drops a message that holds half of a surrogate pair. */
const serialized = (message: object): string =>
  JSON.stringify(message, (_, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value));

/** JSON-RPC with an app-server, over a WebSocket on its Unix socket. */
export class Connection {
  private readonly socket: WebSocket;
  private readonly pending: PendingCalls<Reply>;
  private lastId = 0;

  private constructor(socket: WebSocket, server: Workers, listener: Listener) {
    this.pending = new PendingCalls(server, CALL_TIMEOUT_MS);
    this.socket = socket;
    socket.on('message', (data) => {
      const message = parseJson(String(data)) as (Partial<Incoming> & Reply) | undefined;
      if (message?.method) listener.onIncoming(message as Incoming);
      else if (typeof message?.id === 'number') this.pending.resolve(message.id, message);
      else listener.onGarbled();
    });
    socket.on('error', () => socket.terminate());
    socket.once('close', () => {
      this.pending.rejectAll(new Error('The app-server closed the connection.'));
      listener.onClose();
    });
  }

  static async open(path: string, server: Workers, listener: Listener): Promise<Connection> {
    const { WebSocket } = await import('ws');
    // Not a ws+unix: address, in which a space or a colon of the path would be misread.
    const options = {
      createConnection: () => connect(path),
      perMessageDeflate: false,
      // Otherwise one garbled message would close the connection.
      skipUTF8Validation: true,
    };
    const socket = new WebSocket('ws://localhost/', options);
    await withDeadline(server, CALL_TIMEOUT_MS, (signal) => {
      signal.addEventListener('abort', () => socket.terminate());
      return once(socket, 'open');
    });
    const connection = new Connection(socket, server, listener);
    await connection.call('initialize', INITIALIZE);
    connection.send({ method: 'initialized' });
    return connection;
  }

  async call(method: string, params: object): Promise<unknown> {
    const id = ++this.lastId;
    const send = (): Promise<void> =>
      new Promise((resolve, reject) =>
        this.socket.send(serialized({ id, method, params }), (error) => (error ? reject(error) : resolve())),
      );
    const timeoutError = (): Error => new Error(`The app-server did not answer ${method}.`);
    const { result, error } = await this.pending.call(id, send, timeoutError);
    if (error) throw new RpcError(error.message);
    return result;
  }

  respond(id: number | string, result: object): void {
    this.send({ id, result });
  }

  close(): void {
    this.socket.terminate();
  }

  private send(message: object): void {
    this.socket.send(serialized(message));
  }
}
