import { z } from 'zod';
import type { AgentHandle } from '../../../agents/handle';
import type { Database } from '../../../store/database';
import { StagedMap } from '../../../store/staged';
import type { Store } from '../../../store/store';
import type { OfferKey } from '../../teams/remote-teams';

const MAX_OFFERS = 20_000;

/** Another host's task that nobody has claimed. A stored format. */
const offerSchema = z.object({
  owner: z.string(),
  offer: z.string(),
  role: z.string(),
  from: z.string(),
  text: z.string(),
  repository: z.array(z.string()).optional(),
  hops: z.number(),
  at: z.number(),
});
export type Offer = z.infer<typeof offerSchema>;

interface Claim extends PromiseWithResolvers<void> {
  agent: AgentHandle;
}

const keyOf = ({ owner, offer }: OfferKey): string => `${owner} ${offer}`;

/** The open offers of other hosts, and this host's claims that have not come back through the stream yet. */
export class Offers {
  private readonly db: Database;
  /** Oldest first. */
  private readonly open: StagedMap<string, Offer>;
  private readonly claims = new Map<string, Claim>();

  constructor(store: Store) {
    const table = store.table({ table: 'mesh_offers', schema: offerSchema, subject: 'the task offer' });
    const stored = table.entries().sort(([, a], [, b]) => a.at - b.at);
    this.db = store.db;
    this.open = new StagedMap(store.db, stored, (key, offer) => (offer ? table.set(key, offer) : table.delete(key)));
  }

  all(): Offer[] {
    return this.open.values();
  }

  get(key: OfferKey): Offer | undefined {
    return this.open.get(keyOf(key));
  }

  add(offer: Offer): void {
    if (this.all().length < MAX_OFFERS) this.open.set(keyOf(offer), offer);
  }

  claimantOf(key: OfferKey): AgentHandle | undefined {
    return this.claims.get(keyOf(key))?.agent;
  }

  /** Resolves when the agent's claim is decided. Undefined if it has none. */
  claimBy(agent: AgentHandle): Promise<void> | undefined {
    return this.claims.values().find((claim) => claim.agent === agent)?.promise;
  }

  /** Resolves when the offer is closed. */
  addClaim(key: OfferKey, agent: AgentHandle): Promise<void> {
    const claim = { ...Promise.withResolvers<void>(), agent };
    this.claims.set(keyOf(key), claim);
    this.db.onRollback(() => {
      this.claims.delete(keyOf(key));
      claim.resolve();
    });
    return claim.promise;
  }

  /** Removes the offer, and this host's claim for it. */
  close(key: OfferKey): void {
    const claim = this.claims.get(keyOf(key));
    this.open.delete(keyOf(key));
    if (!claim) return;
    this.claims.delete(keyOf(key));
    this.db.onRollback(() => this.claims.set(keyOf(key), claim));
    this.db.afterCommit(() => claim.resolve());
  }
}
