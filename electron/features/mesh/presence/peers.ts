import { isDeepStrictEqual } from 'node:util';
import { at, GUESTS, isRemote, sameName, splitAddress } from '../../../../shared/contract/address';
import { isWider } from '../../../../shared/contract/agents/constants';
import type { Agent, Notice } from '../../../../shared/contract/agents/schemas';
import type { RowBody } from '../../../../shared/contract/agents/transcript';
import { MusterError } from '../../../../shared/contract/errors';
import type { HostEvent } from '../../../../shared/contract/events';
import { accessOf } from '../../../../shared/contract/mesh/access';
import type { Access, HostPresence, MeshView, Peer, PeerWorkspace } from '../../../../shared/contract/mesh/schemas';
import { didYouMean } from '../../../../shared/util/suggestion';
import { excerpt, listed } from '../../../../shared/util/text';
import type { StagedMap } from '../../../store/staged';
import type { Store } from '../../../store/store';
import { isSameRepository } from '../../teams/scopes';
import type { Link } from '../link';
import { type Annotation, annotated, loadAnnotations } from './annotations';
import { addressOf, asStale, guestAgent, missedNotice, withHost } from './peer-agents';
import { PeerCache } from './peer-cache';
import type { PeerSession, PeerSessions } from './peer-sessions';

const MAX_GUEST_ROWS = 50;
/** What this host may do with a guest. */
export const GUEST_ACCESS: Access = { may: ['look', 'send'], mode: 'full' };

/** An agent of another member. */
export interface RemoteAgent {
  peer: string;
  /** The id that it has on its own host. */
  id: string;
  /** As this host's clients see it. */
  agent: Agent;
}

/** An agent of another member that a post or a task could go to. */
export interface Recipient {
  peer: string;
  /** As `name@host`. */
  name: string;
  workspace?: PeerWorkspace;
  /** Its host lets this host send to it. */
  isAllowed: boolean;
}

interface PeersDeps {
  store: Store;
  link: Link;
  sessions: PeerSessions;
  publish(event: HostEvent): void;
}

/** The other members of the space and their agents, as this host's clients see them. */
export class Peers {
  /** Set once another host has been seen using this host's credentials. */
  hasDuplicate = false;
  /** Called when there may be a change in which of the peers' agents could take a task. */
  onRolesChanged: () => void = () => {};
  onOnline: (peer: string) => void = () => {};
  private readonly deps: PeersDeps;
  private readonly cache: PeerCache;
  /** By `id@host`. */
  private readonly annotations: StagedMap<string, Annotation>;

  constructor(deps: PeersDeps) {
    this.deps = deps;
    this.cache = new PeerCache(deps.store, deps.link);
    this.annotations = loadAnnotations(deps.store);
  }

  has(peer: string): boolean {
    return (this.cache.get(peer) ?? this.deps.sessions.get(peer)) !== undefined;
  }

  isOnline(peer: string): boolean {
    return this.deps.sessions.isOnline(peer);
  }

  list(): Peer[] {
    return this.cache
      .names()
      .sort()
      .map((name) => this.get(name));
  }

  /** The names of the members that are not guests. */
  hosts(): string[] {
    return this.cache.names().filter((peer) => !isRemote(peer));
  }

  publicKeyOf(peer: string): string | undefined {
    return this.cache.get(peer)?.publicKey;
  }

  get(name: string): Peer {
    const cached = this.cache.get(name);
    if (!cached) {
      const hosts = listed([this.deps.link.host, ...this.hosts()]);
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
    return this.cache.names().flatMap((peer) => this.agentsOf(peer).map((agent) => this.describe(peer, agent)));
  }

  /** As the peer has sent them. */
  agentsOf(peer: string): Agent[] {
    return Object.values(this.cache.get(peer)?.agents ?? {});
  }

  /** The matching agents, including those of offline hosts. With `wanted`, only those of that repository. */
  recipients(wanted: string[] | undefined, matches: (agent: Agent) => boolean): Recipient[] {
    return this.cache.entries().flatMap(([peer, { agents, access, workspaces }]) =>
      Object.values(agents)
        .filter(matches)
        .flatMap(({ name, workspaceId, team, mode = 'ask' }) => {
          const workspace = workspaces.find(({ id }) => id === workspaceId);
          // A guest and a host of the first release name no repository, so they are within every scope.
          const repository = team?.allWorkspaces ? undefined : workspace?.repository;
          if (wanted && repository && !isSameRepository(wanted, repository)) return [];
          const isAllowed =
            access.may.includes('send') &&
            !isWider(mode, access.mode) &&
            (access.workspaces?.includes(workspaceId) ?? true);
          return { peer, name: addressOf(peer, name), workspace, isAllowed };
        }),
    );
  }

  /** By `name@host` or `id@host`. */
  findAgent(address: string): RemoteAgent {
    const { local, host = '' } = splitAddress(address);
    const peer = host === GUESTS ? at(local.toLowerCase(), GUESTS) : this.get(host).name;
    const agents = this.cache.get(peer)?.agents ?? {};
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
    const addressed = withHost(sent, isRemote(peer) ? GUESTS : peer);
    const agent = annotated(addressed, this.annotationOf(addressed.id));
    return this.isOnline(peer) ? agent : asStale(agent, this.cache.get(peer)?.lastSeenAt ?? agent.since);
  }

  annotationOf(address: string): Annotation {
    return this.annotations.get(address) ?? {};
  }

  annotate(address: string, change: Annotation): void {
    this.annotations.set(address, { ...this.annotationOf(address), ...change });
  }

  addGuestRow(guest: string, body: RowBody): void {
    const { rows = [] } = this.annotationOf(guest);
    const row = { ...body, seq: (rows.at(-1)?.seq ?? 0) + 1, at: Date.now(), rev: 1 };
    this.annotate(guest, { rows: [...rows, row].slice(-MAX_GUEST_ROWS) });
    this.deps.publish({ type: 'rows', agentId: guest, rows: [row] });
  }

  /** For an agent whose annotations have changed. Returns how it looks. */
  republishAgent(address: string): Agent {
    const { agent } = this.findAgent(address);
    this.deps.publish({ type: 'agent', agent });
    return agent;
  }

  /** Tells the user that something which they did to a remote agent has failed. */
  publishFailure(agentId: string, agentName: string, text: string): void {
    this.deps.publish({ type: 'notice', notice: { agentId, agentName, kind: 'failed', text } });
  }

  publishView(): void {
    this.deps.publish({ type: 'mesh', mesh: this.view() });
  }

  /** Takes in a full presence, or the next change. */
  apply(peer: string, session: PeerSession, presence: HostPresence): void {
    const { agents = [], workspaces, access, isWhole } = presence;
    const wasOnline = this.isOnline(peer);
    const cached = this.cache.getOrCreate(peer);

    const before = wasOnline && (workspaces || access) ? this.get(peer) : undefined;
    const missed = isWhole ? agents.flatMap((agent) => missedNotice(cached.agents[agent.id], agent) ?? []) : [];
    const changed = agents.filter((agent) => !wasOnline || !isDeepStrictEqual(agent, cached.agents[agent.id]));
    const ids = new Set(agents.map(({ id }) => id));
    const removed = isWhole ? Object.keys(cached.agents).filter((id) => !ids.has(id)) : (presence.removed ?? []);
    const hasNewRole = changed.some(
      ({ id, role, team }) =>
        role !== cached.agents[id]?.role || team?.allWorkspaces !== cached.agents[id]?.team?.allWorkspaces,
    );

    session.revision = presence.revision;
    if (workspaces) cached.workspaces = workspaces;
    if (isWhole) cached.publicKey = presence.publicKey;
    if (access) cached.access = accessOf(access, this.deps.link.host);
    const hasPeerChanged = !wasOnline || (before && !isDeepStrictEqual(before, this.get(peer)));
    if (hasPeerChanged) this.publishView();
    for (const agent of removed.flatMap((id) => cached.agents[id] ?? [])) {
      delete cached.agents[agent.id];
      this.onAgentRemoved(peer, agent);
    }
    for (const agent of changed) {
      cached.agents[agent.id] = agent;
      this.publishAgent(peer, agent);
    }
    for (const notice of [...missed, ...(presence.notices ?? [])]) this.publishNotice(peer, notice);

    if (hasPeerChanged || changed.length + removed.length > 0) this.cache.saveSoon(peer);
    if (hasPeerChanged || hasNewRole) this.onRolesChanged();
    if (!wasOnline) this.onOnline(peer);
  }

  /** Lists a guest that has never connected, because tasks are only offered to a role that this host knows. */
  addInvitedGuest(peer: string, role: string | undefined): void {
    if (this.cache.get(peer)) return;
    const agent = guestAgent(peer, { status: 'unknown', role }, undefined);
    this.cache.add(peer, { agents: { [agent.id]: agent }, access: GUEST_ACCESS });
    this.publishView();
    this.publishAgent(peer, agent);
  }

  /** Records a heartbeat. */
  renew(peer: string, presence: HostPresence): PeerSession {
    const session = this.deps.sessions.renew(peer, presence);
    const cached = this.cache.get(peer);
    if (cached) cached.lastSeenAt = Date.now();
    return session;
  }

  onOffline(peer: string): void {
    this.publishView();
    for (const agent of this.agentsOf(peer)) this.publishAgent(peer, agent);
    this.cache.saveSoon(peer);
  }

  /** This host has lost its own connection, so every peer counts as offline. */
  onDisconnected(): void {
    this.deps.sessions.endAll();
    this.cache.saveNow();
  }

  /** Takes the peer and its agents off the roster. If the transaction fails, the peer stays, as offline. */
  forget(peer: string): void {
    const { store, sessions } = this.deps;
    sessions.end(peer);
    store.db.transaction(() => {
      for (const agent of this.agentsOf(peer)) this.onAgentRemoved(peer, agent);
      this.cache.delete(peer);
      this.publishView();
    });
  }

  private publishAgent(peer: string, agent: Agent): void {
    this.deps.publish({ type: 'agent', agent: this.describe(peer, agent) });
  }

  private publishNotice(peer: string, notice: Omit<Notice, 'agentName'>): void {
    const sent = this.cache.get(peer)?.agents[notice.agentId];
    const agent = sent && this.describe(peer, sent);
    if (!agent || agent.isMuted) return;
    const named = { agentId: agent.id, agentName: agent.name, text: excerpt(notice.text) };
    this.deps.publish({ type: 'notice', notice: { ...notice, ...named } });
  }

  private onAgentRemoved(peer: string, agent: Agent): void {
    const agentId = this.describe(peer, agent).id;
    this.annotations.delete(agentId);
    this.deps.publish({ type: 'agent-removed', agentId, isErased: false });
  }
}
