import { isDeepStrictEqual } from 'node:util';
import { isRemote } from '../../../../shared/contract/address';
import { accessOf } from '../../../../shared/contract/mesh/access';
import type { Access, HostPresence } from '../../../../shared/contract/mesh/schemas';
import { parseJson } from '../../../platform/lines';
import type { Link } from '../link';
import { peerOf } from '../subjects';
import type { Announcer } from './announcer';
import { guestPresenceSchema, hostPresenceSchema, leavingSchema } from './payloads';
import { guestAgent, missedNotice } from './peer-agents';
import type { PeerCache } from './peer-cache';
import type { PeerSession, PeerSessions } from './peer-sessions';
import type { Peers } from './peers';

/** What this host may do with a guest. */
const GUEST_ACCESS: Access = { may: ['look', 'send'], mode: 'full' };

interface PresenceReceiverDeps {
  link: Link;
  cache: PeerCache;
  sessions: PeerSessions;
  peers: Peers;
  announcer: Announcer;
  /** Asks the peer for its full presence. */
  fetchPresence(peer: string): Promise<HostPresence>;
  /** Which of the peers' agents could take a task may have changed. */
  onRolesChanged(): void;
  onOnline(peer: string): void;
}

/** Applies the presence that other members announce, and asks for all of it after a gap. */
export class PresenceReceiver {
  private readonly deps: PresenceReceiverDeps;

  constructor(deps: PresenceReceiverDeps) {
    this.deps = deps;
  }

  subscribe(): void {
    const { link, peers } = this.deps;
    peers.hasDuplicate = false;
    link.subscribe(link.subjects.presence('*'), (message) => {
      const [kind, sender] = link.subjects.tokens(message.subject);
      const peer = kind === 'presence' && peerOf(sender);
      if (peer) this.onPresence(peer, parseJson(message.string()));
    });
  }

  onPresence(peer: string, payload: unknown): void {
    const { link, sessions, announcer } = this.deps;
    if (leavingSchema.safeParse(payload).success) return sessions.end(peer);
    if (isRemote(peer)) return this.onGuestPresence(peer, payload);
    const presence = hostPresenceSchema.safeParse(payload).data;
    if (!presence) return;
    if (peer === link.host) return this.detectDuplicate(presence);
    // A peer that has just connected should not have to wait a heartbeat to learn of this host.
    if (sessions.get(peer)?.instance !== presence.instance) announcer.announceSoon();
    const session = this.renew(peer, presence);
    const isNext = session.revision === presence.revision - 1 && presence.agents !== undefined;
    if (presence.isWhole || isNext) this.apply(peer, session, presence);
    else if (session.revision !== presence.revision) link.inBackground(this.catchUp(peer, session));
  }

  /** Lists a guest that has never connected, because tasks are only offered to a role that this host knows. */
  addInvitedGuest(peer: string, role: string | undefined): void {
    const { cache, peers } = this.deps;
    if (cache.get(peer)) return;
    const agent = guestAgent(peer, { status: 'unknown', role }, undefined);
    cache.add(peer, { agents: { [agent.id]: agent }, access: GUEST_ACCESS });
    peers.publishView();
    peers.publishAgent(peer, agent);
  }

  private detectDuplicate({ instance }: HostPresence): void {
    const { peers, announcer } = this.deps;
    if (instance === announcer.instance || peers.hasDuplicate) return;
    peers.hasDuplicate = true;
    peers.publishView();
  }

  private onGuestPresence(peer: string, payload: unknown): void {
    const { cache, link } = this.deps;
    const guest = guestPresenceSchema.safeParse(payload).data;
    if (!guest) return;
    const agents = [guestAgent(peer, guest, Object.values(cache.get(peer)?.agents ?? {})[0])];
    const presence = { instance: peer, revision: 0, heartbeatMs: guest.heartbeatMs, agents };
    this.apply(peer, this.renew(peer, presence), { ...presence, access: { [link.host]: GUEST_ACCESS } });
  }

  private renew(peer: string, presence: HostPresence): PeerSession {
    const session = this.deps.sessions.renew(peer, presence);
    const cached = this.deps.cache.get(peer);
    if (cached) cached.lastSeenAt = Date.now();
    return session;
  }

  private async catchUp(peer: string, session: PeerSession): Promise<void> {
    if (session.isFetching) return;
    session.isFetching = true;
    try {
      do {
        const full = await this.deps.fetchPresence(peer);
        if (session.ended.signal.aborted || full.instance !== session.instance) return;
        if (full.revision >= (session.revision ?? 0)) this.apply(peer, session, { ...full, isWhole: true });
      } while (session.announced > (session.revision ?? 0));
    } finally {
      session.isFetching = false;
    }
  }

  private apply(peer: string, session: PeerSession, presence: HostPresence): void {
    const { link, cache, peers, onRolesChanged, onOnline } = this.deps;
    const { agents = [], workspaces, access, isWhole } = presence;
    const wasOnline = peers.isOnline(peer);
    const cached = cache.getOrCreate(peer);

    const before = wasOnline && (workspaces || access) ? peers.get(peer) : undefined;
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
    if (access) cached.access = accessOf(access, link.host);
    const hasPeerChanged = !wasOnline || (before && !isDeepStrictEqual(before, peers.get(peer)));
    if (hasPeerChanged) peers.publishView();
    for (const agent of removed.flatMap((id) => cached.agents[id] ?? [])) {
      delete cached.agents[agent.id];
      peers.onAgentRemoved(peer, agent);
    }
    for (const agent of changed) {
      cached.agents[agent.id] = agent;
      peers.publishAgent(peer, agent);
    }
    for (const notice of [...missed, ...(presence.notices ?? [])]) peers.publishNotice(peer, notice);

    if (hasPeerChanged || changed.length + removed.length > 0) cache.saveSoon(peer);
    if (hasPeerChanged || hasNewRole) onRolesChanged();
    if (!wasOnline) onOnline(peer);
  }
}
