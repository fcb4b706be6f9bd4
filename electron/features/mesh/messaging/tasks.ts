import { FROM_USER } from '../../../../shared/contract/address';
import type { Scope, Task } from '../../../../shared/contract/teams/schemas';
import { listed } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import type { OfferKey, TaskEnd } from '../../teams/remote-teams';
import { isSameRepository } from '../../teams/scopes';
import type { RemoteTasks } from '../../teams/tasks/remote-tasks';
import { addressOf } from '../presence/peer-agents';
import type { Peers, Recipient } from '../presence/peers';
import type { RepositoryKeys } from '../repositories';
import { MAX_OFFER_AGE_MS } from '../retention';
import { agentHops, hopsFrom, type Received } from '../streams/payloads';
import type { Streams } from '../streams/streams';
import type { Offer, Offers } from './offers';

interface MeshTasksDeps {
  streams: Streams;
  offers: Offers;
  peers: Peers;
  repositories: RepositoryKeys;
  remoteTasks: RemoteTasks;
}

const peersOf = (holders: Recipient[]): string => listed([...new Set(holders.map(({ peer }) => peer))]);

/**
 * Tasks across hosts. Every member reads the role queues in the same order, including what it has sent itself, and a task
 * goes to the first claim. So one agent gets it, and its owner need not be online.
 */
export class MeshTasks {
  private readonly deps: MeshTasksDeps;

  constructor(deps: MeshTasksDeps) {
    this.deps = deps;
  }

  isOnline(peer: string): boolean {
    return this.deps.peers.isOnline(peer);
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

  addresseesOf(task: Task & Scope): string[] {
    return this.holders(task.role, task).flatMap(({ peer, isAllowed }) => (isAllowed ? peer : []));
  }

  offer(task: Task & Scope, hops: number): { id: string; readers?: string[] } | undefined {
    const { streams, repositories } = this.deps;
    const { role, from, text } = task;
    const addressees = this.addresseesOf(task);
    if (!streams.isConnected || addressees.length === 0) return undefined;
    const fields = { from, text, hops, repository: repositories.ofScope(task) };
    return streams.sendFor({ workspaceId: task.workspaceId, addressees }, 'offer', role, fields);
  }

  claim(
    agent: AgentHandle,
    role: string,
    ownOffers: string[],
    mayClaim: (offer: Offer) => boolean,
  ): Promise<void> | undefined {
    const { streams, offers } = this.deps;
    const pending = offers.claimBy(agent);
    if (pending || !streams.isConnected || !streams.isCaughtUp) return pending;
    const canTake = (offer: Offer): boolean =>
      offer.role === role && !offers.claimantOf(offer) && Date.now() - offer.at < MAX_OFFER_AGE_MS && mayClaim(offer);
    const wanted =
      ownOffers.map((offer) => ({ owner: streams.host, offer })).find((key) => !offers.claimantOf(key)) ??
      offers.all().find(canTake);
    if (!wanted) return undefined;
    streams.send('claim', role, { owner: wanted.owner, offer: wanted.offer, from: agent.record.name });
    return offers.addClaim(wanted, agent);
  }

  /** Takes an offer back by claiming it. A host that has claimed it first keeps the task. */
  withdraw({ role }: Task, offer: string): void {
    const { streams } = this.deps;
    streams.send('claim', role, { owner: streams.host, offer, from: FROM_USER });
  }

  finish({ role, holder }: Task, { owner, offer }: OfferKey, end: TaskEnd, text: string, hops: number): void {
    const outcome = end === 'ended' ? ({ state: 'done', hasNoResult: true } as const) : { state: end };
    const fields = { owner, offer, ...outcome, text, hops, from: holder ?? FROM_USER };
    this.deps.streams.sendFor({ addressees: [owner] }, 'result', role, fields);
  }

  cancel({ role }: Task, offer: string): void {
    this.deps.streams.send('cancel', role, { offer });
  }

  waitingReason(task: Task & Scope, isOffered: boolean): string | undefined {
    const holders = this.holders(task.role, task);
    const elsewhere = holders.length > 0 ? [] : this.holdersOf(task.role, {});
    if (elsewhere.length > 0)
      return `Only agents of other repositories have this role: ${listed(elsewhere)}. A task with --all-workspaces can go to them`;
    const allowed = holders.filter(({ isAllowed }) => isAllowed);
    if (!this.deps.streams.isConnected && (isOffered || allowed.length > 0)) return 'The mesh cannot be reached';
    if (holders.length === 0) return undefined;
    if (allowed.length === 0)
      return `This host may not send to the agents of this role on ${peersOf(holders)}, or not in their mode`;
    return allowed.some(({ peer }) => this.isOnline(peer))
      ? 'No agent of this role has taken it yet'
      : `Its role is on ${peersOf(allowed)}, which is offline`;
  }

  onOffer({ peer, handle: role, at, payload }: Received<'offer'>): void {
    if (peer === this.deps.streams.host) return;
    const { id, text, repository } = payload;
    const from = addressOf(peer, payload.from);
    const hops = hopsFrom(from, payload.hops);
    this.deps.offers.add({ owner: peer, offer: id, role, from, text, repository, hops, at });
  }

  /** A claim counts only if it is on the subject of the task's role, since that is all that the server checks of a guest. */
  onClaim({ peer, handle: role, payload: { from, ...key } }: Received<'claim'>): void {
    const { offers, remoteTasks } = this.deps;
    const { host } = this.deps.streams;
    const offer = offers.get(key);
    const claimant = offers.claimantOf(key);
    if (key.owner === host) {
      const holder = peer === host ? undefined : { peer, name: addressOf(peer, from) };
      if (remoteTasks.onClaimed(key.offer, role, holder, claimant)) offers.close(key);
    } else if (offer?.role === role) {
      offers.close(key);
      if (peer === host) remoteTasks.adopt(offer, claimant);
    }
    if (peer === host) offers.close(key);
  }

  onResult({ peer, payload: { owner, offer, state, hasNoResult, text, hops } }: Received<'result'>): void {
    const end = state === 'done' && hasNoResult ? 'ended' : state;
    if (owner === this.deps.streams.host) this.deps.remoteTasks.onEnded(offer, peer, end, text, agentHops(hops));
  }

  onCancel({ peer, payload }: Received<'cancel'>): void {
    const key = { owner: peer, offer: payload.offer };
    this.deps.offers.close(key);
    this.deps.remoteTasks.onCancelled(key);
  }

  onPeerLeft(peer: string): void {
    for (const offer of this.deps.offers.all()) if (offer.owner === peer) this.deps.offers.close(offer);
    this.deps.remoteTasks.onPeerLeft(peer);
  }

  /** The agents of other members that have the role. */
  private holders(role: string, scope: Scope): Recipient[] {
    const { peers, repositories } = this.deps;
    return peers.recipients(repositories.ofScope(scope), (agent) => agent.role === role);
  }
}
