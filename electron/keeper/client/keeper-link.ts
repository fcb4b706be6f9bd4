import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import type { TerminalOutput, TerminalView } from '../../../shared/contract/agents/terminal';
import { fromReply, MusterError, type Reply } from '../../../shared/contract/errors';
import { withDeadline } from '../../platform/deadline';
import { readLines, writeJsonLine } from '../../platform/lines';
import { logPath } from '../../platform/log';
import { socketPath } from '../../platform/paths';
import { spawnIsolated } from '../../platform/spawn';
import {
  KEEPER_SOCKETS,
  type KeeperFrame,
  type KeeperMethod,
  type KeeperParams,
  type KeeperResult,
  MAX_FRAME_CHARS,
  type ProcessEvent,
  type ProcessInfo,
  type ToolEvent,
} from '../protocol';

const KEEPER_START_MS = 20_000;

/** Gives the reply to an agent's MCP request, and never rejects. `gone` aborts when the agent stops waiting. */
export type ServeTools = (token: string, body: string, gone: AbortSignal) => Promise<string>;

/** One connection to one keeper. When it closes, every process of that keeper is out of reach. */
export class KeeperLink {
  instance = '';
  callbackUrl = '';
  toolsUrl = '';
  /** What the keeper held when the link was made. */
  processes: ProcessInfo[] = [];
  readonly closed: Promise<void>;
  private readonly socket: Socket;
  private readonly pending = new Map<number, (reply: Reply<unknown>) => void>();
  private readonly listeners = new Map<string, (event: ProcessEvent) => void>();
  private readonly views = new Map<number, (output: TerminalOutput) => void>();
  private readonly toolCalls = new Map<string, AbortController>();
  private readonly serveTools: ServeTools;
  /** For a keeper of an earlier protocol, the processes that it still has. */
  private remaining: Set<string> | undefined;
  private lastId = 0;

  private constructor(socket: Socket, serveTools: ServeTools) {
    this.socket = socket;
    this.serveTools = serveTools;
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    socket.on('error', () => socket.destroy());
    socket.once('close', () => {
      for (const settle of this.pending.values()) settle(keeperGone);
      this.pending.clear();
      for (const call of this.toolCalls.values()) call.abort();
    });
    const onLine = (line: string): void => {
      try {
        this.receive(JSON.parse(line) as KeeperFrame);
      } catch (error) {
        // Thrown later, so that the other frames of this chunk are not lost. A disk error has halted the host already.
        if (!(error instanceof MusterError))
          queueMicrotask(() => {
            throw error;
          });
      }
    };
    readLines(socket, MAX_FRAME_CHARS, onLine, () => socket.destroy());
  }

  /** The link to the home's keeper, if one runs. */
  static async connect(
    home: string,
    serveTools: ServeTools,
    name: string = KEEPER_SOCKETS[0],
  ): Promise<KeeperLink | undefined> {
    const socket = connect(socketPath(home, name));
    const link = new KeeperLink(socket, serveTools);
    try {
      return Object.assign(link, await link.call('hello', {}));
    } catch {
      return undefined;
    }
  }

  static async start(home: string, entriesDir: string, serveTools: ServeTools): Promise<KeeperLink> {
    const { PATH, HOME } = process.env;
    // Node reports its own crash only on stderr.
    const path = logPath(home, 'keeper');
    const stderr = openSync(path, 'a', 0o600);
    const { size } = fstatSync(stderr);
    const keeper = spawnIsolated(process.execPath, [join(entriesDir, 'keeper.js'), home], {
      cwd: home,
      env: { PATH, HOME, MUSTER_HOME: home, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'pipe', stderr],
    });
    closeSync(stderr);
    await withDeadline(
      () => (keeper.pid ? [keeper.pid] : []),
      KEEPER_START_MS,
      (signal) => Promise.race([keeper.stdout && once(keeper.stdout, 'data', { signal }), once(keeper, 'close')]),
    ).catch(() => {});
    for (const stream of keeper.stdio) stream?.destroy();
    keeper.unref();
    const link = await KeeperLink.connect(home, serveTools);
    if (link) return link;
    const output = readFileSync(path).subarray(size).toString();
    const cause = output.split('\n').find((line) => /error/i.test(line)) ?? 'it did not answer';
    throw new MusterError('launch-failed', `The process that holds terminals did not start: ${cause.trim()}`);
  }

  async call<Method extends KeeperMethod>(method: Method, params: KeeperParams<Method>): Promise<KeeperResult<Method>> {
    const id = ++this.lastId;
    const reply = await new Promise<Reply<unknown>>((resolve) => {
      if (this.socket.destroyed) return resolve(keeperGone);
      this.pending.set(id, resolve);
      writeJsonLine(this.socket, { id, method, params });
    });
    return fromReply(reply) as KeeperResult<Method>;
  }

  /** Sends a request and does not wait for a reply. */
  notify<Method extends KeeperMethod>(method: Method, params: KeeperParams<Method>): void {
    writeJsonLine(this.socket, { method, params });
  }

  /** Passes the journal after record `after`, and the process's other events, to `listener` until `release`. */
  follow(processId: string, after: number, listener: (event: ProcessEvent) => void): Promise<void> {
    this.listeners.set(processId, listener);
    this.remaining?.add(processId);
    return this.call('follow', { processId, after });
  }

  release(processId: string): void {
    this.listeners.delete(processId);
    this.notify('release', { processId });
    if (this.remaining?.delete(processId) && this.remaining.size === 0) void this.close();
  }

  /** Disconnects once the keeper's last process is released, so that the keeper exits. */
  closeWhenEmpty(): void {
    this.remaining = new Set(this.processes.map(({ processId }) => processId));
    if (this.remaining.size === 0) void this.close();
  }

  openView(processId: string, onOutput: (output: TerminalOutput) => void, isPartial: boolean): TerminalView {
    const viewId = ++this.lastId;
    this.views.set(viewId, onOutput);
    this.notify('openView', { processId, viewId, isPartial });
    return {
      send: (input) => this.notify('viewInput', { viewId, input }),
      close: () => {
        this.views.delete(viewId);
        this.notify('closeView', { viewId });
      },
    };
  }

  close(): Promise<void> {
    this.listeners.clear();
    this.socket.destroySoon();
    return this.closed;
  }

  private async takeToolEvent(event: ToolEvent): Promise<void> {
    const { callId } = event;
    if (event.event === 'tool-call-closed') return this.toolCalls.get(callId)?.abort();
    const gone = new AbortController();
    this.toolCalls.set(callId, gone);
    const body = await this.serveTools(event.token, event.body, gone.signal);
    this.toolCalls.delete(callId);
    this.notify('answerToolCall', { callId, body });
  }

  private receive(frame: KeeperFrame): void {
    if (frame.event === 'view') this.views.get(frame.viewId)?.(frame.output);
    else if ('callId' in frame) void this.takeToolEvent(frame);
    else if (frame.event !== 'reply') this.listeners.get(frame.processId)?.(frame);
    else {
      this.pending.get(frame.id)?.(frame.reply);
      this.pending.delete(frame.id);
    }
  }
}

const keeperGone: Reply<never> = {
  error: { code: 'not-running', message: 'The process that holds terminals has ended.' },
};
