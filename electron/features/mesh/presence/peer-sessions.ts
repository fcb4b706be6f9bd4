import { setMaxListeners } from 'node:events';
import type { HostPresence } from '../../../../shared/contract/mesh/schemas';

/** Just under two, so that the roster is correct within two heartbeats. */
const MISSED_HEARTBEATS = 1.8;

/** One connection of a peer to the server, as this host sees it. */
export interface PeerSession {
  readonly instance: string;
  /** The revision that this host has applied. It is absent until this host has all of the peer's agents. */
  revision?: number;
  /** The newest revision that the peer has announced. */
  announced: number;
  /** This host is asking the peer for its full presence. */
  isFetching?: boolean;
  expiry?: NodeJS.Timeout;
  readonly ended: AbortController;
}

/** Tracks which peers are online, by their heartbeats. Nothing here is stored. */
export class PeerSessions {
  /** Called when a peer that was online has gone. */
  onOffline: (peer: string) => void = () => {};
  private readonly byPeer = new Map<string, PeerSession>();

  get(peer: string): PeerSession | undefined {
    return this.byPeer.get(peer);
  }

  isOnline(peer: string): boolean {
    return this.get(peer)?.revision !== undefined;
  }

  /** Aborts when the peer goes silent or reconnects. Calls and replies that were in flight are then lost. */
  endSignal(peer: string): AbortSignal {
    return this.get(peer)?.ended.signal ?? AbortSignal.abort();
  }

  /** Records a heartbeat. A new `instance` replaces the peer's session. */
  renew(peer: string, { instance, revision, heartbeatMs }: HostPresence): PeerSession {
    if (this.get(peer)?.instance !== instance) this.end(peer);
    const session = this.get(peer) ?? { instance, announced: revision, ended: new AbortController() };
    setMaxListeners(0, session.ended.signal);
    this.byPeer.set(peer, session);
    session.announced = revision;
    clearTimeout(session.expiry);
    // If this host itself has stalled, `setImmediate` lets it first read the heartbeats that wait in the socket.
    const expiry = setTimeout(
      () => setImmediate(() => this.get(peer)?.expiry === expiry && this.end(peer)),
      heartbeatMs * MISSED_HEARTBEATS,
    );
    session.expiry = expiry;
    return session;
  }

  end(peer: string): void {
    const session = this.get(peer);
    if (!session) return;
    clearTimeout(session.expiry);
    this.byPeer.delete(peer);
    session.ended.abort();
    if (session.revision !== undefined) this.onOffline(peer);
  }

  endAll(): void {
    for (const peer of this.byPeer.keys()) this.end(peer);
  }
}
