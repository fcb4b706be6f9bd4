import { isRemote } from '../../../shared/contract/address';
import type { Member } from './member';
import type { Arrival } from './payloads';
import type { Takers } from './streams';

/** Who comes and goes. It is in the stream, so a host that was away learns of it too, and in order with the tasks. */
export class Members {
  readonly takers: Pick<Takers, 'invited' | 'gone'> = {
    invited: ({ peer, payload: { role } }) => isRemote(peer) && this.member.peers.expectGuest(peer, role),
    gone: (arrival) => this.takeGone(arrival),
  };
  private readonly member: Member;

  constructor(member: Member) {
    this.member = member;
  }

  private takeGone({ peer, isPast, payload: { isRevoked } }: Arrival<'gone'>): void {
    const { name, peers, queues, letters, mesh } = this.member;
    if (peer === name) return;
    queues.dropAllOf(peer);
    // One of that name may have joined since.
    if (isPast && !isRemote(peer)) return;
    peers.forget(peer);
    letters.giveUpOn(peer);
    if (isRevoked && !isPast) mesh.forgetSettings(peer);
  }
}
