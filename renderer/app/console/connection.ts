// The bridge that the preload gives the app's page, made of a WebSocket. It must be imported before all that uses it.
import { create } from 'zustand';
import type { TerminalOutput } from '../../../shared/contract/agents/terminal';
import type { ConsoleFrame, ConsoleRequest } from '../../../shared/contract/console/protocol';
import type { Bridge } from '../../../shared/contract/desktop/bridge';
import { MusterError, type Reply, toReply } from '../../../shared/contract/errors';

const KEY = 'key';
const RETRY_MS = 2000;
const LOST: Reply<never> = { error: { code: 'no-host', message: 'The connection to Muster is lost.' } };

/** `round` counts the connections. Nothing that was shown in an earlier one can be trusted. */
export const useConnection = create<{ state: 'connecting' | 'open' | 'lost' | 'signed-out'; round: number }>(() => ({
  state: 'connecting',
  round: 0,
}));

const listeners = new Set<Parameters<Bridge['onEvent']>[0]>();
const replies = new Map<number, (reply: Reply<unknown>) => void>();
const terminals = new Map<number, (output: TerminalOutput) => void>();
let socket: WebSocket | undefined;
let lastId = 0;

function send(request: ConsoleRequest): boolean {
  if (socket?.readyState !== WebSocket.OPEN) return false;
  socket.send(JSON.stringify(request));
  return true;
}

function take(frame: ConsoleFrame): void {
  if (frame.type === 'event') for (const listener of listeners) listener(frame.event);
  if (frame.type === 'terminal') terminals.get(frame.id)?.(frame.output);
  if (frame.type === 'reply') replies.get(frame.id)?.(frame.reply);
  if (frame.type !== 'welcome') return;
  if (frame.key) localStorage.setItem(KEY, frame.key);
  useConnection.setState(({ round }) => ({ state: 'open', round: round + 1 }));
}

/** A link's ticket is tried once, and after that this browser's key. */
export function connect(ticket?: string): void {
  const secret = ticket ?? localStorage.getItem(KEY);
  if (!secret) return useConnection.setState({ state: 'signed-out' });
  socket = new WebSocket(`${location.origin.replace(/^http/, 'ws')}/console`, secret);
  socket.onmessage = ({ data }) => take(JSON.parse(data));
  socket.onclose = async () => {
    for (const settle of replies.values()) settle(LOST);
    terminals.clear();
    useConnection.setState({ state: 'lost' });
    if (ticket) return connect();
    const asked = await fetch('/signed-in', { headers: { authorization: secret } }).catch(() => undefined);
    if (asked?.status === 401 || asked?.status === 404) useConnection.setState({ state: 'signed-out' });
    else setTimeout(connect, RETRY_MS);
  };
}

async function inBrowser(name: string, input: { url?: string; text?: string }): Promise<unknown> {
  if (name === 'readClipboard') return navigator.clipboard.readText();
  if (name === 'writeClipboard') await navigator.clipboard.writeText(input.text ?? '');
  else if (name === 'openLink' && /^https?:\/\//i.test(input.url ?? '')) open(input.url, '_blank', 'noopener');
  else throw new MusterError('unsupported', 'That is for the app.');
  return null;
}

const bridge: Bridge = {
  platform: 'web',
  call(name, input) {
    // The size and the colours that new terminals start with are the app's.
    if (name === 'terminal.configure') return Promise.resolve({ value: null as never });
    const id = ++lastId;
    const replied = new Promise<Reply<unknown>>((resolve) =>
      send({ type: 'call', id, name, input }) ? replies.set(id, resolve) : resolve(LOST),
    );
    return replied.finally(() => replies.delete(id)) as Promise<Reply<never>>;
  },
  desktop: (name, input) => toReply(() => inBrowser(name, input as object)) as Promise<Reply<never>>,
  onEvent(listener) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  },
  openTerminal(agent, onOutput) {
    const id = ++lastId;
    terminals.set(id, onOutput);
    send({ type: 'open', id, agent });
    return {
      send: (input) => send({ type: 'input', id, input }),
      close: () => terminals.delete(id) && send({ type: 'close', id }),
    };
  },
  pathOf: () => '',
};

Object.assign(window, { muster: bridge });
