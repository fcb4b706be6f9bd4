import type { Receipt } from '../../../shared/contract/agents/turns';
import type { Scope, Task } from '../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../agents/handle';
import type { RemoteSender, ReplyRouting, ReplyTarget } from '../../agents/outbox-entry';
import type { StoredPost } from './channels/post-store';

/** Identifies a task on the mesh. `owner` is the host that added it. */
export interface OfferKey {
  owner: string;
  offer: string;
}

/** Another host's task. */
export type RemoteOffer = OfferKey & Pick<Task, 'role' | 'from' | 'text'> & { repository?: string[]; hops: number };

/** A task that is `returned` counts as an attempt. One that is `declined` was never started. */
export type TaskEnd = 'done' | 'ended' | 'failed' | 'returned' | 'declined';

/** What teams need from the mesh. Whatever these send is committed with the transaction that they are called in. */
export interface RemoteTeams {
  /** This host's name. */
  readonly name: string;
  /** Whether this host lets the peer send to this agent. */
  maySend(peer: string, agent: AgentHandle): boolean;
  readonly repositories: {
    /** Resolves once `of` knows every trusted workspace. */
    readonly loaded: Promise<unknown>;
    /** The keys by which other hosts know a workspace's repository. */
    of(workspaceId: string): string[];
  };
  readonly messages: {
    /** Called for every receipt of every agent, inside its transaction. */
    onReceipt(receipt: Receipt): void;
    /** A note comes from Muster, in place of the agent's answer. */
    reply(from: AgentHandle, to: RemoteSender, text: string, hops: number, isNote: boolean): void;
    /** The replies that become due once other hosts have answered this host's questions. */
    pendingReplies(): ReplyTarget[];
  };
  readonly posts: {
    /** The agents of other hosts that would get a post. */
    readersOf(channel: string, scope: Scope): string[];
    /** The agents of other hosts that a post mentions, and that will not get it. */
    missedBy(post: StoredPost): string[];
    send(post: StoredPost, routing: ReplyRouting, answer?: { to: RemoteSender; isForAsker: boolean }): void;
  };
  readonly tasks: {
    /** The agents of other hosts that could take a task. */
    holdersOf(role: string, scope: Scope): string[];
    /** A workspace's name for each repository that has this role on other hosts. */
    repositoriesOf(role: string): string[];
    /** The other hosts that have an agent which could take the task. */
    addresseesOf(task: Task & Scope): string[];
    /** Returns the offer, if another host could take the task. An encrypted one has the hosts that can read it. */
    offer(task: Task & Scope, hops: number): { id: string; readers?: string[] } | undefined;
    /** Takes an offer back unless it has been claimed. The task has it until that is decided. */
    withdraw(task: Task, offer: string): void;
    /** Claims one of `ownOffers`, or else another host's offer. Resolves once the claim is won or lost. */
    claim(
      agent: AgentHandle,
      role: string,
      ownOffers: string[],
      mayClaim: (offer: RemoteOffer) => boolean,
    ): Promise<void> | undefined;
    finish(task: Task, key: OfferKey, end: TaskEnd, text: string, hops: number): void;
    cancel(task: Task, offer: string): void;
    /** Why no other host has taken a task. */
    waitingReason(task: Task & Scope, isOffered: boolean): string | undefined;
    isOnline(peer: string): boolean;
  };
}

/** Where the mesh plugs in. It sets `current` while this host is a member of a space. */
export interface MeshLink {
  current: RemoteTeams | undefined;
}
