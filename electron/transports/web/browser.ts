import type { WebSocket } from 'ws';
import type { TerminalView } from '../../../shared/contract/agents/terminal';
import type { CommandName } from '../../../shared/contract/command';
import { HEARTBEAT_MS } from '../../../shared/contract/console/constants';
import {
  type ConsoleFrame,
  type ConsoleRequest,
  consoleRequestSchema,
} from '../../../shared/contract/console/protocol';
import { errorData, toReply } from '../../../shared/contract/errors';
import { DEVICE, type Host } from '../../core/api';
import { parseJson } from '../../platform/lines';

export type WebHost = Pick<Host, 'call' | 'openTerminal' | 'openSession'>;

/** A browser that falls further behind than this is disconnected, and reconnects. */
const MAX_BEHIND_BYTES = 32_000_000;
const MAX_TERMINALS = 8;

/** Returns a function that pings, and resolves when that ping is answered. A browser may answer only the last of several. */
function pingerOf(socket: WebSocket): () => Promise<void> {
  const waiting = new Map<number, () => void>();
  let lastNumber = 0;
  socket.on('pong', (answered) => {
    for (const [number, resolve] of waiting) if (number <= Number(answered) && waiting.delete(number)) resolve();
  });
  return () =>
    new Promise((resolve) => {
      waiting.set(++lastNumber, resolve);
      socket.ping(String(lastNumber));
    });
}

/** Serves one browser's connection. */
export function serveBrowser(socket: WebSocket, host: WebHost, key: string | undefined): void {
  const terminals = new Map<number, TerminalView>();
  const disconnected = new AbortController();
  const send = (frame: ConsoleFrame): void =>
    socket.bufferedAmount > MAX_BEHIND_BYTES ? socket.terminate() : socket.send(JSON.stringify(frame));
  const ping = pingerOf(socket);
  const session = host.openSession('browser', (event) => send({ type: 'event', event }), ping);

  async function perform(request: ConsoleRequest): Promise<void> {
    if (request.type === 'session') return session.send(request.request);
    const { id } = request;
    if (request.type === 'input') return terminals.get(id)?.send(request.input);
    if (request.type === 'call') {
      const reply = await toReply(() =>
        host.call(request.name as CommandName, request.input, DEVICE, disconnected.signal),
      );
      return send({ type: 'reply', id, reply });
    }
    terminals.get(id)?.close();
    terminals.delete(id);
    if (request.type === 'close' || terminals.size >= MAX_TERMINALS) return;
    try {
      terminals.set(
        id,
        host.openTerminal(request.agent, DEVICE, (output) => send({ type: 'terminal', id, output }), true),
      );
    } catch (error) {
      send({ type: 'terminal', id, output: { type: 'exited', problem: errorData(error) } });
    }
  }

  let hasAnswered = true;
  const pinging = setInterval(() => {
    if (!hasAnswered) return socket.terminate();
    hasAnswered = false;
    // A page cannot see pings.
    send({ type: 'heartbeat' });
    void ping().then(() => {
      hasAnswered = true;
    });
  }, HEARTBEAT_MS);
  socket.on('message', (frame) => {
    const request = consoleRequestSchema.safeParse(parseJson(String(frame))).data;
    if (request) perform(request).catch(() => socket.terminate());
    else socket.terminate();
  });
  socket.once('close', () => {
    clearInterval(pinging);
    disconnected.abort();
    session.close();
    for (const terminal of terminals.values()) terminal.close();
  });
  send({ type: 'welcome', key });
}
