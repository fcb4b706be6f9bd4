import { at } from '../../../../shared/contract/address';
import type { Scope } from '../../../../shared/contract/teams/schemas';
import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { Families } from '../families';
import type { Members } from '../member';
import type { Policies } from '../policies';
import type { MeshLink } from '../remote-teams';
import type { Scopes } from '../scopes';
import { mentions } from './mentions';
import type { StoredPost } from './post-store';

interface ReadersDeps {
  agents: Agents;
  members: Members;
  families: Families;
  policies: Policies;
  scopes: Scopes;
  meshLink: MeshLink;
}

/** Who reads a channel, and who may read a post. */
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

  /** The names of the readers on other hosts. */
  remote(channel: string, scope: Scope): string[] {
    return this.deps.meshLink.current?.posts.readersOf(channel, scope) ?? [];
  }

  /** The names of those outside the writer's family who would get its post. */
  outsiders(writer: AgentHandle, channel: string, scope: Scope): string[] {
    const { families, policies } = this.deps;
    const local = this.of(channel, scope).filter(
      (reader) => !families.areRelated(writer, reader) && !policies.isClosed(reader),
    );
    return [...local.map(({ record }) => record.name), ...this.remote(channel, scope)];
  }

  mayRead(reader: AgentHandle, post: StoredPost): boolean {
    const { agents, families, policies, scopes } = this.deps;
    const { senderId, peer, from } = post;
    if (!scopes.includes(post, reader)) return false;
    const family = families.idOf(reader);
    if (post.families && !post.families.includes(family)) return false;
    if (peer) return policies.acceptsFromPeer(reader, peer, from);
    const sender = agents.get(senderId);
    const isFromFamily = post.families?.[0] === family || (sender && families.areRelated(sender, reader));
    return senderId === undefined || isFromFamily || !policies.isClosed(reader);
  }

  /** In a post from another host, a name without a host means one of that host's agents. */
  isMentioned({ record: { name } }: AgentHandle, { text, peer }: StoredPost): boolean {
    const mesh = this.deps.meshLink.current;
    return (mesh !== undefined && mentions(text, at(name, mesh.name))) || (!peer && mentions(text, name));
  }
}
