import { FROM_USER } from '../../../../shared/contract/address';
import type { Scope, Task } from '../../../../shared/contract/teams/schemas';
import { listed } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import type { Members } from '../../teams/member';
import type { Policies } from '../../teams/policies';
import type { OfferKey, TaskEnd } from '../../teams/remote-teams';
import { isSameRepository, type Scopes } from '../../teams/scopes';
import type { Link } from '../link';
import type { PeerSessions } from '../presence/peer-sessions';
import type { RepositoryKeys } from '../repositories';
import { MAX_OFFER_AGE_MS } from '../retention';
import type { StreamReader } from '../streams/reader';
import type { StreamWriter } from '../streams/writer';
import type { Offer, Offers } from './offers';
import type { Recipient, Recipients } from './recipients';

interface TaskSenderDeps {
  link: Link;
  reader: StreamReader;
  writer: StreamWriter;
  offers: Offers;
  sessions: PeerSessions;
  recipients: Recipients;
  repositories: RepositoryKeys;
  members: Members;
  scopes: Scopes;
  policies: Policies;
}

const peersOf = (holders: Recipient[]): string => listed([...new Set(holders.map(({ peer }) => peer))]);

/** Sends this host's offers, claims and results to the role queues, and knows who has each role on other hosts. */
export class TaskSender {
  private readonly deps: TaskSenderDeps;

  constructor(deps: TaskSenderDeps) {
    this.deps = deps;
  }

  isOnline(peer: string): boolean {
    return this.deps.sessions.isOnline(peer);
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
    const { link, writer, repositories } = this.deps;
    const { role, from, text } = task;
    const addressees = this.holders(role, task).flatMap(({ peer, isAllowed }) => (isAllowed ? peer : []));
    if (!link.isConnected || addressees.length === 0) return undefined;
    const fields = { from, text, hops, repository: repositories.ofScope(task) };
    return writer.sendFor({ workspaceId: task.workspaceId, addressees }, 'offer', role, fields);
  }

  claim(agent: AgentHandle, ownOffers: string[]): Promise<void> | undefined {
    const { link, reader, writer, offers, members, scopes, policies } = this.deps;
    const pending = offers.claimBy(agent);
    if (pending || !link.isConnected || !reader.isCaughtUp) return pending;
    const { role = '' } = members.get(agent);
    const canTake = (offer: Offer): boolean =>
      offer.role === role &&
      !offers.claimantOf(offer) &&
      Date.now() - offer.at < MAX_OFFER_AGE_MS &&
      scopes.includes(offer, agent) &&
      policies.acceptsFromPeer(agent, offer.owner, offer.from);
    const wanted =
      ownOffers.map((offer) => ({ owner: link.host, offer })).find((key) => !offers.claimantOf(key)) ??
      offers.all().find(canTake);
    if (!wanted) return undefined;
    writer.send('claim', role, { owner: wanted.owner, offer: wanted.offer, from: agent.record.name });
    return offers.addClaim(wanted, agent);
  }

  finish({ role, holder }: Task, { owner, offer }: OfferKey, end: TaskEnd, text: string, hops: number): void {
    const outcome = end === 'ended' ? ({ state: 'done', hasNoResult: true } as const) : { state: end };
    const fields = { owner, offer, ...outcome, text, hops, from: holder ?? FROM_USER };
    this.deps.writer.sendFor({ addressees: [owner] }, 'result', role, fields);
  }

  cancel({ role }: Task, offer: string): void {
    this.deps.writer.send('cancel', role, { offer });
  }

  waitingReason(task: Task & Scope, isOffered: boolean): string | undefined {
    const holders = this.holders(task.role, task);
    const elsewhere = holders.length > 0 ? [] : this.holdersOf(task.role, {});
    if (elsewhere.length > 0)
      return `Only agents of other repositories have this role: ${listed(elsewhere)}. A task with --all-workspaces can go to them`;
    const allowed = holders.filter(({ isAllowed }) => isAllowed);
    if (!this.deps.link.isConnected && (isOffered || allowed.length > 0)) return 'The mesh cannot be reached';
    if (holders.length === 0) return undefined;
    if (allowed.length === 0)
      return `This host may not send to the agents of this role on ${peersOf(holders)}, or not in their mode`;
    return allowed.some(({ peer }) => this.isOnline(peer))
      ? 'No agent of this role has taken it yet'
      : `Its role is on ${peersOf(allowed)}, which is offline`;
  }

  /** The agents of other members that have the role. */
  private holders(role: string, scope: Scope): Recipient[] {
    return this.deps.recipients.find(scope, (agent) => agent.role === role);
  }
}
