import { isUser } from '../../../../shared/contract/address';
import type { Scope } from '../../../../shared/contract/teams/schemas';
import type { Agents } from '../../../agents/agents';
import type { RemoteSender, ReplyRouting } from '../../../agents/outbox-entry';
import { mentions } from '../../teams/channels/mentions';
import type { StoredPost } from '../../teams/channels/post-store';
import type { PostPublisher } from '../../teams/channels/publisher';
import type { Families } from '../../teams/families';
import { leadsToAnyTask } from '../../teams/messages/reply-targets';
import type { RepositoryKeys } from '../repositories';
import type { MailStore } from '../streams/mail-store';
import { agentHops, type Received } from '../streams/payloads';
import type { StreamWriter } from '../streams/writer';
import { addressOf, type Recipient, type Recipients } from './recipients';

interface MeshPostsDeps {
  /** This host's name. */
  host: string;
  mail: MailStore;
  writer: StreamWriter;
  recipients: Recipients;
  repositories: RepositoryKeys;
  agents: Agents;
  families: Families;
  publisher: PostPublisher;
}

/** Channels across hosts. Each host keeps its own copy of a post, under its own number. */
export class MeshPosts {
  private readonly deps: MeshPostsDeps;

  constructor(deps: MeshPostsDeps) {
    this.deps = deps;
  }

  readersOf(channel: string, scope: Scope): string[] {
    return this.readers(channel, scope).map(({ name }) => name);
  }

  missedBy(post: StoredPost): string[] {
    const readers = this.readersOf(post.channel, post);
    const all = this.deps.recipients.find({}, () => true);
    return all.flatMap(({ name }) => (mentions(post.text, name) && !readers.includes(name) ? name : []));
  }

  send(post: StoredPost, { replyTo, hops }: ReplyRouting, answer?: { to: RemoteSender; isForAsker: boolean }): void {
    const { mail, writer, repositories } = this.deps;
    const { channel, from, text, senderId: askerId } = post;
    const readers = this.readers(channel, post);
    const pendingReplies = replyTo[0]?.next ?? [];
    const isOpen = leadsToAnyTask(pendingReplies) && readers.some(({ name }) => mentions(text, name));
    const addressees = (answer?.isForAsker ? [] : readers.map(({ peer }) => peer)).concat(answer?.to.peer ?? []);
    const id = writer.sendFor({ workspaceId: post.workspaceId, addressees }, 'post', channel, {
      from,
      text,
      hops,
      isAwaited: isOpen,
      re: answer?.to.messageId,
      isForAsker: answer?.isForAsker,
      repository: repositories.ofScope(post),
    });
    mail.saveSent({ id, askerId, pendingReplies, isOpen });
  }

  onPost({ peer, handle: channel, isBeforeJoin, payload }: Received<'post'>): void {
    const { host, mail, agents, families, publisher } = this.deps;
    const { id: messageId, text, isAwaited, isForAsker, repository } = payload;
    if (peer === host || isBeforeJoin) return;
    const question = mail.markAnswered(payload.re, peer);
    if (isForAsker && !question) return;

    const from = addressOf(peer, payload.from);
    const asker = agents.get(question?.askerId);
    const hops = isUser(from) ? 0 : agentHops(payload.hops);
    const remote = { peer, messageId, asker: from, isAwaited };
    const routing = { replyTo: [{ to: { channel, scope: { repository }, remote }, next: [] }], hops };
    const visibleTo = isForAsker ? (asker ? [families.idOf(asker)] : []) : undefined;
    // An answer needs no `send` permission, so it counts as one only if it comes from someone who was asked.
    const wasAsked = question && asker && (question.to || this.readersOf(channel, {}).includes(from));
    const answer = wasAsked
      ? { askerId: asker.record.id, routing: { replyTo: question.pendingReplies, hops, answerOf: from } }
      : undefined;
    publisher.publish({ channel, text, from, peer, families: visibleTo, repository }, { routing, answer });
  }

  private readers(channel: string, scope: Scope): Recipient[] {
    const all = this.deps.recipients.find(scope, ({ team }) => team?.channels.includes(channel) ?? false);
    return all.filter(({ isAllowed }) => isAllowed);
  }
}
