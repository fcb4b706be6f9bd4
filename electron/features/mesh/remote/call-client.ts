import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { isRemote } from '../../../../shared/contract/address';
import { type Agent, agentSchema } from '../../../../shared/contract/agents/schemas';
import type { Command } from '../../../../shared/contract/command';
import { fromReply, MusterError, type Reply } from '../../../../shared/contract/errors';
import { parse } from '../../../../shared/contract/parse';
import { parseJson } from '../../../platform/lines';
import type { Link } from '../link';
import type { PeerSessions } from '../presence/peer-sessions';
import type { Peers } from '../presence/peers';
import type { Target } from './handlers';
import { parsePeerResult } from './peer-results';

/** Half of what the server buffers for a client before it disconnects that client. */
export const MAX_REPLY_BYTES = 32_000_000;
/** Longer than any command that a peer runs, so it only ends the wait for a reply that was lost. */
const REPLY_TIMEOUT_MS = 900_000;

const replySchema = z.union([
  z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
  z.object({ value: z.unknown() }),
]);

const offlineError = (peer: string): MusterError =>
  new MusterError('offline', `${peer} is offline, or this host is cut off from the mesh.`);

/** Calls commands on other hosts. A reply comes in parts, and an empty part ends it. */
export class CallClient {
  private readonly link: Link;
  private readonly sessions: PeerSessions;
  private readonly peers: Peers;
  /** By reply subject. */
  private readonly onPart = new Map<string, (part: Uint8Array) => void>();

  constructor(link: Link, sessions: PeerSessions, peers: Peers) {
    this.link = link;
    this.sessions = sessions;
    this.peers = peers;
  }

  subscribe(): void {
    const { subjects, host } = this.link;
    this.link.subscribe(`${subjects.direct('reply', host, '*')}.*`, ({ subject, data }) =>
      this.onPart.get(subject)?.(data),
    );
  }

  async request<Declared extends Command>(
    peer: string,
    command: Declared,
    input: z.input<Declared['input']>,
    signal?: AbortSignal,
  ): Promise<z.output<Declared['output']>> {
    const { link } = this;
    const { subjects, host } = link;
    const sessionEnded = this.sessions.endSignal(peer);
    if (sessionEnded.aborted) throw offlineError(peer);
    const replyTo = `${subjects.direct('reply', host, peer)}.${randomUUID()}`;
    if (!link.publish(subjects.direct('call', peer, host), JSON.stringify({ name: command.name, input }), replyTo))
      throw link.maxBytes > 0
        ? new MusterError('too-large', 'That is more than the server takes.')
        : offlineError(peer);
    const data = await this.readReply(peer, replyTo, AbortSignal.any([sessionEnded, ...(signal ? [signal] : [])]));
    const reply = parse(replySchema, parseJson(data.toString())) as Reply<unknown>;
    return parsePeerResult(command, fromReply(reply));
  }

  /** Runs a command on the host of the agent that it names, and converts the agent's addresses in both directions. */
  async forward<Declared extends Command>(
    { peer, id, actor }: Pick<Target, 'peer' | 'actor'> & { id?: string },
    command: Declared,
    input: object,
  ): Promise<z.output<Declared['output']>> {
    if (isRemote(peer)) throw new MusterError('unsupported', `${peer} runs outside Muster, and takes only messages.`);
    if (!this.peers.isOnline(peer)) throw offlineError(peer);
    const addressed = { ...input, agent: id } as z.input<Declared['input']>;
    const result = await this.request(peer, command, addressed, actor.signal);
    return command.output === agentSchema ? (this.peers.describe(peer, result as Agent) as typeof result) : result;
  }

  private readReply(peer: string, subject: string, cancelled: AbortSignal): Promise<Buffer> {
    const { promise, resolve, reject } = Promise.withResolvers<Buffer>();
    const onLost = (): void =>
      reject(new MusterError('uncertain', `${peer} went offline before it answered, and may have done it.`));
    const timer = setTimeout(onLost, REPLY_TIMEOUT_MS);
    cancelled.addEventListener('abort', onLost);
    const parts: Uint8Array[] = [];
    let bytes = 0;
    this.onPart.set(subject, (part) => {
      bytes += part.length;
      if (part.length > 0 && bytes <= MAX_REPLY_BYTES) parts.push(part.slice());
      // The server itself sends an empty reply if nobody is subscribed to the call.
      else if (bytes === 0) reject(offlineError(peer));
      else resolve(Buffer.concat(parts));
    });
    return promise.finally(() => {
      clearTimeout(timer);
      cancelled.removeEventListener('abort', onLost);
      this.onPart.delete(subject);
    });
  }
}
