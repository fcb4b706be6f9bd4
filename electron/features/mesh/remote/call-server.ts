import type { Msg } from '@nats-io/transport-node';
import { z } from 'zod';
import { isRemote } from '../../../../shared/contract/address';
import { type Agent, agentSchema } from '../../../../shared/contract/agents/schemas';
import type { CommandName } from '../../../../shared/contract/command';
import { MusterError, toReply } from '../../../../shared/contract/errors';
import { parse } from '../../../../shared/contract/parse';
import type { Dispatcher } from '../../../core/dispatcher';
import { parseJson } from '../../../platform/lines';
import type { Link } from '../link';
import type { Announcer } from '../presence/announcer';
import { toWire } from '../presence/payloads';
import { peerOf } from '../subjects';
import { MAX_REPLY_BYTES } from './call-client';

const MAX_RUNNING_PER_PEER = 256;

const callSchema = z.object({ name: z.string(), input: z.unknown() });

/** Runs the commands that other hosts call. */
export class CallServer {
  private readonly link: Link;
  private readonly commands: Dispatcher;
  private readonly announcer: Announcer;
  private readonly runningByPeer = new Map<string, number>();

  constructor(link: Link, commands: Dispatcher, announcer: Announcer) {
    this.link = link;
    this.commands = commands;
    this.announcer = announcer;
  }

  subscribe(): void {
    const { link } = this;
    link.subscribe(link.subjects.direct('call', link.host, '*'), (message) => link.inBackground(this.serve(message)));
  }

  private async serve(message: Msg): Promise<void> {
    const { link } = this;
    const { subjects, host } = link;
    const [kind, to, sender] = subjects.tokens(message.subject);
    const peer = peerOf(sender);
    const { reply: replyTo } = message;
    // Without these checks, a peer could make this host publish on any subject.
    if (kind !== 'call' || to !== host || !peer || isRemote(peer)) return;
    if (!replyTo?.startsWith(`${subjects.direct('reply', peer, host)}.`)) return;

    const reply = await toReply(() => this.run(peer, parse(callSchema, parseJson(message.string()))));
    if (link.isClosed) return;
    // The caller's roster then shows what the command did by the time that the reply arrives.
    this.announcer.flush();
    const tooLarge = { error: { code: 'too-large', message: `The answer of ${host} is larger than 32 MB.` } };
    let data = Buffer.from(JSON.stringify(reply));
    if (data.length > MAX_REPLY_BYTES) data = Buffer.from(JSON.stringify(tooLarge));
    for (let start = 0; start < data.length && link.maxBytes > 0; start += link.maxBytes)
      link.publish(replyTo, data.subarray(start, start + link.maxBytes));
    link.publish(replyTo, '');
  }

  private async run(peer: string, { name, input }: z.output<typeof callSchema>): Promise<unknown> {
    const { commands, runningByPeer } = this;
    const running = (): number => runningByPeer.get(peer) ?? 0;
    if (running() >= MAX_RUNNING_PER_PEER) throw new MusterError('in-use', `${peer} has too many commands under way.`);
    runningByPeer.set(peer, running() + 1);
    try {
      const result: unknown = await commands.call(name as CommandName, input, { kind: 'peer', peer });
      return commands.find(name).output === agentSchema ? toWire(result as Agent) : result;
    } finally {
      runningByPeer.set(peer, running() - 1);
    }
  }
}
