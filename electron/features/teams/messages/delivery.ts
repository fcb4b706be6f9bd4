import type { AgentHandle } from '../../../agents/handle';
import { FROM_MUSTER } from '../../../agents/labels';
import type { Outgoing } from '../../../agents/outbox';
import type { ReplyRouting } from '../../../agents/outbox-entry';
import type { Members } from '../member';
import type { Policies } from '../policies';
import type { ListChanged } from '../team-events';

type TeamMessage = Outgoing & { routing: ReplyRouting };

export const blockedAnswerText = (sender: string): string => `The answer of ${sender} was blocked by a closed policy.`;

interface DeliveryDeps {
  members: Members;
  policies: Policies;
  listChanged: ListChanged;
}

/** Puts a team's messages into agents' outboxes. */
export class Delivery {
  private readonly deps: DeliveryDeps;

  constructor(deps: DeliveryDeps) {
    this.deps = deps;
  }

  /** Without `wakes`, an agent that was stopped gets the message when it is resumed. */
  deliver(to: AgentHandle, message: TeamMessage, { wakes = false } = {}): void {
    to.commit(() => {
      this.beforeQueueing(to, wakes);
      to.outbox.add(message);
    });
  }

  /** Call this in the transaction that queues a team's message. */
  beforeQueueing(to: AgentHandle, wakes: boolean): void {
    if (wakes && !to.record.launch) this.deps.members.change(to, { needsResume: undefined });
    this.deps.listChanged('messages');
  }

  note(to: AgentHandle, text: string, routing: ReplyRouting, place?: 'first'): void {
    this.deliver(to, { text, from: FROM_MUSTER, via: { kind: 'note' }, routing, place });
  }

  /** An answer needs no approval, but a closed policy stops it. */
  answer(from: AgentHandle, to: AgentHandle, message: Omit<TeamMessage, 'from'>): void {
    const { name } = from.record;
    if (this.deps.policies.maySee(from, to)) this.deliver(to, { ...message, from: name });
    else this.note(to, blockedAnswerText(name), message.routing);
  }

  answerFromRemote(to: AgentHandle, message: TeamMessage): void {
    if (!this.deps.policies.isClosed(to)) this.deliver(to, message);
    else this.note(to, blockedAnswerText(message.from), message.routing);
  }
}
