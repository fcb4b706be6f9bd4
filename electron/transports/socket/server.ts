import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import type { TerminalView } from '../../../shared/contract/agents/terminal';
import type { CommandName } from '../../../shared/contract/command';
import { MusterError, toReply } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import type { SessionEvent, SessionRequest } from '../../../shared/contract/sessions/protocol';
import type { Caller, Host } from '../../core/api';
import { parseJson, readLines, writeJsonLine } from '../../platform/lines';
import { ancestryOf, type ProcessEntry } from '../../platform/processes';
import { progressListener } from './progress';
import {
  type ControlFrame,
  type ControlRequest,
  frameSchema,
  type Hello,
  MAX_REQUEST_CHARS,
  requestSchema,
} from './protocol';
import { controlSocket } from './socket';

export type ShowWindow = (folders: string[]) => void;

function serve(socket: Socket, host: Host, showWindow: ShowWindow | undefined): void {
  const disconnected = new AbortController();
  const send = (frame: ControlFrame): void => writeJsonLine(socket, frame);
  let terminal: TerminalView | undefined;
  let ancestry: ProcessEntry[] | undefined;

  /** The session ends with the connection. */
  function openSession(request: SessionRequest, onEvent: (event: SessionEvent) => void): void {
    if (disconnected.signal.aborted) return;
    const session = host.openSession('command', onEvent);
    disconnected.signal.addEventListener('abort', session.close);
    session.send(request);
  }

  async function perform(request: ControlRequest, caller: Caller): Promise<unknown> {
    switch (request.type) {
      case 'hello':
        return { hasWindow: showWindow !== undefined } satisfies Hello;
      case 'call':
        return host.call(request.name as CommandName, request.input, caller, disconnected.signal);
      case 'follow': {
        // Whoever may read the rows may follow them.
        await host.call('transcript.page', { agent: request.agent, limit: 0 }, caller);
        const { id } = await host.call('agent.get', { agent: request.agent }, caller);
        return openSession({ type: 'follow', agentId: id }, (event) => {
          if (event.type === 'rows') send({ type: 'rows', rows: event.rows });
          if (event.type === 'agent-removed') send({ type: 'removed' });
        });
      }
      case 'progress': {
        if (caller.kind !== 'user') return undefined;
        const agent = await host.call('agent.get', { agent: request.agent }, caller).catch(() => undefined);
        const listener = progressListener(agent?.id ?? request.agent, (text) => send({ type: 'progress', text }));
        return openSession({ type: 'subscribe' }, listener);
      }
      case 'attach':
        terminal?.close();
        terminal = host.openTerminal(request.agent, caller, (output) => send({ type: 'terminal', output }));
        return undefined;
      case 'input':
        return terminal?.send(request.input);
      case 'show':
        if (caller.kind !== 'user') throw new MusterError('forbidden', 'Only the user opens the window.');
        return showWindow?.(request.folders);
    }
  }

  const onLine = async (line: string): Promise<void> => {
    const frame = frameSchema.safeParse(parseJson(line)).data;
    if (!frame) return void socket.destroy();
    const { token, sessionIds, process: client } = frame;
    ancestry ??= client && ancestryOf(client.pid, client.namespace);
    const reply = await toReply(() =>
      perform(parse(requestSchema, frame.request), host.identify(token, { sessionIds, ancestry })),
    );
    send({ type: 'reply', id: frame.id, reply });
  };
  readLines(socket, MAX_REQUEST_CHARS, onLine, () => socket.destroy());
  socket.on('error', () => socket.destroy());
  socket.once('close', () => {
    disconnected.abort();
    terminal?.close();
  });
}

/** The transport of the `muster` command. Only the holder of the home's lock calls this, so an existing socket file is stale. */
export async function serveControl(home: string, host: Host, showWindow?: ShowWindow): Promise<Server> {
  const path = controlSocket(home);
  rmSync(path, { force: true });
  const server = createServer((socket) => serve(socket, host, showWindow)).listen(path);
  await once(server, 'listening');
  chmodSync(path, 0o600);
  return server;
}
