import { randomUUID } from 'node:crypto';
import type { Msg } from '@nats-io/transport-node';
import { z } from 'zod';
import { isRemote } from '../../../shared/contract/address';
import { type Agent, agentSchema } from '../../../shared/contract/agents/schemas';
import type { Command, CommandName } from '../../../shared/contract/command';
import { fromReply, MusterError, type Reply, toReply } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import type { Dispatcher } from '../../core/dispatcher';
import { parseJson } from '../../platform/lines';
import type { Link } from './link';
import { parsePeerResult } from './peer-results';
import { onWire } from './presence-payload';
import { peerOf, type Subjects } from './subjects';

/** Half of what the server buffers for a client before it disconnects that client. */
const MAX_REPLY_BYTES = 32_000_000;
/** How many commands one peer may have running at once. */
const MAX_SERVED = 256;
/** Longer than any command that a peer runs, so it only ends the wait for a reply that was lost. */
const REPLY_MS = 900_000;

const callSchema = z.object({ name: z.string(), input: z.unknown() });
const replySchema = z.union([
  z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
  z.object({ value: z.unknown() }),
]);

export const offline = (peer: string): MusterError =>
  new MusterError('offline', `${peer} is offline, or this host is cut off from the mesh.`);

interface CallsDeps {
  /** This host's name. */
  name: string;
  link: Link;
  subjects: Subjects;
  commands: Dispatcher;
  /** Aborts when the peer goes offline or reconnects. */
  whileOnline(peer: string): AbortSignal;
  /** Sends this host's pending changes to its peers. */
  flushPresence(): void;
  isClosed(): boolean;
  onError(error: unknown): void;
}

/** Sends commands to peers, and serves theirs. A reply comes in parts, and an empty part ends it. */
export class Calls {
  private readonly deps: CallsDeps;
  private readonly pending = new Map<string, (part: Uint8Array) => void>();
  private readonly served = new Map<string, number>();

  constructor(deps: CallsDeps) {
    this.deps = deps;
  }

  open(): void {
    const { link, subjects, name } = this.deps;
    link.listen(subjects.direct('call', name, '*'), (message) => void this.serve(message).catch(this.deps.onError));
    link.listen(`${subjects.direct('reply', name, '*')}.*`, ({ subject, data }) => this.pending.get(subject)?.(data));
  }

  async request<Declared extends Command>(
    peer: string,
    command: Declared,
    input: z.input<Declared['input']>,
    signal?: AbortSignal,
  ): Promise<z.output<Declared['output']>> {
    const { link, subjects, name, whileOnline } = this.deps;
    const online = whileOnline(peer);
    if (online.aborted) throw offline(peer);
    const replyTo = `${subjects.direct('reply', name, peer)}.${randomUUID()}`;
    if (!link.publish(subjects.direct('call', peer, name), JSON.stringify({ name: command.name, input }), replyTo))
      throw link.maxBytes > 0 ? new MusterError('too-large', 'That is more than the server takes.') : offline(peer);

    const { promise, resolve, reject } = Promise.withResolvers<Uint8Array[]>();
    const parts: Uint8Array[] = [];
    const lost = (): void =>
      reject(new MusterError('uncertain', `${peer} went offline before it answered, and may have done it.`));
    const deadline = setTimeout(lost, REPLY_MS);
    const cancelled = AbortSignal.any([online, ...(signal ? [signal] : [])]);
    cancelled.addEventListener('abort', lost);
    let bytes = 0;
    this.pending.set(replyTo, (part) => {
      bytes += part.length;
      if (part.length > 0 && bytes <= MAX_REPLY_BYTES) parts.push(part.slice());
      else if (bytes === 0) reject(offline(peer));
      else resolve(parts);
    });
    const whole = await promise.finally(() => {
      clearTimeout(deadline);
      cancelled.removeEventListener('abort', lost);
      this.pending.delete(replyTo);
    });
    const reply = parse(replySchema, parseJson(Buffer.concat(whole).toString())) as Reply<unknown>;
    return parsePeerResult(command, fromReply(reply));
  }

  private async serve(message: Msg): Promise<void> {
    const { link, subjects, name, isClosed, flushPresence } = this.deps;
    const [kind, to, sender] = subjects.tokens(message.subject);
    const peer = peerOf(sender);
    const { reply: replyTo } = message;
    // Without these checks, a peer could make this host publish on any subject.
    if (kind !== 'call' || to !== name || !peer || isRemote(peer)) return;
    if (!replyTo?.startsWith(`${subjects.direct('reply', peer, name)}.`)) return;

    const reply = await toReply(() => this.run(peer, parse(callSchema, parseJson(message.string()))));
    if (isClosed()) return;
    // The caller's roster then shows what the command did.
    flushPresence();
    const tooLarge = { error: { code: 'too-large', message: `The answer of ${name} is larger than 32 MB.` } };
    let data = Buffer.from(JSON.stringify(reply));
    if (data.length > MAX_REPLY_BYTES) data = Buffer.from(JSON.stringify(tooLarge));
    for (let start = 0; start < data.length && link.maxBytes > 0; start += link.maxBytes)
      link.publish(replyTo, data.subarray(start, start + link.maxBytes));
    link.publish(replyTo, '');
  }

  private async run(peer: string, { name, input }: z.output<typeof callSchema>): Promise<unknown> {
    const count = (more: number): number => this.served.set(peer, (this.served.get(peer) ?? 0) + more).get(peer) ?? 0;
    try {
      if (count(1) > MAX_SERVED) throw new MusterError('in-use', `${peer} has too many commands under way.`);
      const { commands } = this.deps;
      const result: unknown = await commands.call(name as CommandName, input, { kind: 'peer', peer });
      return commands.find(name).output === agentSchema ? onWire(result as Agent) : result;
    } finally {
      count(-1);
    }
  }
}
