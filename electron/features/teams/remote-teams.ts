import type { Scope, Task } from '../../../shared/contract/teams/schemas';
import type { Exchange, Origin, RemoteSender } from '../../agents/member';
import type { Supervisor } from '../../agents/supervisor';
import type { AgentChange } from '../../agents/teamwork';
import type { StoredPost } from '../../store/posts';

/** A task on the mesh, by the host that added it. */
export interface OfferKey {
  owner: string;
  offer: string;
}

export type TaskEnd = 'done' | 'ended' | 'failed' | 'returned' | 'declined';

/** What a team needs of the mesh. What these send is committed with the transaction that they are called in. */
export interface RemoteTeams {
  readonly name: string;
  /** Whether this host lets the peer send to this agent. */
  admits(peer: string, agent: Supervisor): boolean;
  readonly repositories: {
    /** Resolves once `of` knows every trusted workspace. */
    readonly loaded: Promise<unknown>;
    /** The keys that other hosts know a workspace's repository by. */
    of(workspaceId: string): string[];
  };
  readonly letters: {
    observe(happening: AgentChange): void;
    /** A note is Muster's word, in place of the agent's. */
    reply(from: Supervisor, to: RemoteSender, text: string, hops: number, isNote: boolean): void;
    /** What unanswered questions to other hosts will lead back to. */
    awaited(): Origin[];
  };
  readonly posts: {
    /** The agents of other hosts that would hear a post. */
    readersOf(channel: string, scope: Scope): string[];
    /** The agents of other hosts that a post names, and that will not hear it. */
    missedBy(post: StoredPost): string[];
    spread(post: StoredPost, exchange: Exchange, answer?: { to: RemoteSender; isForAsker: boolean }): void;
  };
  readonly queues: {
    /** The agents of other hosts that could take a task. */
    holdersOf(role: string, scope: Scope): string[];
    /** A workspace's name for each repository that has this role on other hosts. */
    repositoriesOf(role: string): string[];
    /** Gives the offer's id, if another member could take the task. */
    offer(task: Task & Scope, hops: number): string | undefined;
    /** Asks for one of this host's `own` offers or else another's, and resolves when that is decided. */
    claim(agent: Supervisor, own: string[]): Promise<void> | undefined;
    finish(task: Task, key: OfferKey, end: TaskEnd, text: string, hops: number): void;
    cancel(task: Task, offer: string): void;
    /** Why a task waits, as far as other hosts go. */
    reason(task: Task & Scope, isOffered: boolean): string | undefined;
    isOnline(peer: string): boolean;
  };
}
