import type { Scope } from '../../../../shared/contract/teams/schemas';
import type { RemoteSender, ReplyRouting } from '../../../agents/outbox-entry';
import { mentions } from '../../teams/channels/mentions';
import type { StoredPost } from '../../teams/channels/post-store';
import type { RemoteMessages } from '../../teams/messages/remote-messages';
import { leadsToAnyTask } from '../../teams/messages/reply-targets';
import { addressOf } from '../presence/peer-agents';
import type { Peers, Recipient } from '../presence/peers';
import type { RepositoryKeys } from '../repositories';
import type { MailStore } from '../streams/mail-store';
import { hopsFrom, type Received } from '../streams/payloads';
import type { Streams } from '../streams/streams';

interface MeshPostsDeps {
  mail: MailStore;
  streams: Streams;
  peers: Peers;
  repositories: RepositoryKeys;
  remoteMessages: RemoteMessages;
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
    const readers = post.reach ? [] : this.readersOf(post.channel, post);
    const all = this.deps.peers.recipients(undefined, () => true);
    return all.flatMap(({ name }) => (mentions(post.text, name) && !readers.includes(name) ? name : []));
  }

  send(post: StoredPost, { replyTo, hops }: ReplyRouting, answer?: { to: RemoteSender; isForAsker: boolean }): void {
    const { mail, streams, repositories } = this.deps;
    const { channel, from, text, senderId: askerId } = post;
    const readers = this.readers(channel, post);
    const pendingReplies = replyTo[0]?.next ?? [];
    const isOpen = leadsToAnyTask(pendingReplies) && readers.some(({ name }) => mentions(text, name));
    const addressees = (answer?.isForAsker ? [] : readers.map(({ peer }) => peer)).concat(answer?.to.peer ?? []);
    const { id } = streams.sendFor({ workspaceId: post.workspaceId, addressees }, 'post', channel, {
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
    const { mail, streams, remoteMessages } = this.deps;
    const { id: messageId, text, isAwaited, isForAsker, repository } = payload;
    if (peer === streams.host || isBeforeJoin) return;
    const question = mail.markAnswered(payload.re, peer);
    if (isForAsker && !question) return;

    const from = addressOf(peer, payload.from);
    const hops = hopsFrom(from, payload.hops);
    const remote = { peer, messageId, asker: from, isAwaited };
    const routing = { replyTo: [{ to: { channel, scope: { repository }, remote }, next: [] }], hops };
    // An answer needs no `send` permission, so it counts as one only if it comes from someone who was asked.
    const wasAsked = question && (question.to || this.readersOf(channel, {}).includes(from));
    remoteMessages.post({ channel, text, from, peer, repository }, routing, {
      askerId: question?.askerId,
      isForAsker,
      routing: wasAsked ? { replyTo: question.pendingReplies, hops, answerOf: from } : undefined,
    });
  }

  private readers(channel: string, scope: Scope): Recipient[] {
    const { peers, repositories } = this.deps;
    const all = peers.recipients(repositories.ofScope(scope), ({ team }) => team?.channels.includes(channel) ?? false);
    return all.filter(({ isAllowed }) => isAllowed);
  }
}
