import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { at, GUESTS, isRemote, sameName, splitAddress } from '../../../shared/contract/address';
import type { Agent, Notice } from '../../../shared/contract/agents/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { accessOf } from '../../../shared/contract/mesh/access';
import { getPresence } from '../../../shared/contract/mesh/commands';
import type { Access, HostPresence, Peer, PeerWorkspace } from '../../../shared/contract/mesh/schemas';
import type { Scope } from '../../../shared/contract/teams/schemas';
import { didYouMean } from '../../../shared/util/suggestion';
import { excerpt, listed } from '../../../shared/util/text';
import { parseJson } from '../../platform/lines';
import { isWider } from '../teams/inheritance';
import { isSameRepository } from '../teams/scopes';
import { senderOf } from './letters';
import type { Member } from './member';
import { guestAgent, missedNotice, qualified, stale } from './peer-agents';
import { farewellSchema, guestPresenceSchema, hostPresenceSchema } from './presence-payload';
import { peerOf } from './subjects';

/** Just short of two, so that the roster is right within two heartbeats. */
const MISSED_BEATS = 1.8;
/** What is stored is only ever shown as stale, so it can lag. */
const SAVE_MS = 10_000;
const GUEST_ACCESS: Access = { may: ['look', 'send'], mode: 'full' };

/** A stored format. */
interface Known {
  agents: Record<string, Agent>;
  workspaces: PeerWorkspace[];
  /** What it lets this host do. */
  access: Access;
  /** An older host has none. */
  publicKey?: string;
  lastSeenAt: number;
}

/** One connection of a peer's, as this host hears it. */
interface Session {
  instance: string;
  /** Absent until this host has all of its agents. */
  revision?: number;
  /** The highest that it has told of. */
  latest: number;
  isAsking?: boolean;
  expiry?: NodeJS.Timeout;
  over: AbortController;
}

export interface Reachable {
  peer: string;
  name: string;
  workspace?: PeerWorkspace;
  isAllowed: boolean;
}

/** The other members of the space, and their agents. */
export class Peers {
  /** Set if another host uses this one's credentials. */
  twin: string | undefined;
  private readonly member: Member;
  private readonly known: Map<string, Known>;
  private readonly sessions = new Map<string, Session>();
  private readonly unsaved = new Set<string>();
  private saving: NodeJS.Timeout | undefined;

  constructor(member: Member) {
    this.member = member;
    this.known = new Map(Object.entries(member.store.values('mesh_peers') as Record<string, Known>));
  }

  open(): void {
    const { link, subjects } = this.member;
    this.twin = undefined;
    link.listen(subjects.presence('*'), (message) => {
      const [kind, sender] = subjects.tokens(message.subject);
      const peer = kind === 'presence' && peerOf(sender);
      if (peer) this.hear(peer, parseJson(message.string()));
    });
  }

  has(peer: string): boolean {
    return this.known.has(peer) || this.sessions.has(peer);
  }

  isOnline(peer: string): boolean {
    return this.sessions.get(peer)?.revision !== undefined;
  }

  publicKeyOf(peer: string): string | undefined {
    return this.known.get(peer)?.publicKey;
  }

  /** Aborts when the peer goes silent or connects anew, since what was on its way is then lost. */
  whileHeard(peer: string): AbortSignal {
    return this.sessions.get(peer)?.over.signal ?? AbortSignal.abort();
  }

  list(): Peer[] {
    return [...this.known.keys()].sort().map((name) => this.get(name));
  }

  get(name: string): Peer {
    const known = this.known.get(name);
    if (!known) {
      const hosts = listed([this.member.name, ...[...this.known.keys()].filter((peer) => !isRemote(peer))]);
      throw new MusterError('not-found', `There is no host named ${name}; this mesh has ${hosts}.`);
    }
    const isOnline = this.isOnline(name);
    const workspaces = known.workspaces.map((workspace) => ({ ...workspace, id: at(workspace.id, name) }));
    return { name, isOnline, lastSeenAt: isOnline ? undefined : known.lastSeenAt, workspaces, access: known.access };
  }

  agents(): Agent[] {
    return [...this.known].flatMap(([peer, { agents }]) => Object.values(agents).map((one) => this.shown(peer, one)));
  }

  /** Other hosts' agents of that kind, within a scope. `isAllowed` if their host would let this one send to them. */
  reachable(scope: Scope, isWanted: (agent: Agent) => boolean): Reachable[] {
    const wanted = this.member.repositories.ofScope(scope);
    return [...this.known].flatMap(([peer, { agents, access, workspaces }]) =>
      Object.values(agents)
        .filter(isWanted)
        .flatMap(({ name, workspaceId, team, mode = 'ask' }) => {
          const workspace = workspaces.find(({ id }) => id === workspaceId);
          // A guest and an older host name no repository, and take the work of any.
          const own = team?.allWorkspaces ? undefined : workspace?.repository;
          if (wanted && own && !isSameRepository(wanted, own)) return [];
          const isAllowed =
            access.may.includes('send') &&
            !isWider(mode, access.mode) &&
            (access.workspaces?.includes(workspaceId) ?? true);
          return { peer, name: senderOf(peer, name), workspace, isAllowed };
        }),
    );
  }

  /** By `name@host` or `id@host`. `id` is the one that its own host knows. */
  find(address: string): { peer: string; id: string; agent: Agent } {
    const { local, host = '' } = splitAddress(address);
    const peer = host === GUESTS ? at(local.toLowerCase(), GUESTS) : this.get(host).name;
    const agents = this.known.get(peer)?.agents ?? {};
    const agent = Object.hasOwn(agents, local)
      ? agents[local]
      : Object.values(agents).find(({ name }) => sameName(name, local));
    if (!agent) {
      const names = this.agents().map(({ name }) => name);
      throw new MusterError('not-found', `There is no agent named ${address}${didYouMean(address, names)}`);
    }
    return { peer, id: agent.id, agent: this.shown(peer, agent) };
  }

  shown(peer: string, given: Agent): Agent {
    const agent = this.member.notes.over(qualified(given, isRemote(peer) ? GUESTS : peer));
    return this.isOnline(peer) ? agent : stale(agent, this.known.get(peer)?.lastSeenAt ?? agent.since);
  }

  /** Tasks are offered only to a role that has been heard of. */
  expectGuest(peer: string, role: string | undefined): void {
    if (this.known.has(peer)) return;
    this.hearGuest(peer, { role });
    this.lose(peer);
  }

  loseAll(): void {
    for (const peer of this.sessions.keys()) this.lose(peer);
    this.save();
  }

  forget(peer: string): void {
    this.lose(peer);
    for (const agent of Object.values(this.known.get(peer)?.agents ?? {})) this.remove(peer, agent);
    this.known.delete(peer);
    this.member.store.removeValue('mesh_peers', peer);
    this.member.viewChanged();
  }

  hear(peer: string, payload: unknown): void {
    const { announcer, name } = this.member;
    if (farewellSchema.safeParse(payload).success) return this.lose(peer);
    if (isRemote(peer)) return this.hearGuest(peer, payload);
    const presence = hostPresenceSchema.safeParse(payload).data;
    if (!presence) return;
    if (peer === name) {
      if (presence.instance === announcer.instance || this.twin) return;
      this.twin = `Another host uses the credentials of ${name}, and gets some of its messages; invite each by itself.`;
      return this.member.viewChanged();
    }
    // One that has just connected should not have to wait a heartbeat to learn of this host.
    if (this.sessions.get(peer)?.instance !== presence.instance) announcer.tellSoon();
    const session = this.renew(peer, presence);
    const isNext = session.revision === presence.revision - 1 && presence.agents !== undefined;
    if (presence.isWhole || isNext) this.apply(peer, session, presence);
    else if (session.revision !== presence.revision) this.member.inBackground(this.askForWhole(peer, session));
  }

  private hearGuest(peer: string, payload: unknown): void {
    const told = guestPresenceSchema.safeParse(payload).data;
    if (!told) return;
    const agents = [guestAgent(peer, told, Object.values(this.known.get(peer)?.agents ?? {})[0])];
    const presence = { instance: peer, revision: 0, heartbeatMs: told.heartbeatMs, agents };
    this.apply(peer, this.renew(peer, presence), { ...presence, access: { [this.member.name]: GUEST_ACCESS } });
  }

  private renew(peer: string, { instance, revision, heartbeatMs }: HostPresence): Session {
    if (this.sessions.get(peer)?.instance !== instance) this.lose(peer);
    const session = this.sessions.get(peer) ?? { instance, latest: revision, over: new AbortController() };
    setMaxListeners(0, session.over.signal);
    this.sessions.set(peer, session);
    session.latest = revision;
    clearTimeout(session.expiry);
    // After a stall of this host's own, heartbeats that wait in the socket are read first.
    const expiry = setTimeout(
      () => setImmediate(() => this.sessions.get(peer)?.expiry === expiry && this.lose(peer)),
      heartbeatMs * MISSED_BEATS,
    );
    session.expiry = expiry;
    const known = this.known.get(peer);
    if (known) known.lastSeenAt = Date.now();
    return session;
  }

  private async askForWhole(peer: string, session: Session): Promise<void> {
    if (session.isAsking) return;
    session.isAsking = true;
    try {
      do {
        const whole = await this.member.calls.request(peer, getPresence, {});
        if (session.over.signal.aborted || whole.instance !== session.instance) return;
        if (whole.revision >= (session.revision ?? 0)) this.apply(peer, session, { ...whole, isWhole: true });
      } while (session.latest > (session.revision ?? 0));
    } finally {
      session.isAsking = false;
    }
  }

  private apply(peer: string, session: Session, presence: HostPresence): void {
    const { agents = [], workspaces, access, isWhole } = presence;
    const wasOnline = this.isOnline(peer);
    const known: Known = this.known.get(peer) ?? {
      agents: {},
      workspaces: [],
      access: accessOf({}, ''),
      lastSeenAt: Date.now(),
    };
    const before = wasOnline && (workspaces || access) ? this.get(peer) : undefined;
    const missed = isWhole ? agents.flatMap((agent) => missedNotice(known.agents[agent.id], agent) ?? []) : [];
    const changed = agents.filter((agent) => !wasOnline || !isDeepStrictEqual(agent, known.agents[agent.id]));
    const ids = new Set(agents.map(({ id }) => id));
    const removed = isWhole ? Object.keys(known.agents).filter((id) => !ids.has(id)) : (presence.removed ?? []);
    session.revision = presence.revision;
    this.known.set(peer, known);
    known.workspaces = workspaces ?? known.workspaces;
    if (isWhole) known.publicKey = presence.publicKey;
    known.access = access ? accessOf(access, this.member.name) : known.access;
    const isOther = !wasOnline || (before && !isDeepStrictEqual(before, this.get(peer)));
    const hasNewRole = changed.some(
      ({ id, role, team }) =>
        role !== known.agents[id]?.role || team?.allWorkspaces !== known.agents[id]?.team?.allWorkspaces,
    );

    if (isOther) this.member.viewChanged();
    for (const agent of removed.flatMap((id) => known.agents[id] ?? [])) this.remove(peer, agent);
    for (const agent of changed) {
      known.agents[agent.id] = agent;
      this.member.publish({ type: 'agent', agent: this.shown(peer, agent) });
    }
    for (const notice of [...missed, ...(presence.notices ?? [])])
      this.notify(peer, known.agents[notice.agentId], notice);
    if (isOther || changed.length + removed.length > 0) this.saveSoon(peer);
    if (isOther || hasNewRole) this.member.teams.board.dispatch();
    if (!wasOnline) this.member.following.catchUp(peer);
  }

  private notify(peer: string, agent: Agent | undefined, notice: Omit<Notice, 'agentName'>): void {
    const shown = agent && this.shown(peer, agent);
    if (!shown || shown.isMuted) return;
    const named = { agentId: shown.id, agentName: shown.name, text: excerpt(notice.text) };
    this.member.publish({ type: 'notice', notice: { ...notice, ...named } });
  }

  private remove(peer: string, agent: Agent): void {
    const agentId = this.shown(peer, agent).id;
    delete this.known.get(peer)?.agents[agent.id];
    this.member.notes.remove(agentId);
    this.member.publish({ type: 'agent-removed', agentId, isErased: false });
  }

  private lose(peer: string): void {
    const session = this.sessions.get(peer);
    if (!session) return;
    clearTimeout(session.expiry);
    this.sessions.delete(peer);
    session.over.abort();
    if (session.revision === undefined) return;
    this.member.viewChanged();
    for (const agent of Object.values(this.known.get(peer)?.agents ?? {}))
      this.member.publish({ type: 'agent', agent: this.shown(peer, agent) });
    this.saveSoon(peer);
  }

  private saveSoon(peer: string): void {
    this.unsaved.add(peer);
    this.saving ??= setTimeout(() => this.save(), SAVE_MS);
  }

  private save(): void {
    clearTimeout(this.saving);
    this.saving = undefined;
    const peers = [...this.unsaved].filter((peer) => this.known.has(peer));
    this.unsaved.clear();
    // A database that has failed is reported where it fails.
    const write = (peer: string): void => this.member.store.saveValue('mesh_peers', peer, this.known.get(peer));
    this.member.inBackground(Promise.try(() => peers.forEach(write)));
  }
}
