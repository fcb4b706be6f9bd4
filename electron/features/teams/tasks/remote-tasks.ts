import type { AgentHandle } from '../../../agents/handle';
import type { Members } from '../members';
import type { OfferKey, RemoteOffer, TaskEnd } from '../remote-teams';
import type { TaskOutcomes } from './outcomes';
import type { TaskDispatcher } from './task-dispatcher';
import type { TaskStore } from './task-store';

interface RemoteTasksDeps {
  tasks: TaskStore;
  members: Members;
  taskDispatcher: TaskDispatcher;
  outcomes: TaskOutcomes;
}

/**
 * Applies what happens on the mesh to the board: to this host's offered tasks, and to those that it has claimed. Call
 * each method in the transaction that records its cause.
 */
export class RemoteTasks {
  private readonly deps: RemoteTasksDeps;

  constructor(deps: RemoteTasksDeps) {
    this.deps = deps;
  }

  /** Call this when there may be new offers to claim, or new agents on other hosts to offer tasks to. */
  dispatch(): void {
    this.deps.taskDispatcher.dispatch();
  }

  /**
   * One of this host's offers was claimed: by `holder` on another host, or else by `claimant` here. Returns false unless
   * this is the first claim on a task of this role.
   */
  onClaimed(
    offer: string,
    role: string,
    holder: { peer: string; name: string } | undefined,
    claimant?: AgentHandle,
  ): boolean {
    const { tasks, taskDispatcher } = this.deps;
    const task = tasks.live().find((own) => own.offer === offer && own.state === 'open' && own.role === role);
    if (!task) return false;
    const fields = holder ? ({ state: 'held', holder: holder.name, peer: holder.peer } as const) : { offer: undefined };
    const changed = tasks.change(task, fields);
    if (claimant && !holder) taskDispatcher.assignClaimed(claimant, changed);
    return true;
  }

  /** This host has won another's task. If the claimant is no longer free, it goes back at once and does not wait. */
  adopt({ role, from, text, repository, hops, owner, offer }: RemoteOffer, claimant: AgentHandle | undefined): void {
    const { tasks, members, taskDispatcher, outcomes } = this.deps;
    const task = tasks.add({ role, text, from, repository, remote: { owner, offer, hops } });
    const candidates = claimant ? [claimant] : members.all();
    if (!candidates.some((agent) => taskDispatcher.assignClaimed(agent, task)))
      outcomes.returnToOwner(task, 'declined');
  }

  /** The peer that held one of this host's tasks has finished it or given it back. */
  onEnded(offer: string, peer: string, how: TaskEnd, text: string, hops: number): void {
    const { tasks, outcomes } = this.deps;
    const held = tasks.live().find((own) => own.offer === offer && own.peer === peer);
    if (!held) return;
    const attempts = held.attempts + Number(how !== 'declined');
    const task = tasks.change(held, { offer: undefined, peer: undefined, attempts });
    if (how === 'returned' || how === 'declined') outcomes.reopen(task);
    else outcomes.end(task, { state: how, text, by: task.holder, hops });
  }

  /** The owner of a task that is held here has cancelled it, and needs no result. */
  onCancelled({ owner, offer }: OfferKey): void {
    const { tasks, outcomes } = this.deps;
    const task = tasks.live().find(({ remote }) => remote?.owner === owner && remote.offer === offer);
    if (task) outcomes.cancel(tasks.change(task, { remote: undefined }));
  }

  /** The tasks that the peer held go back in their queues, and those that it added are cancelled. */
  onPeerLeft(peer: string): void {
    for (const task of this.deps.tasks.eachLive()) {
      if (task.offer && task.peer === peer) this.onEnded(task.offer, peer, 'returned', '', 1);
      if (task.remote?.owner === peer) this.onCancelled(task.remote);
    }
  }

  /** This host is leaving its space. Its tasks end as the other hosts will see them end. */
  onMeshLeft(): void {
    const { tasks, outcomes } = this.deps;
    for (const task of tasks.eachLive()) {
      if (task.remote) this.onCancelled(task.remote);
      if (task.offer) outcomes.end(task, { state: 'failed', text: 'This host left the mesh.' });
    }
  }
}
