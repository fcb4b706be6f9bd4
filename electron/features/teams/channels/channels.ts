import { FROM_USER } from '../../../../shared/contract/address';
import type { CommandParams, CommandResults } from '../../../../shared/contract/command';
import { DEFAULT_CHANNEL } from '../../../../shared/contract/teams/constants';
import type { Channel, Post } from '../../../../shared/contract/teams/schemas';
import { keyOf, type TeamActor } from '../actor';
import type { Scopes } from '../scopes';
import type { PostStore, StoredPost } from './post-store';
import type { PostPublisher } from './publisher';
import type { Readers } from './readers';
import { PAGE_POSTS, type UnreadPosts } from './unread-posts';

const describe = ({ seq, at, channel, workspaceId, from, text }: Post): Post => ({
  seq,
  at,
  channel,
  workspaceId,
  from,
  text,
});

interface ChannelsDeps {
  posts: PostStore;
  scopes: Scopes;
  readers: Readers;
  unreadPosts: UnreadPosts;
  publisher: PostPublisher;
}

/** Lists, posts to and reads channels, for the user or for an agent. */
export class Channels {
  private readonly deps: ChannelsDeps;

  constructor(deps: ChannelsDeps) {
    this.deps = deps;
  }

  list(workspaceId: string | undefined): Channel[] {
    const { posts, scopes, readers } = this.deps;
    const scope = { workspaceId };
    const lastSeqs = posts.lastSeqByChannel(scopes.withRepository(workspaceId));
    return [...new Set([DEFAULT_CHANNEL, ...readers.channelsIn(scope), ...lastSeqs.keys()])].sort().map((name) => ({
      name,
      readers: readers.namesOf(name, scope),
      lastSeq: lastSeqs.get(name) ?? 0,
    }));
  }

  async post(
    actor: TeamActor,
    { channel, text, key: givenKey, ...wanted }: CommandParams<'channel.post'>,
  ): Promise<CommandResults['channel.post']> {
    const { posts, scopes, readers, publisher } = this.deps;
    const { self } = actor;
    const workspaceId = await scopes.workspaceOf(actor, wanted);
    const key = keyOf(actor, givenKey);
    const write = (): StoredPost => {
      const scope = scopes.choose(workspaceId, readers.of(channel, {}));
      if (self) return publisher.postAs({ ...actor, self }, { channel, text, key }, scope);
      const routing = { replyTo: [{ to: { channel, scope }, next: [] }], hops: 0 };
      return publisher.publish({ channel, text, from: FROM_USER, ...scope }, { key, routing });
    };
    const post = posts.findByKey(key) ?? write();
    return {
      ...describe(post),
      workspace: scopes.nameOf(post.workspaceId),
      missed: readers.missedMentions(post, self),
    };
  }

  async read(
    actor: TeamActor,
    { channel, after, ...wanted }: CommandParams<'channel.read'>,
  ): Promise<CommandResults['channel.read']> {
    const { posts, scopes, unreadPosts } = this.deps;
    const { self } = actor;
    const workspaceId = await scopes.workspaceOf(actor, wanted);
    const scope = scopes.withRepository(workspaceId ?? undefined);
    if (self) {
      const { given, hasMore } = unreadPosts.read(self, channel, after, scope);
      return { posts: given.map(describe), hasMore };
    }
    if (after === undefined) return { posts: posts.last(channel, PAGE_POSTS, scope).map(describe), hasMore: false };
    const page = posts.after(channel, after, PAGE_POSTS, scope);
    return { posts: page.map(describe), hasMore: page.length === PAGE_POSTS };
  }
}
