import { at, GUESTS, isRemote, sameName, splitAddress } from '../../../../shared/contract/address';
import type { Agent, Notice } from '../../../../shared/contract/agents/schemas';
import { MusterError } from '../../../../shared/contract/errors';
import type { HostEvent } from '../../../../shared/contract/events';
import type { MeshView, Peer } from '../../../../shared/contract/mesh/schemas';
import { didYouMean } from '../../../../shared/util/suggestion';
import { excerpt, listed } from '../../../../shared/util/text';
import type { Database } from '../../../store/database';
import type { Link } from '../link';
import type { Annotations } from './annotations';
import { asStale, withHost } from './peer-agents';
import type { PeerCache } from './peer-cache';
import type { PeerSessions } from './peer-sessions';

/** An agent of another member. */
export interface RemoteAgent {
  peer: string;
  /** The id that it has on its own host. */
  id: string;
  /** As this host's clients see it. */
  agent: Agent;
}

interface PeersDeps {
  db: Database;
  link: Link;
  cache: PeerCache;
  sessions: PeerSessions;
  annotations: Annotations;
  publish(event: HostEvent): void;
}

/** The other members of the space and their agents, as this host's clients see them. */
export class Peers {
  /** Set once another host has been seen using this host's credentials. */
  hasDuplicate = false;
  private readonly deps: PeersDeps;

  constructor(deps: PeersDeps) {
    this.deps = deps;
  }

  has(peer: string): boolean {
    return (this.deps.cache.get(peer) ?? this.deps.sessions.get(peer)) !== undefined;
  }

  isOnline(peer: string): boolean {
    return this.deps.sessions.isOnline(peer);
  }

  list(): Peer[] {
    return this.deps.cache
      .names()
      .sort()
      .map((name) => this.get(name));
  }

  get(name: string): Peer {
    const { cache, link } = this.deps;
    const cached = cache.get(name);
    if (!cached) {
      const hosts = listed([link.host, ...cache.names().filter((peer) => !isRemote(peer))]);
      throw new MusterError('not-found', `There is no host named ${name}; this mesh has ${hosts}.`);
    }
    const isOnline = this.isOnline(name);
    const workspaces = cached.workspaces.map((workspace) => ({ ...workspace, id: at(workspace.id, name) }));
    return { name, isOnline, lastSeenAt: isOnline ? undefined : cached.lastSeenAt, workspaces, access: cached.access };
  }

  view(): MeshView {
    const { credentials, isConnected, problem } = this.deps.link;
    const { space, name, servers } = credentials;
    const duplicate = this.hasDuplicate
      ? `Another host uses the credentials of ${name}, and gets some of its messages. Give each host its own invitation.`
      : undefined;
    return { space, name, servers, isConnected, problem: problem ?? duplicate, peers: this.list() };
  }

  agents(): Agent[] {
    return this.deps.cache.names().flatMap((peer) => this.agentsOf(peer).map((agent) => this.describe(peer, agent)));
  }

  /** By `name@host` or `id@host`. */
  findAgent(address: string): RemoteAgent {
    const { local, host = '' } = splitAddress(address);
    const peer = host === GUESTS ? at(local.toLowerCase(), GUESTS) : this.get(host).name;
    const agents = this.deps.cache.get(peer)?.agents ?? {};
    const agent = Object.hasOwn(agents, local)
      ? agents[local]
      : Object.values(agents).find(({ name }) => sameName(name, local));
    if (!agent) {
      const names = this.agents().map(({ name }) => name);
      throw new MusterError('not-found', `There is no agent named ${address}${didYouMean(address, names)}`);
    }
    return { peer, id: agent.id, agent: this.describe(peer, agent) };
  }

  /** Turns an agent as its own host has sent it into what this host's clients see. */
  describe(peer: string, sent: Agent): Agent {
    const { annotations, cache } = this.deps;
    const agent = annotations.applyTo(withHost(sent, isRemote(peer) ? GUESTS : peer));
    return this.isOnline(peer) ? agent : asStale(agent, cache.get(peer)?.lastSeenAt ?? agent.since);
  }

  publishView(): void {
    this.deps.publish({ type: 'mesh', mesh: this.view() });
  }

  publishAgent(peer: string, agent: Agent): void {
    this.deps.publish({ type: 'agent', agent: this.describe(peer, agent) });
  }

  /** For an agent whose annotations have changed. Returns how it looks. */
  republishAgent(address: string): Agent {
    const { agent } = this.findAgent(address);
    this.deps.publish({ type: 'agent', agent });
    return agent;
  }

  publishNotice(peer: string, notice: Omit<Notice, 'agentName'>): void {
    const sent = this.deps.cache.get(peer)?.agents[notice.agentId];
    const agent = sent && this.describe(peer, sent);
    if (!agent || agent.isMuted) return;
    const named = { agentId: agent.id, agentName: agent.name, text: excerpt(notice.text) };
    this.deps.publish({ type: 'notice', notice: { ...notice, ...named } });
  }

  onAgentRemoved(peer: string, agent: Agent): void {
    const agentId = this.describe(peer, agent).id;
    this.deps.annotations.delete(agentId);
    this.deps.publish({ type: 'agent-removed', agentId, isErased: false });
  }

  onOffline(peer: string): void {
    this.publishView();
    for (const agent of this.agentsOf(peer)) this.publishAgent(peer, agent);
    this.deps.cache.saveSoon(peer);
  }

  /** This host has lost its own connection, so every peer counts as offline. */
  onDisconnected(): void {
    this.deps.sessions.endAll();
    this.deps.cache.saveNow();
  }

  /** Takes the peer and its agents off the roster. If the transaction fails, the peer stays, as offline. */
  forget(peer: string): void {
    const { db, cache, sessions } = this.deps;
    sessions.end(peer);
    db.transaction(() => {
      for (const agent of this.agentsOf(peer)) this.onAgentRemoved(peer, agent);
      cache.delete(peer);
      this.publishView();
    });
  }

  private agentsOf(peer: string): Agent[] {
    return Object.values(this.deps.cache.get(peer)?.agents ?? {});
  }
}
