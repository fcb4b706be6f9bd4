import { isUser } from '../../../../shared/contract/address';
import type { Receipt } from '../../../../shared/contract/agents/turns';
import { errorData, MusterError } from '../../../../shared/contract/errors';
import { excerpt } from '../../../../shared/util/text';
import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { RemoteSender } from '../../../agents/outbox-entry';
import type { Database } from '../../../store/database';
import type { Delivery } from '../../teams/messages/delivery';
import type { Policies } from '../../teams/policies';
import type { Authorizer } from '../authorizer';
import type { Link } from '../link';
import { agentHops, type Payload, type PayloadInput, type Received } from '../streams/payloads';
import type { StreamWriter } from '../streams/writer';
import { addressOf } from './recipients';

/** In an outbox, a message from another host has the id `mesh:PEER:ID`. */
const OUTBOX_ID = /^mesh:(.+):(.+)$/;

interface MessageReceiverDeps {
  db: Database;
  link: Link;
  writer: StreamWriter;
  authorizer: Authorizer;
  agents: Agents;
  policies: Policies;
  delivery: Delivery;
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
    this.deps.writer.send('receipt', received.peer, { ...receipt, re: received.payload.id });
  }

  /** Passes a receipt on if its message came from another host. */
  forwardReceipt({ id, state, reason }: Receipt): void {
    const [, peer, re] = OUTBOX_ID.exec(id) ?? [];
    if (peer && re && state !== 'sent')
      this.deps.writer.send('receipt', peer, { re, state, reason: reason && excerpt(reason, 1000) });
  }

  reply(from: AgentHandle, { peer, messageId }: RemoteSender, text: string, hops: number, isNote: boolean): void {
    this.deps.writer.send('answer', peer, { from: from.record.name, re: messageId, text, hops, isNote });
  }

  /** Returns why the message has to wait, if it does. Throws if it is refused. */
  private queue({ peer, payload: { id, to, from, text, hops, isAwaited } }: Received<'message'>): string | undefined {
    const { db, link, authorizer, agents, policies, delivery } = this.deps;
    const agent = agents.find(to);
    const { name } = agent.record;
    const message = { id: `mesh:${peer}:${id}`, text, from: addressOf(peer, from) };
    const isFromUser = isUser(message.from);
    const refusal = authorizer.refusal(peer, 'send', agent);
    if (refusal) throw new MusterError('forbidden', refusal);
    if (!isFromUser && policies.isClosed(agent))
      throw new MusterError('forbidden', `${name} takes no messages from outside its family.`);
    if (agent.status === 'exited') throw new MusterError('not-running', `${name} has exited; resume it first.`);
    if (agent.outbox.isFull) throw new MusterError('invalid', `The queue of ${name} is full; try again later.`);
    if (isFromUser) {
      agent.outbox.add(message);
      db.afterCommit(() => link.inBackground(agent.wake()));
    } else {
      const replyTo = [{ to: { remote: { peer, messageId: id, asker: message.from, isAwaited } }, next: [] }];
      delivery.deliver(agent, { ...message, routing: { replyTo, hops: agentHops(hops) } }, { wakes: true });
    }
    return agent.outbox.reason;
  }
}
