import { isUser } from '../../../../shared/contract/address';
import { MusterError } from '../../../../shared/contract/errors';
import type { AgentHandle } from '../../../agents/handle';
import type { ReplyRouting, ReplyTarget } from '../../../agents/outbox-entry';
import type { TeamActor } from '../actor';
import type { RunAfterCommit } from '../after-commit';
import type { PostDraft } from '../channels/post-store';
import type { PostPublisher } from '../channels/publisher';
import type { Members } from '../members';
import type { Policies } from '../policies';
import { type Messages, requireRoomInQueue } from './messages';
import { remoteSenderOf } from './reply-targets';

/** What the mesh needs in order to send a message to another host's agent. */
interface PreparedMessage {
  hops: number;
  /** The id of the message that it answers. */
  re?: string;
  /** The replies that are pending again once the sender has the answer. */
  pendingReplies: ReplyTarget[];
  /** Call this in the transaction that sends it. */
  recordSent?(): void;
}

/** A post's reference to one of this host's own. It has a `routing` only if it counts as the answer to a mention. */
interface PostReference {
  askerId: string | undefined;
  /** Only the asker's family may read the post. */
  isForAsker: boolean;
  routing: ReplyRouting | undefined;
}

interface RemoteMessagesDeps {
  members: Members;
  policies: Policies;
  messages: Messages;
  publisher: PostPublisher;
  runAfterCommit: RunAfterCommit;
}

/** Applies a team's rules to the messages and posts that go to other hosts, and to those that come from them. */
export class RemoteMessages {
  private readonly deps: RemoteMessagesDeps;

  constructor(deps: RemoteMessagesDeps) {
    this.deps = deps;
  }

  /** Throws unless the caller may write to the agent with the address `name`. */
  prepare(actor: TeamActor, name: string, text: string, isAnswer: boolean | undefined): PreparedMessage {
    const { policies, messages } = this.deps;
    const { self } = actor;
    if (!self) return { hops: 0, pendingReplies: [] };
    const question = messages.pendingReplies(self).find((target) => remoteSenderOf(target)?.asker === name);
    const isOutsideSandbox = self.record.settings.mode === 'sandbox';
    const recipient = { subject: name, name, isWaiting: question !== undefined, isStranger: true, isOutsideSandbox };
    policies.requireMayMessage({ ...actor, self }, recipient, text);
    const answered = isAnswer ? question : undefined;
    return {
      hops: messages.nextHops(self),
      re: answered && remoteSenderOf(answered)?.messageId,
      pendingReplies: isAnswer ? [] : messages.carriedBy({ ...actor, self }),
      recordSent() {
        if (answered) messages.removePending(self, answered);
        messages.recordSent(self, name, text);
      },
    };
  }

  /** Throws if the agent cannot take the message. */
  queue(agent: AgentHandle, message: { id: string; text: string; from: string }, routing: ReplyRouting): void {
    const { policies, messages, runAfterCommit } = this.deps;
    const { name } = agent.record;
    const isFromUser = isUser(message.from);
    if (!isFromUser && policies.isClosed(agent))
      throw new MusterError('forbidden', `${name} takes no messages from outside its family.`);
    if (agent.status === 'exited') throw new MusterError('not-running', `${name} has exited; resume it first.`);
    requireRoomInQueue(agent);
    if (!isFromUser) return messages.deliver(agent, { ...message, routing }, { wakes: true });
    agent.outbox.add(message);
    runAfterCommit(() => agent.wake());
  }

  answer(askerId: string | undefined, message: { from: string; text: string; routing: ReplyRouting }): void {
    const asker = this.deps.members.byId(askerId);
    if (asker) this.deps.messages.answerFromRemote(asker, { ...message, via: { kind: 'answer' } });
  }

  note(askerId: string, text: string, routing: ReplyRouting): void {
    const asker = this.deps.members.byId(askerId);
    if (asker) this.deps.messages.note(asker, text, routing);
  }

  post(draft: PostDraft, routing: ReplyRouting, re: PostReference): void {
    const { members, publisher } = this.deps;
    const asker = members.byId(re.askerId);
    const families = re.isForAsker ? (asker ? [members.familyIdOf(asker)] : []) : undefined;
    const answer = asker && re.routing && { askerId: re.askerId, routing: re.routing };
    publisher.publish({ ...draft, families }, { routing, answer });
  }
}
