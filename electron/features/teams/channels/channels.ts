import { FROM_USER } from '../../../../shared/contract/address';
import type { CommandParams, CommandResults } from '../../../../shared/contract/command';
import { DEFAULT_CHANNEL } from '../../../../shared/contract/teams/constants';
import type { Channel, Post, Scope } from '../../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../../agents/handle';
import { forbidden, keyOf, type TeamActor } from '../actor';
import type { Families } from '../families';
import type { Members } from '../member';
import type { Scopes } from '../scopes';
import type { MissedMentions } from './missed-mentions';
import type { PostStore, StoredPost } from './post-store';
import type { PostPublisher } from './publisher';
import type { Readers } from './readers';
import { PAGE_POSTS, type UnreadPosts } from './unread-posts';

/** For one read by an agent. */
const MAX_READ_CHARS = 16_000;
/** Roughly what a post's label adds to its text. */
const LABEL_CHARS = 60;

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
  members: Members;
  families: Families;
  scopes: Scopes;
  readers: Readers;
  unreadPosts: UnreadPosts;
  publisher: PostPublisher;
  missedMentions: MissedMentions;
}

/** Lists, posts to and reads channels, for the user or for an agent. */
export class Channels {
  private readonly deps: ChannelsDeps;

  constructor(deps: ChannelsDeps) {
    this.deps = deps;
  }

  list(workspaceId: string | undefined): Channel[] {
    const { posts, members, scopes, readers } = this.deps;
    const scope = { workspaceId };
    const lastSeqs = posts.lastSeqByChannel(scopes.withRepository(workspaceId));
    const joined = members
      .all()
      .filter((agent) => scopes.includes(scope, agent))
      .map((agent) => members.get(agent))
      .flatMap(({ channels, publish }) => [...channels, ...publish]);
    return [...new Set([DEFAULT_CHANNEL, ...joined, ...lastSeqs.keys()])].sort().map((name) => ({
      name,
      readers: [...readers.of(name, scope).map(({ record }) => record.name), ...readers.remote(name, scope)],
      lastSeq: lastSeqs.get(name) ?? 0,
    }));
  }

  async post(
    actor: TeamActor,
    { channel, text, key: givenKey, ...wanted }: CommandParams<'channel.post'>,
  ): Promise<CommandResults['channel.post']> {
    const { posts, scopes, readers, publisher, missedMentions } = this.deps;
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
    return { ...describe(post), workspace: scopes.nameOf(post.workspaceId), missed: missedMentions.of(post, self) };
  }

  async read(
    actor: TeamActor,
    { channel, after, ...wanted }: CommandParams<'channel.read'>,
  ): Promise<CommandResults['channel.read']> {
    const { posts, members, scopes } = this.deps;
    const { self } = actor;
    const workspaceId = await scopes.workspaceOf(actor, wanted);
    const scope = self && members.get(self).allWorkspaces ? {} : scopes.withRepository(workspaceId ?? undefined);
    if (self) return this.readAs(self, channel, after, scope);
    if (after === undefined) return { posts: posts.last(channel, PAGE_POSTS, scope).map(describe), hasMore: false };
    const page = posts.after(channel, after, PAGE_POSTS, scope);
    return { posts: page.map(describe), hasMore: page.length === PAGE_POSTS };
  }

  private readAs(
    agent: AgentHandle,
    channel: string,
    after: number | undefined,
    scope: Scope,
  ): CommandResults['channel.read'] {
    const { posts, families, readers, unreadPosts } = this.deps;
    const cursor = unreadPosts.cursorOf(agent, channel);
    if (cursor === undefined) throw forbidden(agent, `it does not read #${channel}`);
    const page =
      after === undefined
        ? unreadPosts.inChannel(agent, channel)
        : posts.after(channel, after, PAGE_POSTS, scope, families.idOf(agent));
    const readable = page.filter((post) => readers.mayRead(agent, post));
    let chars = 0;
    const given = readable.filter(({ text }, index) => {
      chars += text.length + LABEL_CHARS;
      return index === 0 || chars <= MAX_READ_CHARS;
    });
    if (after === undefined || after <= cursor) unreadPosts.markDelivered(agent, given, 'delivered');
    return { posts: given.map(describe), hasMore: given.length < readable.length || page.length >= PAGE_POSTS };
  }
}
