import { isRemote } from '../../../../shared/contract/address';
import { getPresence } from '../../../../shared/contract/mesh/commands';
import type { HostPresence } from '../../../../shared/contract/mesh/schemas';
import { parseJson } from '../../../platform/lines';
import type { Link } from '../link';
import type { CallClient } from '../remote/call-client';
import { peerOf } from '../subjects';
import type { Announcer } from './announcer';
import { guestPresenceSchema, hostPresenceSchema, leavingSchema } from './payloads';
import { guestAgent } from './peer-agents';
import type { PeerSession, PeerSessions } from './peer-sessions';
import { GUEST_ACCESS, type Peers } from './peers';

interface PresenceReceiverDeps {
  link: Link;
  sessions: PeerSessions;
  peers: Peers;
  announcer: Announcer;
  calls: CallClient;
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
    const { link, sessions, peers, announcer } = this.deps;
    if (leavingSchema.safeParse(payload).success) return sessions.end(peer);
    if (isRemote(peer)) return this.onGuestPresence(peer, payload);
    const presence = hostPresenceSchema.safeParse(payload).data;
    if (!presence) return;
    if (peer === link.host) return this.detectDuplicate(presence);
    // A peer that has just connected should not have to wait a heartbeat to learn of this host.
    if (sessions.get(peer)?.instance !== presence.instance) announcer.announceSoon();
    const session = peers.renew(peer, presence);
    const isNext = session.revision === presence.revision - 1 && presence.agents !== undefined;
    if (presence.isWhole || isNext) peers.apply(peer, session, presence);
    else if (session.revision !== presence.revision) link.inBackground(this.catchUp(peer, session));
  }

  private detectDuplicate({ instance }: HostPresence): void {
    const { peers, announcer } = this.deps;
    if (instance === announcer.instance || peers.hasDuplicate) return;
    peers.hasDuplicate = true;
    peers.publishView();
  }

  private onGuestPresence(peer: string, payload: unknown): void {
    const { link, peers } = this.deps;
    const guest = guestPresenceSchema.safeParse(payload).data;
    if (!guest) return;
    const agents = [guestAgent(peer, guest, peers.agentsOf(peer)[0])];
    const presence = { instance: peer, revision: 0, heartbeatMs: guest.heartbeatMs, agents };
    peers.apply(peer, peers.renew(peer, presence), { ...presence, access: { [link.host]: GUEST_ACCESS } });
  }

  private async catchUp(peer: string, session: PeerSession): Promise<void> {
    const { peers, calls } = this.deps;
    if (session.isFetching) return;
    session.isFetching = true;
    try {
      do {
        const full = await calls.request(peer, getPresence, {});
        if (session.ended.signal.aborted || full.instance !== session.instance) return;
        if (full.revision >= (session.revision ?? 0)) peers.apply(peer, session, { ...full, isWhole: true });
      } while (session.announced > (session.revision ?? 0));
    } finally {
      session.isFetching = false;
    }
  }
}
