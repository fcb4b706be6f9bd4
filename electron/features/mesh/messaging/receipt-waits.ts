import type { Database } from '../../../store/database';
import type { PeerSessions } from '../presence/peer-sessions';

interface ReceiptWait extends PromiseWithResolvers<void> {
  /** The recipient's id on its own host. */
  agentId: string;
  hasCaller: boolean;
}

/** The messages that this host has sent since it started, and that have no receipt yet. Nothing here is stored. */
export class ReceiptWaits {
  private readonly db: Database;
  private readonly sessions: PeerSessions;
  private readonly timeoutMs: number;
  private readonly byMessage = new Map<string, ReceiptWait>();

  constructor(db: Database, sessions: PeerSessions, timeoutMs: number) {
    this.db = db;
    this.sessions = sessions;
    this.timeoutMs = timeoutMs;
  }

  add(messageId: string, agentId: string): void {
    this.byMessage.set(messageId, { ...Promise.withResolvers(), agentId, hasCaller: false });
  }

  has(messageId: string): boolean {
    return this.byMessage.has(messageId);
  }

  /** Whether the command that sent the message is still waiting, and so will report a refusal itself. */
  hasCaller(messageId: string): boolean {
    return this.byMessage.get(messageId)?.hasCaller ?? false;
  }

  /** Takes effect once the open transaction has committed. */
  finish(messageId: string): void {
    this.db.afterCommit(() => {
      this.byMessage.get(messageId)?.resolve();
      this.byMessage.delete(messageId);
    });
  }

  /** Resolves at the receipt, when the peer goes offline, or after the timeout. */
  async waitWhileOnline(messageId: string, peer: string): Promise<void> {
    const wait = this.byMessage.get(messageId);
    if (!wait || !this.sessions.isOnline(peer)) return;
    const ended = this.sessions.endSignal(peer);
    const { promise: gaveUp, resolve: giveUp } = Promise.withResolvers<unknown>();
    const timer = setTimeout(giveUp, this.timeoutMs);
    ended.addEventListener('abort', giveUp);
    wait.hasCaller = true;
    await Promise.race([wait.promise, gaveUp]);
    wait.hasCaller = false;
    clearTimeout(timer);
    ended.removeEventListener('abort', giveUp);
  }

  /** Resolves once the agent's host has every message that was sent to the agent. */
  allReceivedBy(agentId: string): Promise<unknown> {
    return Promise.all(this.byMessage.values().flatMap((wait) => (wait.agentId === agentId ? [wait.promise] : [])));
  }
}
