import { isUser } from '../../../shared/contract/address';
import type { Scope } from '../../../shared/contract/teams/schemas';
import type { Exchange, Origin, RemoteSender } from '../../agents/member';
import type { StoredPost } from '../../store/posts';
import { familyOf } from '../teams/families';
import { mentions } from '../teams/mentions';
import { leadsToTask } from '../teams/replies';
import { type Sent, senderOf } from './letters';
import type { Member } from './member';
import { type Arrival, agentHops } from './payloads';
import type { Reachable } from './peers';
import type { Takers } from './streams';

/** Channels across hosts. Each host keeps its own copy of a post, under its own number. */
export class Posts {
  readonly takers: Pick<Takers, 'post'> = { post: (arrival) => this.take(arrival) };
  private readonly member: Member;

  constructor(member: Member) {
    this.member = member;
  }

  readersOf(channel: string, scope: Scope): string[] {
    return this.readers(channel, scope).map(({ name }) => name);
  }

  missedBy(post: StoredPost): string[] {
    const readers = this.readersOf(post.channel, post);
    const all = this.member.peers.reachable({}, () => true);
    return all.flatMap(({ name }) => (mentions(post.text, name) && !readers.includes(name) ? name : []));
  }

  spread(post: StoredPost, { origins, hops }: Exchange, answer?: { to: RemoteSender; isForAsker: boolean }): void {
    const { streams, store, repositories } = this.member;
    const { channel, from, text, senderId: askerId } = post;
    const owed = origins[0]?.next ?? [];
    const isOpen = leadsToTask(owed) && this.readersOf(channel, post).some((name) => mentions(text, name));
    const draft = {
      from,
      text,
      hops,
      isAwaited: isOpen,
      re: answer?.to.re,
      isForAsker: answer?.isForAsker,
      repository: repositories.ofScope(post),
    };
    const readers = answer?.isForAsker ? [] : this.readers(channel, post).map(({ peer }) => peer);
    const audience = { workspaceId: post.workspaceId, addressees: readers.concat(answer?.to.peer ?? []) };
    const sent: Sent = { id: streams.sendTo(audience, 'post', channel, draft), askerId, owed, isOpen };
    store.meshMail.saveSent(sent);
  }

  private readers(channel: string, scope: Scope): Reachable[] {
    const all = this.member.peers.reachable(scope, ({ team }) => team?.channels.includes(channel) ?? false);
    return all.filter(({ isAllowed }) => isAllowed);
  }

  private take({ peer, handle: channel, isPast, payload }: Arrival<'post'>): void {
    const { teams, letters, name } = this.member;
    const { id: re, text, isAwaited, isForAsker, repository } = payload;
    if (peer === name || isPast) return;
    const from = senderOf(peer, payload.from);
    const asked = letters.answered(payload.re, peer);
    const asker = teams.roster.get(asked?.askerId);
    if (isForAsker && !asked) return;
    const hops = isUser(from) ? 0 : agentHops(payload.hops);
    const origins: Origin[] = [
      { to: { channel, scope: { repository }, far: { peer, re, asker: from, isAwaited } }, next: [] },
    ];
    const families = isForAsker ? (asker ? [familyOf(asker)] : []) : undefined;
    // An answer needs no access, but a peer that may not send can answer only what was asked of it.
    const wasAsked = asker && (asked?.to || this.readersOf(channel, {}).includes(from));
    teams.channels.publish(
      { channel, text, from, peer, families, repository },
      undefined,
      { origins, hops },
      wasAsked ? { to: asker.record.id, exchange: { origins: asked?.owed ?? [], hops, answerOf: from } } : undefined,
    );
  }
}
