import type { WebSocket } from 'ws';
import { answer, resume } from '../../../shared/contract/agents/commands';
import type { TerminalView } from '../../../shared/contract/agents/terminal';
import type { CommandName } from '../../../shared/contract/command';
import {
  type ConsoleFrame,
  type ConsoleRequest,
  consoleRequestSchema,
} from '../../../shared/contract/console/protocol';
import { errorData, MusterError, toReply } from '../../../shared/contract/errors';
import type { HostEvent } from '../../../shared/contract/events';
import { parse } from '../../../shared/contract/parse';
import { USER } from '../../core/api';
import { parseJson } from '../../platform/lines';
import type { Surroundings } from './endpoint';

/** The console follows and answers agents. Setting them up is for the app and the command. */
export const OFFERED: ReadonlySet<string> = new Set<CommandName>([
  'host.snapshot',
  'agent.send',
  'agent.answer',
  'agent.interrupt',
  'agent.stop',
  'agent.resume',
  'agent.markRead',
  'agent.markUnread',
  'agent.mute',
  'agent.offers',
  'agent.cancelChange',
  'agent.view',
  'queue.read',
  'queue.hold',
  'queue.edit',
  'queue.move',
  'queue.sendNow',
  'queue.drop',
  'transcript.page',
  'transcript.detail',
  'composer.read',
  'composer.save',
  'composer.keepImage',
  'composer.findFiles',
  'file.preview',
]);
/** A browser that reads no more than this behind is cut off, and starts afresh. */
const MAX_BEHIND_BYTES = 32_000_000;
const MAX_TERMINALS = 8;
/** Tunnels close a connection that is silent, and a phone that has gone says nothing. */
const PING_MS = 25_000;

export function changesSetting(name: string, input: unknown): boolean {
  if (name === 'agent.answer') return parse(answer.input, input).scope !== 'once';
  if (name !== 'agent.resume') return false;
  const { mode, skipSetup } = parse(resume.input, input);
  return mode !== undefined || skipSetup;
}

/** One browser's door to the host. Returns what tells it of an event. */
export function serveBrowser(
  socket: WebSocket,
  host: ReturnType<Surroundings['host']>,
  key: string | undefined,
): (event: HostEvent) => void {
  const terminals = new Map<number, TerminalView>();
  const gone = new AbortController();
  const send = (frame: ConsoleFrame): void =>
    socket.bufferedAmount > MAX_BEHIND_BYTES ? socket.terminate() : socket.send(JSON.stringify(frame));

  async function perform(request: ConsoleRequest): Promise<void> {
    const { id } = request;
    if (request.type === 'input') return terminals.get(id)?.send(request.input);
    if (request.type === 'call') {
      const reply = await toReply(() => {
        if (!OFFERED.has(request.name) || changesSetting(request.name, request.input))
          throw new MusterError('unsupported', 'That is for the app or the command.');
        return host.call(request.name as CommandName, request.input, USER, gone.signal);
      });
      return send({ type: 'reply', id, reply });
    }
    terminals.get(id)?.close();
    terminals.delete(id);
    if (request.type === 'close' || terminals.size >= MAX_TERMINALS) return;
    try {
      terminals.set(
        id,
        host.openTerminal(request.agent, USER, (output) => send({ type: 'terminal', id, output }), true),
      );
    } catch (error) {
      send({ type: 'terminal', id, output: { type: 'exited', problem: errorData(error) } });
    }
  }

  let hasAnswered = true;
  const pinging = setInterval(() => {
    if (!hasAnswered) return socket.terminate();
    hasAnswered = false;
    socket.ping();
  }, PING_MS);
  socket.on('pong', () => {
    hasAnswered = true;
  });
  socket.on('message', (frame) => {
    const request = consoleRequestSchema.safeParse(parseJson(String(frame))).data;
    if (request) void perform(request);
    else socket.terminate();
  });
  socket.once('close', () => {
    clearInterval(pinging);
    gone.abort();
    for (const terminal of terminals.values()) terminal.close();
  });
  send({ type: 'welcome', key });
  return (event) => send({ type: 'event', event });
}
