// Implements the preload's `Bridge` over a WebSocket. Import this file before anything that uses the bridge.
import { create } from 'zustand';
import type { TerminalOutput } from '../../../shared/contract/agents/terminal';
import { HEARTBEAT_MS } from '../../../shared/contract/console/constants';
import type { ConsoleFrame, ConsoleRequest } from '../../../shared/contract/console/protocol';
import type { Bridge } from '../../../shared/contract/desktop/bridge';
import { MusterError, type Reply, toReply } from '../../../shared/contract/errors';

const KEY = 'key';
const RETRY_MS = 2000;
/** A connection that is silent for this long counts as lost. */
const SILENCE_MS = HEARTBEAT_MS + 10_000;
const LOST: Reply<never> = { error: { code: 'no-host', message: 'The connection to Muster is lost.' } };

/** `count` counts the connections. Nothing that was shown in an earlier one can be trusted. */
export const useConnection = create<{ state: 'connecting' | 'open' | 'lost' | 'signed-out'; count: number }>(() => ({
  state: 'connecting',
  count: 0,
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

function onFrame(frame: ConsoleFrame): void {
  if (frame.type === 'event') for (const listener of listeners) listener(frame.event);
  if (frame.type === 'terminal') terminals.get(frame.id)?.(frame.output);
  if (frame.type === 'reply') replies.get(frame.id)?.(frame.reply);
  if (frame.type !== 'welcome') return;
  if (frame.key) localStorage.setItem(KEY, frame.key);
  useConnection.setState(({ count }) => ({ state: 'open', count: count + 1 }));
}

/** Tries the ticket from a link once, and then falls back to the key that this browser has stored. */
export function connect(ticket?: string): void {
  const secret = ticket ?? localStorage.getItem(KEY);
  if (!secret) return useConnection.setState({ state: 'signed-out' });
  const opened = new WebSocket(`${location.origin.replace(/^http/, 'ws')}/console`, secret);
  let silence: number | undefined;
  const onLost = async (): Promise<void> => {
    clearTimeout(silence);
    // A dead connection takes long to report that it has closed.
    opened.onclose = null;
    opened.close();
    for (const settle of replies.values()) settle(LOST);
    terminals.clear();
    useConnection.setState({ state: 'lost' });
    if (ticket) return connect();
    const signal = AbortSignal.timeout(SILENCE_MS);
    const response = await fetch('/signed-in', { headers: { authorization: secret }, signal }).catch(() => undefined);
    if (response?.status === 401 || response?.status === 404) useConnection.setState({ state: 'signed-out' });
    else setTimeout(connect, RETRY_MS);
  };
  const expectMore = (): void => {
    clearTimeout(silence);
    silence = window.setTimeout(onLost, SILENCE_MS);
  };
  expectMore();
  socket = opened;
  socket.onclose = onLost;
  socket.onmessage = ({ data }) => {
    expectMore();
    onFrame(JSON.parse(data));
  };
}

async function inBrowser(name: string, input: { url?: string; text?: string }): Promise<unknown> {
  if (name === 'readClipboard') return navigator.clipboard.readText();
  if (name === 'writeClipboard') await navigator.clipboard.writeText(input.text ?? '');
  else if (name === 'openLink' && /^https?:\/\//i.test(input.url ?? '')) open(input.url, '_blank', 'noopener');
  else throw new MusterError('unsupported', 'Only the desktop app can do that.');
  return null;
}

const bridge: Bridge = {
  platform: 'web',
  call(name, input) {
    const id = ++lastId;
    const replied = new Promise<Reply<unknown>>((resolve) =>
      send({ type: 'call', id, name, input }) ? replies.set(id, resolve) : resolve(LOST),
    );
    return replied.finally(() => replies.delete(id)) as Promise<Reply<never>>;
  },
  desktop: (name, input) => toReply(() => inBrowser(name, input as object)) as Promise<Reply<never>>,
  session: (request) => void send({ type: 'session', request }),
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
