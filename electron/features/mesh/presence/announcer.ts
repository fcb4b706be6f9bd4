import { randomUUID } from 'node:crypto';
import { isRemote } from '../../../../shared/contract/address';
import type { Agent, Notice } from '../../../../shared/contract/agents/schemas';
import type { HostEvent } from '../../../../shared/contract/events';
import type { HostPresence } from '../../../../shared/contract/mesh/schemas';
import type { Agents } from '../../../agents/agents';
import type { PeerAccess } from '../access';
import type { Link } from '../link';
import type { RepositoryKeys } from '../repositories';
import { accessToWire, toWire } from './payloads';
import type { Peers } from './peers';
import { presenceFor } from './visibility';

/** A working agent changes many times a second, so changes are sent in batches. */
const BATCH_MS = 50;

/** A mirror shows a session outside Muster, and stays off the mesh. */
const isShared = ({ mirror }: Agent): boolean => !mirror;

interface AnnouncerDeps {
  link: Link;
  agents: Agents;
  repositories: RepositoryKeys;
  access: PeerAccess;
  peers: Peers;
  publicKey: string;
}

/** Announces this host's presence: everything on connecting, then what changes, and a heartbeat of fixed size. */
export class Announcer {
  /** Identifies the current connection. */
  instance = '';
  private readonly deps: AnnouncerDeps;
  /** By id. A removed agent has no value. */
  private readonly changedAgents = new Map<string, Agent | undefined>();
  private notices: Notice[] = [];
  private haveSettingsChanged = false;
  private revision = 0;
  /** Set while this host is connected. */
  private heartbeatTimer: NodeJS.Timeout | undefined;
  private batchTimer: NodeJS.Timeout | undefined;

  constructor(deps: AnnouncerDeps) {
    this.deps = deps;
  }

  start(): void {
    this.instance = randomUUID();
    this.heartbeatTimer = setInterval(() => this.broadcast(this.heartbeat()), this.deps.link.heartbeatMs);
    this.announce(this.fullPresence());
  }

  stop(): void {
    clearInterval(this.heartbeatTimer);
    this.heartbeatTimer = undefined;
    this.clearBatch();
  }

  /** Tells the peers that this host goes offline, and stops. */
  announceLeaving(): void {
    if (this.heartbeatTimer) this.broadcast({ isLeaving: true });
    this.stop();
  }

  /** With a `peer`, only as much as that peer may see. */
  fullPresence(peer?: string): HostPresence {
    const agents = this.deps.agents.list().filter(isShared).map(toWire);
    const full = { ...this.heartbeat(), ...this.settings(), agents, isWhole: true };
    return peer ? this.visibleTo(peer, full) : full;
  }

  onEvent(event: HostEvent): void {
    if (!this.heartbeatTimer) return;
    if (event.type === 'agent' && isShared(event.agent)) this.changedAgents.set(event.agent.id, event.agent);
    else if (event.type === 'agent-removed') this.changedAgents.set(event.agentId, undefined);
    else if (event.type === 'notice') this.notices.push(event.notice);
    else if (event.type === 'workspaces') this.haveSettingsChanged = true;
    else return;
    this.announceSoon();
  }

  onSettingsChanged(): void {
    this.haveSettingsChanged = true;
    this.flush();
  }

  /** Announces everything again, because a peer may see more or less of every agent than before. */
  onAccessChanged(): void {
    this.flush();
    if (!this.heartbeatTimer) return;
    this.revision++;
    this.announce(this.fullPresence());
  }

  /** Sends the batch shortly, or a heartbeat if the batch is empty. */
  announceSoon(): void {
    if (this.heartbeatTimer)
      this.batchTimer ??= setTimeout(() => this.flush() || this.broadcast(this.heartbeat()), BATCH_MS);
  }

  /** Sends the batch at once. Returns false if there was nothing to send. */
  flush(): boolean {
    const { notices, haveSettingsChanged } = this;
    const changed = [...this.changedAgents];
    const hasChanges = haveSettingsChanged || changed.length + notices.length > 0;
    if (hasChanges || !this.heartbeatTimer) this.clearBatch();
    else this.batchTimer = undefined;
    if (!hasChanges || !this.heartbeatTimer) return false;
    this.revision++;
    this.announce({
      ...this.heartbeat(),
      ...(haveSettingsChanged && this.settings()),
      agents: changed.flatMap(([, agent]) => (agent ? toWire(agent) : [])),
      removed: changed.flatMap(([id, agent]) => (agent ? [] : id)),
      notices,
    });
    return true;
  }

  private clearBatch(): void {
    clearTimeout(this.batchTimer);
    this.batchTimer = undefined;
    this.changedAgents.clear();
    this.notices = [];
    this.haveSettingsChanged = false;
  }

  private heartbeat(): HostPresence {
    return { instance: this.instance, revision: this.revision, heartbeatMs: this.deps.link.heartbeatMs };
  }

  private settings(): Partial<HostPresence> {
    const { publicKey, access, repositories } = this.deps;
    const byPeer = Object.entries(access.all).map(([peer, granted]) => [peer, accessToWire(granted)]);
    return { publicKey, access: Object.fromEntries(byPeer), workspaces: repositories.trustedWorkspaces() };
  }

  private visibleTo(peer: string, presence: HostPresence): HostPresence {
    const { access, agents } = this.deps;
    return presenceFor(peer, accessToWire(access.of(peer)), presence, (id) => agents.get(id)?.record.workspaceId);
  }

  /**
   * Every host reads the presence subject. So if some peer may not see everything, each peer gets its own copy as `news`,
   * and the presence subject gets only a heartbeat. A heartbeat also replaces a presence that is too large to send. A
   * peer that has missed something sees the gap in the revisions, and asks.
   */
  private announce(presence: HostPresence): void {
    const { link, access, peers } = this.deps;
    const isPublic = access.isVisibleToAll();
    for (const { name: peer, isOnline } of isPublic ? [] : peers.list()) {
      if (!isOnline || isRemote(peer)) continue;
      const news = { presence: this.visibleTo(peer, presence) };
      link.publish(link.subjects.direct('news', peer, link.host), JSON.stringify(news));
    }
    if (!isPublic || !this.broadcast(presence)) this.broadcast(this.heartbeat());
  }

  private broadcast(presence: HostPresence | { isLeaving: true }): boolean {
    const { link } = this.deps;
    return link.publish(link.subjects.presence(link.host), JSON.stringify(presence));
  }
}
