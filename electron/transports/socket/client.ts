import { connect, type Socket } from 'node:net';
import type { CommandInput, CommandName, CommandResults } from '../../../shared/contract/command';
import { fromReply, MusterError, type Reply } from '../../../shared/contract/errors';
import { readLines, writeJsonLine } from '../../platform/lines';
import { pidNamespaceOf } from '../../platform/processes';
import type { ControlFrame, ControlRequest, Hello, Push } from './protocol';
import { controlSocket } from './socket';

const hostGone: Reply<never> = { error: { code: 'no-host', message: 'The host has quit.' } };

interface Identity {
  token?: string;
  sessionIds?: string[];
}

/** A connection to the running host. It must work on Node 20. */
export class ControlClient {
  hasWindow = false;
  onPush: ((push: Push) => void) | undefined;
  readonly closed: Promise<void>;
  private readonly socket: Socket;
  private readonly identity: Identity;
  private readonly pending = new Map<number, (reply: Reply<unknown>) => void>();
  private readonly process = { pid: process.pid, namespace: pidNamespaceOf('self') };
  private lastId = 0;

  private constructor(socket: Socket, identity: Identity) {
    this.socket = socket;
    this.identity = identity;
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    socket.on('error', () => socket.destroy());
    socket.once('close', () => {
      for (const settle of this.pending.values()) settle(hostGone);
    });
    const onLine = (line: string): void => {
      const frame = JSON.parse(line) as ControlFrame;
      if (frame.type === 'reply') this.pending.get(frame.id)?.(frame.reply);
      else this.onPush?.(frame);
    };
    readLines(socket, Number.POSITIVE_INFINITY, onLine, () => {});
  }

  /** The connection to the home's host, if one runs. */
  static async connect(home: string, identity: Identity = {}): Promise<ControlClient | undefined> {
    const client = new ControlClient(connect(controlSocket(home)), identity);
    try {
      return Object.assign(client, (await client.request({ type: 'hello' })) as Hello);
    } catch (error) {
      client.close();
      if (error instanceof MusterError && error.code === 'no-host') return undefined;
      throw error;
    }
  }

  call<Name extends CommandName>(name: Name, input: CommandInput<Name>): Promise<CommandResults[Name]> {
    return this.request({ type: 'call', name, input }) as Promise<CommandResults[Name]>;
  }

  async request(request: ControlRequest): Promise<unknown> {
    const id = ++this.lastId;
    const reply = await new Promise<Reply<unknown>>((resolve) => {
      if (this.socket.destroyed) return resolve(hostGone);
      this.pending.set(id, resolve);
      writeJsonLine(this.socket, { id, ...this.identity, process: this.process, request });
    });
    this.pending.delete(id);
    return fromReply(reply);
  }

  /** Resolves once the host has closed the connection. */
  async quitHost(stopAgents: boolean): Promise<void> {
    await this.call('host.quit', { stopAgents });
    await this.closed;
  }

  close(): void {
    this.socket.destroy();
  }
}
