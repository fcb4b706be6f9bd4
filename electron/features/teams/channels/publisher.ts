import type { Scope } from '../../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../../agents/handle';
import type { RemoteSender, ReplyRouting, ReplyTarget } from '../../../agents/outbox-entry';
import type { Database } from '../../../store/database';
import type { AgentActor } from '../actor';
import type { Messages } from '../messages/messages';
import { remoteSenderOf } from '../messages/reply-targets';
import type { MeshLink } from '../remote-teams';
import { asMessage, messageIdOf } from './post-message';
import type { PostDraft, PostStore, StoredPost } from './post-store';
import type { ChannelAddress, Readers } from './readers';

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
  readers: Readers;
  messages: Messages;
  meshLink: MeshLink;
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

  postAs(
    actor: AgentActor,
    { channel, text, key }: { channel: string; text: string; key?: string },
    scope: Scope,
  ): StoredPost {
    const { db, readers, messages } = this.deps;
    const { self } = actor;
    const { id, name } = self.record;
    const { family, families, reach } = readers.audienceOfPost(actor, channel, text, scope);
    const target = { to: { channel, asker: id, family, scope }, next: messages.carriedBy(actor) };
    const draft = { channel, text, from: name, senderId: id, families, reach, ...scope };
    return db.transaction(() => {
      messages.recordSent(self, `#${channel}`, text);
      return this.publish(draft, { key, routing: { replyTo: [target], hops: messages.nextHops(self) } });
    });
  }

  answerMention(agent: AgentHandle, to: ChannelAddress, text: string, routing: ReplyRouting): void {
    const { id, name, workspaceId } = agent.record;
    const { channel, scope = { workspaceId } } = to;
    const audience = this.deps.readers.audienceOfAnswer(agent, to);
    if (!audience) return;
    const { family, families, reach, remote } = audience;
    this.publish(
      { channel, text, from: name, senderId: id, families, reach, ...scope },
      {
        routing: { replyTo: [{ to: { channel, asker: id, family, scope }, next: [] }], hops: routing.hops },
        answer: { askerId: to.asker, remote, routing: { ...routing, answerOf: id } },
      },
    );
  }

  publish(draft: PostDraft, options: PublishOptions): StoredPost {
    const { db, posts, meshLink } = this.deps;
    const { key, routing, answer } = options;
    return db.transaction(() => {
      const post = posts.add(draft, key);
      this.deliver(post, options);
      const remoteAnswer = answer?.remote && { to: answer.remote, isForAsker: post.families !== undefined };
      const isForAll = !post.families && !post.reach;
      if (!post.peer && (remoteAnswer || isForAll)) meshLink.current?.posts.send(post, routing, remoteAnswer);
      return post;
    });
  }

  private deliver(post: StoredPost, { routing: { replyTo, hops }, answer }: PublishOptions): void {
    const { readers, messages } = this.deps;
    const message = { id: messageIdOf(post), ...asMessage(post) };
    for (const { agent, as, mayPost } of readers.recipientsOf(post, answer?.askerId)) {
      if (as === 'asker' && answer) messages.deliver(agent, { ...message, routing: answer.routing });
      else if (as === 'mentioned') {
        const routing = { replyTo: mayPost ? replyTo : toWriterOnly(replyTo, post), hops };
        messages.deliver(agent, { ...message, routing }, { wakes: true });
      } else if (agent.isConnected) {
        // Some providers take posts between turns.
        agent.processPending();
      }
    }
  }
}
