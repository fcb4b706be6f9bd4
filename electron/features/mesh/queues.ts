import { FROM_USER, isUser } from '../../../shared/contract/address';
import type { Scope, Task } from '../../../shared/contract/teams/schemas';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import type { OfferKey, TaskEnd } from '../teams/remote-teams';
import { isSameRepository } from '../teams/scopes';
import { senderOf } from './letters';
import type { Member } from './member';
import { type Arrival, agentHops } from './payloads';
import type { Reachable } from './peers';
import { OFFER_MS } from './retention';
import type { Takers } from './streams';

const MAX_OFFERS = 20_000;

/** Another host's task that nobody has claimed. It is a stored format. */
interface Offer extends OfferKey {
  role: string;
  from: string;
  text: string;
  repository?: string[];
  hops: number;
  at: number;
}

const keyOf = ({ owner, offer }: OfferKey): string => `${owner} ${offer}`;

/**
 * Role queues across hosts. Every member reads the same stream in the same order, and an offer is the task of whoever
 * claimed it first there. So one agent holds it, and its owner need not be online.
 */
export class Queues {
  readonly takers: Pick<Takers, 'offer' | 'claim' | 'result' | 'cancel'> = {
    offer: (arrival) => this.takeOffer(arrival),
    claim: (arrival) => this.takeClaim(arrival),
    result: (arrival) => this.takeResult(arrival),
    cancel: ({ peer, payload }) => this.takeCancel({ owner: peer, offer: payload.offer }),
  };
  private readonly member: Member;
  /** Oldest first. */
  private readonly offers: Map<string, Offer>;
  /** By offer, this host's claims that the stream has not given back yet. */
  private readonly claims = new Map<string, PromiseWithResolvers<void> & { agent: Supervisor }>();

  constructor(member: Member) {
    this.member = member;
    const stored = Object.entries(member.store.values('mesh_offers') as Record<string, Offer>);
    this.offers = new Map(stored.sort(([, a], [, b]) => a.at - b.at));
  }

  isOnline(peer: string): boolean {
    return this.member.peers.isOnline(peer);
  }

  holdersOf(role: string, scope: Scope): string[] {
    return this.holders(role, scope).flatMap(({ name, isAllowed }) => (isAllowed ? name : []));
  }

  repositoriesOf(role: string): string[] {
    const all = this.holders(role, {}).flatMap(({ peer, workspace, isAllowed }) =>
      isAllowed && workspace?.repository ? { name: `${workspace.name} on ${peer}`, keys: workspace.repository } : [],
    );
    return all.flatMap((one) => (all.find(({ keys }) => isSameRepository(keys, one.keys)) === one ? one.name : []));
  }

  offer(task: Task & Scope, hops: number): string | undefined {
    const { link, streams, repositories } = this.member;
    const { role, from, text } = task;
    const addressees = this.holders(role, task).flatMap(({ peer, isAllowed }) => (isAllowed ? peer : []));
    if (!link.isConnected || addressees.length === 0) return undefined;
    const draft = { from, text, hops, repository: repositories.ofScope(task) };
    return streams.sendTo({ workspaceId: task.workspaceId, addressees }, 'offer', role, draft);
  }

  claim(agent: Supervisor, own: string[]): Promise<void> | undefined {
    const { link, streams, name, teams } = this.member;
    const { role = '' } = agent.record.member;
    const underWay = this.claims.values().find((claim) => claim.agent === agent);
    if (underWay || !link.isConnected || !streams.isCaughtUp) return underWay?.promise;
    const isTakable = (offer: Offer): boolean =>
      offer.role === role &&
      !this.claims.has(keyOf(offer)) &&
      Date.now() - offer.at < OFFER_MS &&
      teams.scopes.includes(offer, agent) &&
      teams.takesFrom(agent, offer.owner, offer.from);
    const wanted =
      own.map((offer) => ({ owner: name, offer })).find((key) => !this.claims.has(keyOf(key))) ??
      this.offers.values().find(isTakable);
    if (!wanted) return undefined;
    const claim = { ...Promise.withResolvers<void>(), agent };
    this.claims.set(keyOf(wanted), claim);
    streams.send('claim', role, { owner: wanted.owner, offer: wanted.offer, from: agent.record.name });
    return claim.promise;
  }

  finish({ role, holder }: Task, { owner, offer }: OfferKey, end: TaskEnd, text: string, hops: number): void {
    const state = end === 'ended' ? ({ state: 'done', hasNoResult: true } as const) : { state: end };
    this.member.streams.sendTo({ addressees: [owner] }, 'result', role, {
      owner,
      offer,
      ...state,
      text,
      hops,
      from: holder ?? FROM_USER,
    });
  }

  cancel({ role }: Task, offer: string): void {
    this.member.streams.send('cancel', role, { offer });
  }

  reason(task: Task & Scope, isOffered: boolean): string | undefined {
    const holders = this.holders(task.role, task);
    const elsewhere = holders.length > 0 ? [] : this.holdersOf(task.role, {});
    if (elsewhere.length > 0)
      return `Only agents of other repositories have this role: ${listed(elsewhere)}. A task with --all-workspaces can go to them`;
    const allowed = holders.filter(({ isAllowed }) => isAllowed);
    const peers = (some: typeof holders): string => listed([...new Set(some.map(({ peer }) => peer))]);
    if (!this.member.link.isConnected && (isOffered || allowed.length > 0)) return 'The mesh cannot be reached';
    if (allowed.length === 0)
      return holders.length > 0
        ? `This host may not send to the agents of this role on ${peers(holders)}, or not in their mode`
        : undefined;
    const isAnyOnline = allowed.some(({ peer }) => this.isOnline(peer));
    return isAnyOnline
      ? 'No agent of this role has taken it yet'
      : `Its role is on ${peers(allowed)}, which is offline`;
  }

  dropAllOf(peer: string): void {
    for (const offer of this.offers.values()) if (offer.owner === peer) this.close(offer);
    this.member.teams.board.away.departed(peer);
  }

  private holders(role: string, scope: Scope): Reachable[] {
    return this.member.peers.reachable(scope, (agent) => agent.role === role);
  }

  private takeOffer({ peer, handle: role, at, payload: { id, from, text, hops, repository } }: Arrival<'offer'>): void {
    if (peer === this.member.name || this.offers.size >= MAX_OFFERS) return;
    const sender = senderOf(peer, from);
    const offer = {
      owner: peer,
      offer: id,
      role,
      from: sender,
      text,
      repository,
      hops: isUser(sender) ? 0 : agentHops(hops),
      at,
    };
    this.offers.set(keyOf(offer), offer);
    this.member.store.saveValue('mesh_offers', keyOf(offer), offer);
  }

  private takeClaim({ peer, handle: role, payload: { from, ...key } }: Arrival<'claim'>): void {
    const { name, teams } = this.member;
    const offer = this.offers.get(keyOf(key));
    const claimant = this.claims.get(keyOf(key))?.agent;
    // A guest's subject vouches only for its own role.
    if (key.owner === name) {
      const holder = peer === name ? undefined : { peer, name: senderOf(peer, from) };
      if (teams.board.away.claimed(key.offer, role, holder, claimant)) this.close(key);
    } else if (offer?.role === role) {
      this.close(key);
      if (peer === name) teams.board.away.adopt(offer, claimant);
    }
    if (peer === name) this.close(key);
  }

  private takeResult({ peer, payload: { owner, offer, state, hasNoResult, text, hops } }: Arrival<'result'>): void {
    const end = state === 'done' && hasNoResult ? 'ended' : state;
    if (owner === this.member.name) this.member.teams.board.away.ended(offer, peer, end, text, agentHops(hops));
  }

  private takeCancel(key: OfferKey): void {
    this.close(key);
    this.member.teams.board.away.cancelled(key);
  }

  private close(key: OfferKey): void {
    const claim = this.claims.get(keyOf(key));
    this.claims.delete(keyOf(key));
    this.member.store.db.afterCommit(() => claim?.resolve());
    if (this.offers.delete(keyOf(key))) this.member.store.removeValue('mesh_offers', keyOf(key));
  }
}
