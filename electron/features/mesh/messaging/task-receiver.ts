import { isUser } from '../../../../shared/contract/address';
import type { RemoteTasks } from '../../teams/tasks/remote-tasks';
import { agentHops, type Received } from '../streams/payloads';
import type { Offers } from './offers';
import { addressOf } from './recipients';

/**
 * Applies what the role queues carry, including what this host has sent itself. Every member reads the same stream in
 * the same order, and a task goes to the first claim in it. So one agent gets it, and its owner need not be online.
 */
export class TaskReceiver {
  private readonly host: string;
  private readonly offers: Offers;
  private readonly remoteTasks: RemoteTasks;

  /** `host` is this host's name. */
  constructor(host: string, offers: Offers, remoteTasks: RemoteTasks) {
    this.host = host;
    this.offers = offers;
    this.remoteTasks = remoteTasks;
  }

  onOffer({ peer, handle: role, at, payload }: Received<'offer'>): void {
    if (peer === this.host) return;
    const { id, text, repository } = payload;
    const from = addressOf(peer, payload.from);
    const hops = isUser(from) ? 0 : agentHops(payload.hops);
    this.offers.add({ owner: peer, offer: id, role, from, text, repository, hops, at });
  }

  /** A claim counts only if it is on the subject of the task's role, since that is all that the server checks of a guest. */
  onClaim({ peer, handle: role, payload: { from, ...key } }: Received<'claim'>): void {
    const { host, offers, remoteTasks } = this;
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
    if (owner === this.host) this.remoteTasks.onEnded(offer, peer, end, text, agentHops(hops));
  }

  onCancel({ peer, payload }: Received<'cancel'>): void {
    const key = { owner: peer, offer: payload.offer };
    this.offers.close(key);
    this.remoteTasks.onCancelled(key);
  }

  onPeerLeft(peer: string): void {
    for (const offer of this.offers.all()) if (offer.owner === peer) this.offers.close(offer);
    this.remoteTasks.onPeerLeft(peer);
  }
}
