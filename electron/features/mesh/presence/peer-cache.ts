import { z } from 'zod';
import { DEFAULT_ACCESS } from '../../../../shared/contract/mesh/access';
import { accessSchema, peerWorkspaceSchema } from '../../../../shared/contract/mesh/schemas';
import type { Database } from '../../../store/database';
import type { Store } from '../../../store/store';
import type { Values } from '../../../store/values';
import type { Link } from '../link';
import { peerAgentFields } from './payloads';

const SAVE_DELAY_MS = 10_000;

/** What a peer last announced. A stored format. */
const cachedPeerSchema = z.object({
  /** By id. A guest's name follows the rules for a host's name, and not those for an agent's. */
  agents: z.record(z.string(), peerAgentFields.extend({ name: z.string() })),
  workspaces: z.array(peerWorkspaceSchema),
  /** What it lets this host do. */
  access: accessSchema,
  /** A guest and a host of the first release have none. */
  publicKey: z.string().optional(),
  lastSeenAt: z.number(),
});
export type CachedPeer = z.infer<typeof cachedPeerSchema>;

const emptyPeer = (): CachedPeer => ({ agents: {}, workspaces: [], access: DEFAULT_ACCESS, lastSeenAt: Date.now() });

/**
 * What each peer last announced. Unlike other stored state, this cache may be ahead of the database: presence changes
 * an entry in place, the write follows within 10 s, and a heartbeat alone causes none. That is safe because stored
 * entries are only shown as stale, and a peer announces everything again when it is next online. `add` and `delete`
 * record who is a member, so they are part of the open transaction.
 */
export class PeerCache {
  private readonly db: Database;
  private readonly link: Link;
  private readonly table: Values<CachedPeer>;
  private readonly byName: Map<string, CachedPeer>;
  private readonly unsaved = new Set<string>();
  private saveTimer: NodeJS.Timeout | undefined;

  constructor(store: Store, link: Link) {
    this.db = store.db;
    this.link = link;
    this.table = store.table({ table: 'mesh_peers', schema: cachedPeerSchema, subject: 'the last state of the peer' });
    this.byName = new Map(this.table.entries());
  }

  get(peer: string): CachedPeer | undefined {
    return this.byName.get(peer);
  }

  names(): string[] {
    return [...this.byName.keys()];
  }

  entries(): [string, CachedPeer][] {
    return [...this.byName];
  }

  /** A new entry is only in memory until it is saved. */
  getOrCreate(peer: string): CachedPeer {
    const cached = this.get(peer) ?? emptyPeer();
    this.byName.set(peer, cached);
    return cached;
  }

  /** For a peer that is not in the cache. */
  add(peer: string, known: Partial<CachedPeer>): void {
    const cached = { ...emptyPeer(), ...known };
    this.table.set(peer, cached);
    this.byName.set(peer, cached);
    this.db.onRollback(() => this.byName.delete(peer));
  }

  delete(peer: string): void {
    const before = this.get(peer);
    this.table.delete(peer);
    this.byName.delete(peer);
    if (before) this.db.onRollback(() => this.byName.set(peer, before));
  }

  /** Call this after changing an entry. */
  saveSoon(peer: string): void {
    this.unsaved.add(peer);
    this.saveTimer ??= setTimeout(() => this.saveNow(), SAVE_DELAY_MS);
  }

  saveNow(): void {
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    const changed = this.entries().filter(([peer]) => this.unsaved.has(peer));
    this.unsaved.clear();
    // The database reports its own faults, so the caller need not fail.
    for (const [peer, cached] of changed) this.link.inBackground(Promise.try(() => this.table.set(peer, cached)));
  }
}
