import type { Scope } from '../../../../shared/contract/teams/schemas';
import { listed } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import type { RemoteSender, ReplyAddress, ReplyRouting, ReplyTarget } from '../../../agents/outbox-entry';
import type { Database } from '../../../store/database';
import { type AgentActor, forbidden } from '../actor';
import type { Families } from '../families';
import type { Members } from '../member';
import type { Delivery } from '../messages/delivery';
import type { PendingReplies } from '../messages/pending-replies';
import { remoteSenderOf } from '../messages/reply-targets';
import type { Policies } from '../policies';
import type { MeshLink } from '../remote-teams';
import type { ListChanged } from '../team-events';
import { asMessage, messageIdOf } from './post-message';
import type { PostDraft, PostStore, StoredPost } from './post-store';
import type { Readers } from './readers';

interface PublishOptions {
  key?: string;
  /** For the agents that the post mentions. */
  routing: ReplyRouting;
  /** Set if the post answers a mention. The asker gets it as a message, with this routing. */
  answer?: { askerId: string | undefined; remote?: RemoteSender; routing: ReplyRouting };
}

interface PostPublisherDeps {
  db: Database;
  posts: PostStore;
  members: Members;
  families: Families;
  policies: Policies;
  readers: Readers;
  delivery: Delivery;
  pendingReplies: PendingReplies;
  meshLink: MeshLink;
  listChanged: ListChanged;
}

/** For a reader that may not post to the channel, and so answers only the writer. */
function toWriterOnly(targets: ReplyTarget[], { senderId }: StoredPost): ReplyTarget[] {
  return targets.flatMap((target): ReplyTarget[] => {
    const remote = remoteSenderOf(target);
    if (remote) return [{ to: { remote }, next: [] }];
    return senderId ? [{ ...target, to: { agent: senderId } }] : [];
  });
}

/** Stores a post once, and queues it for the agents that it mentions or answers. Others get it with their next turn. */
export class PostPublisher {
  private readonly deps: PostPublisherDeps;

  constructor(deps: PostPublisherDeps) {
    this.deps = deps;
  }

  /** An agent's own post. It leaves the agent's family only if the policy or the user allows that. */
  postAs(
    actor: AgentActor,
    { channel, text, key }: { channel: string; text: string; key?: string },
    scope: Scope,
  ): StoredPost {
    const { db, members, families, policies, readers, pendingReplies } = this.deps;
    const { self } = actor;
    const { id, name } = self.record;
    const { publish } = members.get(self);
    if (!publish.includes(channel))
      throw forbidden(self, `it may post only to ${listed(publish.map((own) => `#${own}`)) || 'no channel'}`);
    const outsiders = readers.outsiders(self, channel, scope);
    const level = policies.of(self).messaging;
    const leavesFamily = level === 'open' || (level !== 'closed' && outsiders.length > 0);
    if (leavesFamily)
      policies.require(actor, 'messaging', {
        subject: `post ${channel}`,
        title: `Wants to post to #${channel}`,
        summary: text,
        detail: `Read outside its family by ${listed(outsiders)}`,
      });
    const family = families.idOf(self);
    const target = { to: { channel, asker: id, family, scope }, next: pendingReplies.carriedBy(actor) };
    const draft = { channel, text, from: name, senderId: id, families: leavesFamily ? undefined : [family], ...scope };
    return db.transaction(() => {
      pendingReplies.recordSent(self, `#${channel}`, text);
      return this.publish(draft, { key, routing: { replyTo: [target], hops: pendingReplies.nextHops(self) } });
    });
  }

  /** An answer needs no approval, so it goes no further than the asker's family unless the policy is open. */
  answerMention(
    agent: AgentHandle,
    to: Extract<ReplyAddress, { channel: string }>,
    text: string,
    routing: ReplyRouting,
  ): void {
    const { members, families, policies } = this.deps;
    const { id, name, workspaceId } = agent.record;
    const { channel, scope = { workspaceId } } = to;
    if (!members.get(agent).publish.includes(channel)) return;
    const level = policies.of(agent).messaging;
    const family = families.idOf(agent);
    const audience = to.family && level !== 'closed' ? [family, to.family] : [family];
    const remote = level === 'closed' ? undefined : to.remote;
    this.publish(
      { channel, text, from: name, senderId: id, families: level === 'open' ? undefined : audience, ...scope },
      {
        routing: { replyTo: [{ to: { channel, asker: id, family, scope }, next: [] }], hops: routing.hops },
        answer: { askerId: to.asker, remote, routing: { ...routing, answerOf: id } },
      },
    );
  }

  publish(draft: PostDraft, options: PublishOptions): StoredPost {
    const { db, posts, members, meshLink, listChanged } = this.deps;
    const { key, routing, answer } = options;
    return db.transaction(() => {
      const post = posts.add(draft, key);
      for (const agent of members.all()) if (agent.record.id !== post.senderId) this.deliver(agent, post, options);
      const remoteAnswer = answer?.remote && { to: answer.remote, isForAsker: post.families !== undefined };
      if (!post.peer && (remoteAnswer || !post.families)) meshLink.current?.posts.send(post, routing, remoteAnswer);
      listChanged('posts');
      return post;
    });
  }

  private deliver(agent: AgentHandle, post: StoredPost, { routing: { replyTo, hops }, answer }: PublishOptions): void {
    const { members, policies, readers, delivery } = this.deps;
    const { channels, publish } = members.get(agent);
    const message = { id: messageIdOf(post), ...asMessage(post) };
    const isAsker = answer !== undefined && agent.record.id === answer.askerId;
    // A peer may answer an agent that it may not otherwise send to.
    const isRemoteAnswer = isAsker && post.peer !== undefined && !policies.isClosed(agent);
    if (!isRemoteAnswer && !readers.mayRead(agent, post)) return;
    if (isAsker) return delivery.deliver(agent, { ...message, routing: answer.routing });
    if (!channels.includes(post.channel)) return;
    if (readers.isMentioned(agent, post) && !agent.outbox.isFull) {
      const routing = { replyTo: publish.includes(post.channel) ? replyTo : toWriterOnly(replyTo, post), hops };
      delivery.deliver(agent, { ...message, routing }, { wakes: true });
    } else if (agent.isConnected) {
      // Some providers take posts between turns.
      agent.processPending();
    }
  }
}
