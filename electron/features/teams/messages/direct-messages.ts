import type { Receipt } from '../../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import type { AgentHandle } from '../../../agents/handle';
import { userOf } from '../../../core/actor';
import { type AgentActor, forbidden, keyOf, type TeamActor } from '../actor';
import type { Families } from '../families';
import type { Policies } from '../policies';
import type { Delivery } from './delivery';
import type { PendingReplies } from './pending-replies';

interface DirectMessagesDeps {
  families: Families;
  policies: Policies;
  pendingReplies: PendingReplies;
  delivery: Delivery;
}

/** Sends a message from the user or from an agent to one agent of this host. */
export class DirectMessages {
  private readonly deps: DirectMessagesDeps;

  constructor(deps: DirectMessagesDeps) {
    this.deps = deps;
  }

  async send(actor: TeamActor, to: AgentHandle, params: CommandParams<'agent.send'>): Promise<Receipt> {
    const { pendingReplies, delivery } = this.deps;
    const { self } = actor;
    const id = keyOf(actor, params.id);
    if (!self) return to.send(actor.peer ? { ...params, id } : params, { from: userOf(actor) });
    const known = id && to.outbox.receipt(id);
    if (known) return known;
    const { id: recipientId, name } = to.record;
    if (to === self) throw new MusterError('invalid', `${name} cannot send a message to itself.`);
    const question = pendingReplies.of(self).find((target) => 'agent' in target.to && target.to.agent === recipientId);
    this.requireAllowed({ ...actor, self }, to, params.text, question !== undefined);
    if (to.outbox.isFull) throw new MusterError('invalid', `The queue of ${name} is full; try again later.`);

    const asAnswer = { replyTo: question?.next ?? [], hops: pendingReplies.nextHops(self), answerOf: self.record.id };
    const envelope = params.isAnswer
      ? ({ via: { kind: 'answer' }, routing: asAnswer } as const)
      : { routing: pendingReplies.questionRouting({ ...actor, self }) };
    return to.send({ ...params, id }, { from: self.record.name, ...envelope }, () => {
      if (params.isAnswer && question) pendingReplies.remove(self, question);
      pendingReplies.recordSent(self, recipientId, params.text);
      delivery.beforeQueueing(to, true);
    });
  }

  /** Writing to an agent that waits for a reply needs no approval. */
  private requireAllowed(actor: AgentActor, to: AgentHandle, text: string, isAwaited: boolean): void {
    const { families, policies } = this.deps;
    const { self } = actor;
    const { id, name } = to.record;
    if (families.areRelated(self, to)) return;
    if (policies.isClosed(to)) throw forbidden(self, `${name} takes no messages from outside its family`);
    const request = { subject: `message ${id}`, title: `Wants to send a message to ${name}`, summary: text };
    if (!isAwaited || policies.isClosed(self)) policies.require(actor, 'messaging', request);
  }
}
