import { FROM_USER } from '../../../shared/contract/address';
import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import { DEFAULT_CHANNEL } from '../../../shared/contract/teams/constants';
import type { Channel, Post, Scope } from '../../../shared/contract/teams/schemas';
import { clipped, listed } from '../../../shared/util/text';
import type { Written } from '../../agents/agent-store';
import type { News } from '../../agents/briefing';
import { labelled } from '../../agents/labels';
import type { Address, Exchange, Origin, RemoteSender } from '../../agents/member';
import type { Supervisor } from '../../agents/supervisor';
import type { StoredPost } from '../../store/posts';
import type { TeamActor } from './actor';
import { areFamily, familyOf } from './families';
import { keyOf } from './mail';
import { isMentioned, missedMentions } from './mentions';
import { forbidden } from './policies';
import { farOf, hopsFrom, originOf } from './replies';
import type { Teams } from './teams';

const PAGE_POSTS = 100;
/** For one read by an agent. */
const MAX_READ_CHARS = 16_000;
/** Of a post that rides along with a turn. The rest is read on purpose. */
const MAX_RIDING_CHARS = 3000;

const idOf = ({ seq }: Post): string => `post:${seq}`;
const shown = ({ seq, at, channel, workspaceId, from, text }: Post): Post => ({
  seq,
  at,
  channel,
  workspaceId,
  from,
  text,
});
export const asMessage = ({ seq, channel, from, text }: Post): Written => ({
  text,
  from,
  via: { kind: 'post', channel, seq },
});

/** A post is stored once. Each reader has a cursor, and only a mention goes into its queue. */
export class Channels {
  private readonly teams: Teams;

  constructor(teams: Teams) {
    this.teams = teams;
  }

  cursorOf({ record: { member } }: Supervisor, channel: string): number | undefined {
    return Object.hasOwn(member.heard, channel) ? member.heard[channel] : undefined;
  }

  list(workspaceId: string | undefined): Channel[] {
    const scope = { workspaceId };
    const lasts = this.teams.store.posts.channels(this.viewOf(workspaceId));
    const joined = this.agentsIn(scope).flatMap(({ record: { member } }) => [...member.channels, ...member.publish]);
    return [...new Set([DEFAULT_CHANNEL, ...joined, ...lasts.keys()])].sort().map((name) => ({
      name,
      readers: [...this.readersOf(name, scope).map(({ record }) => record.name), ...this.readersAfar(name, scope)],
      lastSeq: lasts.get(name) ?? 0,
    }));
  }

  async post(
    actor: TeamActor,
    { channel, text, key: given, ...wanted }: CommandParams<'channel.post'>,
  ): Promise<CommandResults['channel.post']> {
    const { scopes, store } = this.teams;
    const workspaceId = await scopes.given(actor, wanted);
    const key = keyOf(actor, given);
    const post =
      store.posts.find(key) ??
      this.write(actor, channel, text, scopes.choose(workspaceId, this.readersOf(channel, {})), key);
    return { ...shown(post), workspace: scopes.nameOf(post.workspaceId), missed: missedMentions(this.teams, post) };
  }

  private write(actor: TeamActor, channel: string, text: string, scope: Scope, key: string | undefined): StoredPost {
    const { self } = actor;
    if (!self)
      return this.publish({ channel, text, from: FROM_USER, ...scope }, key, {
        origins: [{ to: { channel, scope }, next: [] }],
        hops: 0,
      });

    const { policies, replies } = this.teams;
    const { id, name, member } = self.record;
    if (!member.publish.includes(channel))
      throw forbidden(self, `it may post only to ${listed(member.publish.map((own) => `#${own}`)) || 'no channel'}`);
    const outsiders = this.readersOf(channel, scope)
      .flatMap((reader) => (areFamily(self, reader) || policies.isClosed(reader) ? [] : reader.record.name))
      .concat(this.readersAfar(channel, scope));
    const level = policies.of(self).messaging;
    const goesOut = level === 'open' || (level !== 'closed' && outsiders.length > 0);
    if (goesOut) {
      const detail = `Read outside its family by ${listed(outsiders)}`;
      const wish = { subject: `post ${channel}`, title: `Wants to post to #${channel}`, summary: text, detail };
      policies.require({ ...actor, self }, 'messaging', wish);
    }
    replies.sent(self, `#${channel}`, text);
    const origin = originOf({ ...actor, self }, { channel, asker: id, family: familyOf(self), scope });
    const families = goesOut ? undefined : [familyOf(self)];
    return this.publish({ channel, text, from: name, senderId: id, families, ...scope }, key, {
      origins: [origin],
      hops: hopsFrom(self),
    });
  }

  /** The answer to a mention needs no approval, so it goes no further than the asker's family unless the policy is open. */
  answer(agent: Supervisor, to: Extract<Address, { channel: string }>, text: string, exchange: Exchange): void {
    const { channel, family, scope = { workspaceId: agent.record.workspaceId } } = to;
    const { id, name, member } = agent.record;
    if (!member.publish.includes(channel)) return;
    const level = this.teams.policies.of(agent).messaging;
    const families =
      level === 'open' ? undefined : [familyOf(agent), ...(family && level !== 'closed' ? [family] : [])];
    const origin = { to: { channel, asker: id, family: familyOf(agent), scope }, next: [] };
    const post = { channel, text, from: name, senderId: id, families, ...scope };
    const far = level === 'closed' ? undefined : to.far;
    this.publish(
      post,
      undefined,
      { origins: [origin], hops: exchange.hops },
      { to: to.asker, far, exchange: { ...exchange, answerOf: id } },
    );
  }

  async read(
    actor: TeamActor,
    { channel, after, ...wanted }: CommandParams<'channel.read'>,
  ): Promise<CommandResults['channel.read']> {
    const { self } = actor;
    const { posts } = this.teams.store;
    const workspaceId = await this.teams.scopes.given(actor, wanted);
    const view = this.viewOf((!self?.record.member.allWorkspaces && workspaceId) || undefined);
    if (!self) {
      const page =
        after === undefined ? posts.last(channel, PAGE_POSTS, view) : posts.after(channel, after, PAGE_POSTS, view);
      return { posts: page.map(shown), hasMore: after !== undefined && page.length === PAGE_POSTS };
    }
    const cursor = this.cursorOf(self, channel);
    if (cursor === undefined) throw forbidden(self, `it does not read #${channel}`);
    const page =
      after === undefined ? this.unheard(self, channel) : posts.after(channel, after, PAGE_POSTS, view, familyOf(self));
    const readable = page.filter((post) => this.mayRead(self, post));
    let chars = 0;
    const taken = readable.filter(({ text }, index) => {
      chars += text.length + 60;
      return index === 0 || chars <= MAX_READ_CHARS;
    });
    if (after === undefined || after <= cursor) self.ledger.commit(() => this.hear(self, taken, 'delivered'));
    return { posts: taken.map(shown), hasMore: taken.length < readable.length || page.length >= PAGE_POSTS };
  }

  news(agent: Supervisor, maxChars: number): News | undefined {
    const unheard = agent.record.member.channels
      .flatMap((channel) => this.unheard(agent, channel))
      .sort((a, b) => a.seq - b.seq);
    const lines: string[] = [];
    let chars = 0;
    for (const post of unheard) {
      const line = labelled(asMessage({ ...post, text: clipped(post.text, MAX_RIDING_CHARS) }));
      chars += line.length + 1;
      if (chars > maxChars || lines.length === PAGE_POSTS) break;
      lines.push(line);
    }
    if (lines.length === 0) return undefined;
    const taken = unheard.slice(0, lines.length);
    if (taken.length < unheard.length) lines.push('(More posts wait: read_channel has them.)');
    return { text: lines.join('\n'), told: (state) => this.hear(agent, taken, state) };
  }

  /** A workspace's own posts, and those of its repository on other hosts. */
  private viewOf(workspaceId: string | undefined): Scope {
    return workspaceId ? { workspaceId, repository: this.teams.scopes.repositoryOf(workspaceId) } : {};
  }

  private agentsIn(scope: Scope): Supervisor[] {
    return this.teams.all().filter((agent) => this.teams.scopes.includes(scope, agent));
  }

  private readersOf(channel: string, scope: Scope): Supervisor[] {
    return this.agentsIn(scope).filter(({ record }) => record.member.channels.includes(channel));
  }

  private readersAfar(channel: string, scope: Scope): string[] {
    return this.teams.afar?.posts.readersOf(channel, scope) ?? [];
  }

  mayRead(reader: Supervisor, post: StoredPost): boolean {
    const { senderId, families, peer, from } = post;
    if (!this.teams.scopes.includes(post, reader)) return false;
    const family = familyOf(reader);
    if (families && !families.includes(family)) return false;
    if (peer) return this.teams.takesFrom(reader, peer, from);
    const sender = this.teams.roster.get(senderId);
    const isFromInside = senderId === undefined || families?.[0] === family || (sender && areFamily(sender, reader));
    return isFromInside || !this.teams.policies.isClosed(reader);
  }

  /** At least a page of them, if there are that many. The cursor moves past those that are not for it. */
  private unheard(agent: Supervisor, channel: string): StoredPost[] {
    const { id, member } = agent.record;
    const found: StoredPost[] = [];
    for (let seq = this.cursorOf(agent, channel) ?? 0; found.length < PAGE_POSTS; ) {
      const page = this.teams.store.posts.after(channel, seq, PAGE_POSTS, {}, familyOf(agent));
      for (const post of page) {
        seq = post.seq;
        if (post.senderId !== id && this.mayRead(agent, post) && !agent.ledger.findMessage(idOf(post)))
          found.push(post);
        else if (found.length === 0) member.heard[channel] = seq;
      }
      if (page.length < PAGE_POSTS) break;
    }
    return found;
  }

  /** A post's row is the proof that the agent has had it. */
  private hear(agent: Supervisor, posts: StoredPost[], state: 'sent' | 'delivered'): string[] {
    const fresh = posts.filter((post) => post.senderId !== agent.record.id && !agent.ledger.findMessage(idOf(post)));
    for (const post of fresh) agent.ledger.writeMessage(asMessage(post), { id: idOf(post), state });
    return fresh.map(idOf);
  }

  publish(
    draft: Omit<StoredPost, 'seq' | 'at'>,
    key: string | undefined,
    { origins, hops }: Exchange,
    answer?: { to: string | undefined; far?: RemoteSender; exchange: Exchange },
  ): StoredPost {
    const { store, mail, afar, policies } = this.teams;
    return store.db.transaction(() => {
      const post = store.posts.add({ ...draft, at: Date.now() }, key);
      const message = { id: idOf(post), ...asMessage(post) };
      for (const agent of this.teams.all()) {
        const { id, member } = agent.record;
        const isReader = member.channels.includes(post.channel);
        const isAnswered = id === answer?.to && post.peer && !policies.isClosed(agent);
        if (id === post.senderId || !(isAnswered || this.mayRead(agent, post))) continue;
        if (id === answer?.to) mail.deliver(agent, { ...message, exchange: answer.exchange });
        else if (isReader && isMentioned(this.teams, agent, post) && !agent.outbox.isFull) {
          // One that may not post here answers the asker alone.
          const direct = origins.flatMap((origin): Origin[] => {
            const far = farOf(origin);
            return far
              ? [{ to: { far }, next: [] }]
              : post.senderId
                ? [{ ...origin, to: { agent: post.senderId } }]
                : [];
          });
          const exchange = { origins: member.publish.includes(post.channel) ? origins : direct, hops };
          mail.deliver(agent, { ...message, exchange }, { wakes: true });
        } else if (isReader && agent.lifecycle.driver?.brief) store.db.afterCommit(() => agent.moveOn());
      }
      const answered = answer?.far && { to: answer.far, isForAsker: post.families !== undefined };
      if (!post.peer && (answered || !post.families)) afar?.posts.spread(post, { origins, hops }, answered);
      this.teams.changed('posts');
      return post;
    });
  }
}
