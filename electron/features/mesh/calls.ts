import { randomUUID } from 'node:crypto';
import type { Msg } from '@nats-io/transport-node';
import { z } from 'zod';
import { isRemote } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandInput, CommandName, CommandResults } from '../../../shared/contract/command';
import { fromReply, MusterError, type Reply, toReply } from '../../../shared/contract/errors';
import { parse } from '../../../shared/contract/parse';
import { parseJson } from '../../platform/lines';
import type { Member } from './member';
import { onWire } from './presence-payload';
import { peerOf } from './subjects';

/** Half of what a server holds for a reader before it cuts it off. */
const MAX_REPLY_BYTES = 32_000_000;
const MAX_SERVED = 256;
/** Longer than any command that a peer runs, so it only ends the wait for a reply that was lost. */
const REPLY_MS = 900_000;

export const ANSWERS_WITH_AGENT = /^(agent\.(?!send)|queue\.(?!read))/;

const callSchema = z.object({ name: z.string(), input: z.unknown() });
const replySchema = z.union([
  z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
  z.object({ value: z.unknown() }),
]);

export const offline = (peer: string): MusterError =>
  new MusterError('offline', `${peer} is offline, or this host is cut off from the mesh.`);

/** Commands by request and reply, in both directions. A reply comes in parts, and an empty one ends it. */
export class Calls {
  private readonly member: Member;
  private readonly pending = new Map<string, (part: Uint8Array) => void>();
  private readonly served = new Map<string, number>();

  constructor(member: Member) {
    this.member = member;
  }

  open(): void {
    const { link, subjects, name } = this.member;
    link.listen(subjects.direct('call', name, '*'), (message) => this.member.inBackground(this.serve(message)));
    link.listen(`${subjects.direct('reply', name, '*')}.*`, ({ subject, data }) => this.pending.get(subject)?.(data));
  }

  async request<Name extends CommandName>(
    peer: string,
    name: Name,
    input: CommandInput<Name>,
    signal?: AbortSignal,
  ): Promise<CommandResults[Name]> {
    const { link, subjects, peers } = this.member;
    const heard = peers.whileHeard(peer);
    if (heard.aborted) throw offline(peer);
    const replyTo = `${subjects.direct('reply', this.member.name, peer)}.${randomUUID()}`;
    if (!link.publish(subjects.direct('call', peer, this.member.name), JSON.stringify({ name, input }), replyTo))
      throw link.maxBytes > 0 ? new MusterError('too-large', 'That is more than the server takes.') : offline(peer);

    const { promise, resolve, reject } = Promise.withResolvers<Uint8Array[]>();
    const parts: Uint8Array[] = [];
    const lost = (): void =>
      reject(new MusterError('uncertain', `${peer} went offline before it answered, and may have done it.`));
    const deadline = setTimeout(lost, REPLY_MS);
    const over = AbortSignal.any([heard, ...(signal ? [signal] : [])]);
    over.addEventListener('abort', lost);
    let bytes = 0;
    this.pending.set(replyTo, (part) => {
      bytes += part.length;
      if (part.length > 0 && bytes <= MAX_REPLY_BYTES) parts.push(part.slice());
      else if (bytes === 0) reject(offline(peer));
      else resolve(parts);
    });
    const whole = await promise.finally(() => {
      clearTimeout(deadline);
      over.removeEventListener('abort', lost);
      this.pending.delete(replyTo);
    });
    return fromReply(parse(replySchema, parseJson(Buffer.concat(whole).toString())) as Reply<CommandResults[Name]>);
  }

  private async serve(message: Msg): Promise<void> {
    const { link, subjects, name, announcer } = this.member;
    const [kind, to, sender] = subjects.tokens(message.subject);
    const peer = peerOf(sender);
    const { reply: replyTo } = message;
    // Or a peer could have this host publish where it likes.
    if (kind !== 'call' || to !== name || !peer || isRemote(peer)) return;
    if (!replyTo?.startsWith(`${subjects.direct('reply', peer, name)}.`)) return;

    const reply = await toReply(() => this.run(peer, parse(callSchema, parseJson(message.string()))));
    if (this.member.isDisposed) return;
    // The caller's roster then shows what the command did.
    announcer.flush();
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
      const result = await this.member.mesh.around.callFor(peer, name as CommandName, input);
      return ANSWERS_WITH_AGENT.test(name) ? onWire(result as Agent) : result;
    } finally {
      count(-1);
    }
  }
}
