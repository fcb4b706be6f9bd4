// Shows the terminal of another host's agent. The ticket comes over the mesh, and the bytes through the user's own ssh.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import {
  sizeSchema,
  type TerminalInput,
  type TerminalOutput,
  type TerminalView,
} from '../../../../shared/contract/agents/terminal';
import { issueTicket } from '../../../../shared/contract/agents/view-commands';
import { errorData, MusterError } from '../../../../shared/contract/errors';
import { excerpt } from '../../../../shared/util/text';
import { parseJson } from '../../../platform/lines';
import { type Environment, signalProcess, spawnIsolated } from '../../../platform/spawn';
import type { PeerAccess } from '../access';
import type { Peers } from '../presence/peers';
import type { CallClient } from './call-client';

/** Nobody can answer a prompt from ssh, and a dead connection must end the view. */
const SSH_OPTIONS = ['BatchMode=yes', 'ConnectTimeout=15', 'ServerAliveInterval=5'].flatMap((option) => ['-o', option]);

const outputSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('snapshot'), data: z.string(), isPartial: z.boolean().optional(), ...sizeSchema.shape }),
  z.object({ type: z.literal('data'), data: z.string() }),
  z.object({ type: z.literal('resized'), ...sizeSchema.shape }),
  z.object({ type: z.literal('exited') }),
]);

interface RemoteTerminalDeps {
  peers: Peers;
  calls: CallClient;
  access: PeerAccess;
  env(): Promise<Environment>;
  /** Resolves once the roster is up to date. */
  whenReady(): Promise<unknown>;
}

interface AttachOptions {
  address: string;
  isPartial: boolean;
  signal: AbortSignal;
  onOutput(output: TerminalOutput): void;
  onOpen(send: (input: TerminalInput) => void): void;
}

/** Runs until the connection ends, and then rejects with the reason. */
async function attach(deps: RemoteTerminalDeps, options: AttachOptions): Promise<never> {
  const { address, isPartial, signal, onOutput, onOpen } = options;
  await deps.whenReady();
  const { peer, id } = deps.peers.findAgent(address);
  const [{ WebSocket }, env] = await Promise.all([import('ws'), deps.env()]);
  const { port, ticket } = await deps.calls.request(peer, issueTicket, { agent: id });
  signal.throwIfAborted();
  // A peer never chooses where ssh connects to.
  const destination = deps.access.sshDestinations.get(peer) ?? peer;
  const args = [...SSH_OPTIONS, '-W', `127.0.0.1:${port}`, '--', destination];
  const ssh = spawnIsolated('ssh', args, { cwd: '/', env, stdio: 'pipe' });
  const stderr = text(ssh.stderr as Duplex).catch(() => '');
  const tunnel = Duplex.from({ readable: ssh.stdout, writable: ssh.stdin });
  const socket = new WebSocket(`ws://127.0.0.1:${port}/attach${isPartial ? '?partial' : ''}`, [ticket], {
    createConnection: () => tunnel as Socket,
  });
  let wasOpen = false;
  socket.on('error', () => {});
  socket.on('message', (frame) => {
    const output = outputSchema.safeParse(parseJson(String(frame))).data;
    if (output) onOutput(output);
  });
  socket.once('open', () => {
    wasOpen = true;
    onOpen((input) => socket.send(JSON.stringify(input)));
  });
  signal.addEventListener('abort', () => socket.terminate());
  const reason = await new Promise<string>((resolve) => socket.once('close', (_, why) => resolve(String(why))));
  // ssh exits by itself when its input closes, and may write an error first.
  const exited = once(ssh, 'close', { signal: AbortSignal.timeout(1000) }).catch(() => {});
  tunnel.destroy();
  if (ssh.exitCode === null) await exited;
  if (ssh.exitCode === null && ssh.pid) signalProcess(ssh.pid, 'SIGTERM');
  if (wasOpen) throw new MusterError('offline', reason || `The connection to ${peer} was lost.`);
  const cause = excerpt((await stderr).trim().split('\n').slice(-2).join(' ') || 'the ticket was refused', 300);
  throw new MusterError(
    'offline',
    `ssh ${destination} did not reach the terminal: ${cause.replace(/\.$/, '')}. Set another destination with \`muster mesh ssh ${peer} DESTINATION\`.`,
  );
}

export function openRemoteTerminal(
  deps: RemoteTerminalDeps,
  address: string,
  onOutput: (output: TerminalOutput) => void,
  isPartial: boolean,
): TerminalView {
  const closed = new AbortController();
  // Until the connection is open, keys are dropped and only the last size is kept.
  let lastResize: TerminalInput | undefined;
  let send = (input: TerminalInput): void => {
    if (input.type === 'resize') lastResize = input;
  };
  const onOpen = (sendToPeer: typeof send): void => {
    send = sendToPeer;
    if (lastResize) send(lastResize);
  };
  attach(deps, { address, isPartial, signal: closed.signal, onOutput, onOpen }).catch((error: unknown) => {
    if (!closed.signal.aborted) onOutput({ type: 'exited', problem: errorData(error) });
  });
  return { send: (input) => send(input), close: () => closed.abort() };
}
