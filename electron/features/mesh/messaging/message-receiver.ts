import type { Receipt } from '../../../../shared/contract/agents/turns';
import { errorData, MusterError } from '../../../../shared/contract/errors';
import { excerpt } from '../../../../shared/util/text';
import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { RemoteSender } from '../../../agents/outbox-entry';
import type { RemoteMessages } from '../../teams/messages/remote-messages';
import type { Authorizer } from '../authorizer';
import { addressOf } from '../presence/peer-agents';
import { agentHops, type Payload, type PayloadInput, type Received } from '../streams/payloads';
import type { Streams } from '../streams/streams';

/** In an outbox, a message from another host has the id `mesh:PEER:ID`. */
const OUTBOX_ID = /^mesh:(.+):(.+)$/;

interface MessageReceiverDeps {
  streams: Streams;
  authorizer: Authorizer;
  agents: Agents;
  remoteMessages: RemoteMessages;
}

/** Queues the messages that other members send to this host's agents, and sends back their receipts and answers. */
export class MessageReceiver {
  private readonly deps: MessageReceiverDeps;

  constructor(deps: MessageReceiverDeps) {
    this.deps = deps;
  }

  onMessage(received: Received<'message'>): void {
    let receipt: Omit<PayloadInput<'receipt'>, 're'>;
    try {
      receipt = { state: 'queued', reason: this.queue(received) };
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      const { code, message } = errorData(error);
      receipt = { state: 'failed', reason: message, code: code as Payload<'receipt'>['code'] };
    }
    this.deps.streams.send('receipt', received.peer, { ...receipt, re: received.payload.id });
  }

  /** Passes a receipt on if its message came from another host. */
  forwardReceipt({ id, state, reason }: Receipt): void {
    const [, peer, re] = OUTBOX_ID.exec(id) ?? [];
    if (peer && re && state !== 'sent')
      this.deps.streams.send('receipt', peer, { re, state, reason: reason && excerpt(reason, 1000) });
  }

  reply(from: AgentHandle, { peer, messageId }: RemoteSender, text: string, hops: number, isNote: boolean): void {
    this.deps.streams.send('answer', peer, { from: from.record.name, re: messageId, text, hops, isNote });
  }

  /** Returns why the message has to wait, if it does. Throws if it is refused. */
  private queue({ peer, payload: { id, to, from, text, hops, isAwaited } }: Received<'message'>): string | undefined {
    const { authorizer, agents, remoteMessages } = this.deps;
    const agent = agents.find(to);
    const refusal = authorizer.refusal(peer, 'send', agent);
    if (refusal) throw new MusterError('forbidden', refusal);
    const asker = addressOf(peer, from);
    const replyTo = [{ to: { remote: { peer, messageId: id, asker, isAwaited } }, next: [] }];
    remoteMessages.queue(agent, { id: `mesh:${peer}:${id}`, text, from: asker }, { replyTo, hops: agentHops(hops) });
    return agent.outbox.reason;
  }
}
