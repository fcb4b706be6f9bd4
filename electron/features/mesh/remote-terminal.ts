// Another host's terminal: a ticket comes over the mesh, and the bytes through the user's own ssh.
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
} from '../../../shared/contract/agents/terminal';
import { issueTicket } from '../../../shared/contract/agents/view-commands';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { parseJson } from '../../platform/lines';
import { signalProcess, spawnIsolated } from '../../platform/spawn';
import type { Member } from './member';

/** Nobody is there to answer a prompt, and a link that has died should end the view. */
const SSH_OPTIONS = ['BatchMode=yes', 'ConnectTimeout=15', 'ServerAliveInterval=5'].flatMap((option) => ['-o', option]);

const outputSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('snapshot'), data: z.string(), isPartial: z.boolean().optional(), ...sizeSchema.shape }),
  z.object({ type: z.literal('data'), data: z.string() }),
  z.object({ type: z.literal('resized'), ...sizeSchema.shape }),
  z.object({ type: z.literal('exited') }),
]);

interface Viewing {
  address: string;
  isPartial: boolean;
  signal: AbortSignal;
  onOutput(output: TerminalOutput): void;
  onOpen(send: (input: TerminalInput) => void): void;
}

/** Ends only by throwing why, or by the signal. */
async function view(member: Member, { address, isPartial, signal, onOutput, onOpen }: Viewing): Promise<void> {
  await member.settled;
  const { peer, id } = member.peers.find(address);
  const [{ WebSocket }, env] = await Promise.all([import('ws'), member.mesh.around.env()]);
  const { port, ticket } = await member.calls.request(peer, issueTicket, { agent: id });
  signal.throwIfAborted();
  // Only this host's own settings say where ssh goes.
  const destination = member.mesh.destinations[peer] ?? peer;
  const args = [...SSH_OPTIONS, '-W', `127.0.0.1:${port}`, '--', destination];
  const ssh = spawnIsolated('ssh', args, { cwd: '/', env, stdio: 'pipe' });
  const complaint = text(ssh.stderr as Duplex).catch(() => '');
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
  // It ends by itself once its input has, and may have more to say first.
  const ended = once(ssh, 'close', { signal: AbortSignal.timeout(1000) }).catch(() => {});
  tunnel.destroy();
  if (ssh.exitCode === null) await ended;
  if (ssh.exitCode === null && ssh.pid) signalProcess(ssh.pid, 'SIGTERM');
  if (wasOpen) throw new MusterError('offline', reason || `The connection to ${peer} was lost.`);
  const cause = excerpt((await complaint).trim().split('\n').slice(-2).join(' ') || 'the ticket was refused', 300);
  throw new MusterError(
    'offline',
    `ssh ${destination} did not reach the terminal: ${cause.replace(/\.$/, '')}. \`muster mesh ssh ${peer} DESTINATION\` says where it is.`,
  );
}

export function openRemoteTerminal(
  member: Member,
  address: string,
  onOutput: (output: TerminalOutput) => void,
  isPartial: boolean,
): TerminalView {
  const closed = new AbortController();
  const early: TerminalInput[] = [];
  let send = (input: TerminalInput): void => void (input.type === 'resize' && early.splice(0, 1, input));
  const onOpen = (opened: typeof send): void => {
    send = opened;
    early.forEach(send);
  };
  view(member, { address, isPartial, signal: closed.signal, onOutput, onOpen }).catch((error: unknown) => {
    if (!closed.signal.aborted) onOutput({ type: 'exited', problem: errorData(error) });
  });
  return { send: (input) => send(input), close: () => closed.abort() };
}
