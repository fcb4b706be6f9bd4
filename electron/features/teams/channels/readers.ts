import { quote } from 'shell-quote';
import { at } from '../../../../shared/contract/address';
import type { Scope } from '../../../../shared/contract/teams/schemas';
import { listed } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import type { RemoteSender, ReplyAddress } from '../../../agents/outbox-entry';
import { type AgentActor, forbidden } from '../actor';
import type { Confinement, Reach } from '../confinement';
import type { Members } from '../members';
import type { Policies } from '../policies';
import type { MeshLink } from '../remote-teams';
import type { Scopes } from '../scopes';
import { mentions } from './mentions';
import { hasPost } from './post-message';
import type { StoredPost } from './post-store';

const OUTSIDE_SANDBOX = "it is outside the writer's sandbox. Send it a message, which the user must allow";

export type ChannelAddress = Extract<ReplyAddress, { channel: string }>;

interface Audience {
  /** The writer's family. */
  family: string;
  /** The families that may read the post. Without them, all may. */
  families: string[] | undefined;
  /** Set if the writer is sandboxed. */
  reach: Reach | undefined;
}

interface Recipient {
  agent: AgentHandle;
  /** A mere reader is not woken, and gets the post with its next turn. */
  as: 'asker' | 'mentioned' | 'reader';
  /** It may answer in the channel. */
  mayPost: boolean;
}

interface ReadersDeps {
  confinement: Confinement;
  members: Members;
  policies: Policies;
  scopes: Scopes;
  meshLink: MeshLink;
}

/** Who reads a channel, who may read a post, and whom a post wakes. */
export class Readers {
  private readonly deps: ReadersDeps;

  constructor(deps: ReadersDeps) {
    this.deps = deps;
  }

  of(channel: string, scope: Scope): AgentHandle[] {
    const { members, scopes } = this.deps;
    return members
      .all()
      .filter((agent) => members.get(agent).channels.includes(channel) && scopes.includes(scope, agent));
  }

  /** Includes the readers on other hosts. */
  namesOf(channel: string, scope: Scope): string[] {
    return [...this.of(channel, scope).map(({ record }) => record.name), ...this.remote(channel, scope)];
  }

  /** The channels that an agent within the scope reads or posts to. */
  channelsIn(scope: Scope): string[] {
    const { members, scopes } = this.deps;
    const inScope = members.all().filter((agent) => scopes.includes(scope, agent));
    return inScope.map((agent) => members.get(agent)).flatMap(({ channels, publish }) => [...channels, ...publish]);
  }

  /** An agent's own post leaves its family only if the policy or the user allows that. Throws if it may not post. */
  audienceOfPost(actor: AgentActor, channel: string, text: string, scope: Scope): Audience {
    const { members, policies, confinement } = this.deps;
    const { self } = actor;
    const { publish } = members.get(self);
    if (!publish.includes(channel))
      throw forbidden(self, `it may post only to ${listed(publish.map((own) => `#${own}`)) || 'no channel'}`);
    const outsiders = this.outsiders(self, channel, scope);
    const level = policies.of(self).messaging;
    const leavesFamily = level === 'open' || (level !== 'closed' && outsiders.length > 0);
    if (leavesFamily)
      policies.require(actor, 'messaging', {
        subject: `post ${channel}`,
        title: `Wants to post to #${channel}`,
        summary: text,
        detail: `Read outside its family by ${listed(outsiders)}`,
      });
    const family = members.familyIdOf(self);
    return { family, families: leavesFamily ? undefined : [family], reach: confinement.reachOf(self) };
  }

  /**
   * An answer to a mention needs no approval, so it goes no further than the asker's family unless the policy is open.
   * Undefined if the agent may not post to the channel.
   */
  audienceOfAnswer(agent: AgentHandle, to: ChannelAddress): (Audience & { remote?: RemoteSender }) | undefined {
    const { members, policies, confinement } = this.deps;
    if (!members.get(agent).publish.includes(to.channel)) return undefined;
    const level = policies.of(agent).messaging;
    const family = members.familyIdOf(agent);
    const reach = confinement.reachOf(agent);
    if (level === 'closed') return { family, families: [family], reach };
    const both = to.family ? [family, to.family] : [family];
    return { family, families: level === 'open' && !(reach && to.remote) ? undefined : both, reach, remote: to.remote };
  }

  /** The agents that get a new post, and how. `askerId` is the agent whose mention the post answers. */
  *recipientsOf(post: StoredPost, askerId: string | undefined): Generator<Recipient> {
    const { members, policies } = this.deps;
    for (const agent of members.all()) {
      const isAsker = agent.record.id === askerId;
      // A peer may answer an agent that it may not otherwise send to.
      const isRemoteAnswer = isAsker && post.peer !== undefined && !policies.isClosed(agent);
      const mayRead = isAsker ? this.isAllowedByPolicy(agent, post) : this.mayRead(agent, post);
      if (agent.record.id === post.senderId || !(isRemoteAnswer || mayRead)) continue;
      const { channels, publish } = members.get(agent);
      const mayPost = publish.includes(post.channel);
      if (isAsker) yield { agent, as: 'asker', mayPost };
      else if (channels.includes(post.channel))
        yield { agent, as: this.isMentioned(agent, post) && !agent.outbox.isFull ? 'mentioned' : 'reader', mayPost };
    }
  }

  mayRead(reader: AgentHandle, post: StoredPost): boolean {
    return this.deps.confinement.isWithin(reader, post.reach) && this.isAllowedByPolicy(reader, post);
  }

  /** Why each mention woke nobody. An agent is not told about another that a closed policy hides from it. */
  missedMentions(post: StoredPost, sender: AgentHandle | undefined): string[] {
    const { members, policies, meshLink } = this.deps;
    const local = members
      .all()
      .filter((agent) => agent !== sender && this.isMentioned(agent, post) && !hasPost(agent, post))
      .filter((agent) => !sender || policies.maySee(sender, agent))
      .flatMap((agent) => {
        const cause = this.whyNotWoken(agent, post);
        return cause ? `${agent.record.name} was not woken: ${cause}.` : [];
      });
    const remote = sender && policies.isClosed(sender) ? [] : (meshLink.current?.posts.missedBy(post) ?? []);
    const cause = post.reach
      ? OUTSIDE_SANDBOX
      : `it does not read #${post.channel} in this repository, or one of the two hosts does not allow it`;
    return [...local, ...remote.map((name) => `${name} was not woken: ${cause}.`)];
  }

  private isAllowedByPolicy(reader: AgentHandle, post: StoredPost): boolean {
    const { members, policies, scopes } = this.deps;
    const { senderId, peer, from } = post;
    if (!scopes.includes(post, reader)) return false;
    const family = members.familyIdOf(reader);
    if (post.families && !post.families.includes(family)) return false;
    if (peer) return policies.acceptsFromPeer(reader, peer, from);
    const sender = members.byId(senderId);
    const isFromFamily = post.families?.[0] === family || (sender && members.areRelated(sender, reader));
    return senderId === undefined || isFromFamily || !policies.isClosed(reader);
  }

  private whyNotWoken(agent: AgentHandle, post: StoredPost): string | undefined {
    const { members, scopes, confinement } = this.deps;
    const { name, workspaceId } = agent.record;
    const { channels } = members.get(agent);
    const send = `Write to it with \`muster send ${quote([name])}\``;
    const arrange = `muster arrange ${quote([name])} --channels ${[...channels, post.channel].join()}`;
    if (!scopes.includes(post, agent)) return `it is in the workspace ${scopes.nameOf(workspaceId)}. ${send}`;
    if (!channels.includes(post.channel))
      return `it does not read #${post.channel}. ${send}${post.senderId ? '' : `, or add the channel with \`${arrange}\``}`;
    if (!confinement.isWithin(agent, post.reach)) return OUTSIDE_SANDBOX;
    if (!this.mayRead(agent, post)) return 'a policy keeps the post from it';
    return agent.outbox.isFull ? 'its queue is full, so it gets the post with a later turn' : undefined;
  }

  /** The names of the readers on other hosts. */
  private remote(channel: string, scope: Scope): string[] {
    return this.deps.meshLink.current?.posts.readersOf(channel, scope) ?? [];
  }

  /** The names of those outside the writer's family who would get its post. */
  private outsiders(writer: AgentHandle, channel: string, scope: Scope): string[] {
    const { members, policies, confinement } = this.deps;
    const reach = confinement.reachOf(writer);
    const local = this.of(channel, scope).filter(
      (reader) =>
        !members.areRelated(writer, reader) && !policies.isClosed(reader) && confinement.isWithin(reader, reach),
    );
    return [...local.map(({ record }) => record.name), ...(reach ? [] : this.remote(channel, scope))];
  }

  /** In a post from another host, a name without a host means one of that host's agents. */
  private isMentioned({ record: { name } }: AgentHandle, { text, peer }: StoredPost): boolean {
    const mesh = this.deps.meshLink.current;
    return (mesh !== undefined && mentions(text, at(name, mesh.name))) || (!peer && mentions(text, name));
  }
}
