import { MusterError } from '../../../../shared/contract/errors';
import type { AgentHandle } from '../../../agents/handle';
import { type AgentActor, forbidden } from '../actor';
import type { Members } from '../members';
import type { Messages } from '../messages/messages';
import { fitsInToolResult } from '../own-tools';
import type { MeshLink } from '../remote-teams';
import type { Eligibility } from './eligibility';
import { handOverText, isQueuedFor, messageIdOf, messageOf, replyTargetsOf } from './task-message';
import type { StoredTask, TaskStore } from './task-store';

interface TaskDispatcherDeps {
  tasks: TaskStore;
  members: Members;
  eligibility: Eligibility;
  messages: Messages;
  meshLink: MeshLink;
}

/** Gives open tasks to free agents. A task gets its holder in the transaction that queues it, so it never has two. */
export class TaskDispatcher {
  private readonly deps: TaskDispatcherDeps;
  /** The agents whose `claim_task` call waits for a claim on the mesh. */
  private readonly claiming = new Set<AgentHandle>();

  constructor(deps: TaskDispatcherDeps) {
    this.deps = deps;
  }

  /** Agents that are awake come first, and among them the one that has been idle longest. */
  dispatch(): void {
    const isAsleep = ({ status }: AgentHandle): number => Number(status === 'asleep');
    const free = this.deps.members.all().filter((agent) => this.isFree(agent));
    for (const agent of free.sort((a, b) => isAsleep(a) - isAsleep(b) || a.record.state.since - b.record.state.since))
      this.process(agent);
    this.offerOnMesh();
  }

  /** Finds the agent a task if it is free. */
  process(agent: AgentHandle): void {
    if (!this.isFree(agent)) return;
    const task = this.nextFor(agent);
    if (task) this.assignByMessage(agent, task);
    else void this.claimOnMesh(agent);
  }

  /** Returns the id of the task that the caller then holds. If it holds one already, the call repeats that one. */
  async claim({ self, timeoutSignal }: AgentActor): Promise<number | undefined> {
    const { tasks, members } = this.deps;
    if (!members.get(self).role) throw forbidden(self, 'it has no role');
    const find = (): StoredTask | undefined =>
      tasks.heldBy(self) ?? (members.isPaused(self) ? undefined : this.nextFor(self));
    const timedOut = new Promise((resolve) => timeoutSignal?.addEventListener('abort', resolve));
    while (!find() && !members.isPaused(self) && !timeoutSignal?.aborted) {
      const decided = this.claimOnMesh(self);
      if (!decided) break;
      this.claiming.add(self);
      await Promise.race([decided, timedOut]).finally(() => this.claiming.delete(self));
    }
    const task = find();
    if (!task) return undefined;
    this.assignInTurn(self, task);
    const held = tasks.heldBy(self);
    if (held && isQueuedFor(self, held))
      throw new MusterError(
        'deferred',
        `Task ${held.id} is yours, but is longer than a tool can return. End your turn: all of it will come as a message.`,
      );
    return task.id;
  }

  /** After a claim on the mesh was won. Returns whether the agent was still able to take the task. */
  assignClaimed(agent: AgentHandle, task: StoredTask): boolean {
    const { tasks, eligibility } = this.deps;
    if (agent.isDisposed || !eligibility.mayTake(agent, task)) return false;
    if (this.claiming.has(agent) && !tasks.heldBy(agent)) this.assignInTurn(agent, task);
    else if (this.isFree(agent)) this.assignByMessage(agent, task);
    else return false;
    return true;
  }

  /**
   * Returns what the session after a hand-over must know of the task that the agent has begun. The agent gets back one
   * that it lost, if nobody has taken that since.
   */
  keepForHandOver(agent: AgentHandle): string | undefined {
    const { tasks, eligibility, messages } = this.deps;
    const wasLost = (task: StoredTask): boolean =>
      task.lastHolderId === agent.record.id && !task.offer && eligibility.mayTake(agent, task);
    const lost = tasks.heldBy(agent) ? undefined : tasks.live().find(wasLost);
    if (lost) messages.addUnfinished(agent, replyTargetsOf(this.setHolder(lost, agent)));
    const task = tasks.heldBy(agent);
    return task && !agent.outbox.entries.some(({ id }) => id === messageIdOf(task)) ? handOverText(task) : undefined;
  }

  /** Offers other hosts the tasks that no agent here has taken. From then on, agents here must claim them too. */
  offerOnMesh(): void {
    const { tasks, members, eligibility, meshLink } = this.deps;
    const mesh = meshLink.current;
    if (!mesh || members.areAllPaused) return;
    for (const task of tasks.eachLive()) {
      if (task.state !== 'open' || task.remote) continue;
      const { offer, offerReaders } = task;
      if (!offer && eligibility.mayLeaveHost(task))
        tasks.transaction(() => {
          const sent = mesh.tasks.offer(task, task.asker?.hops ?? 0);
          if (sent) tasks.change(task, { offer: sent.id, offerReaders: sent.readers });
        });
      // Another host could take the task but cannot read the offer, so the offer is taken back and made again.
      else if (offer && offerReaders && mesh.tasks.addresseesOf(task).some((peer) => !offerReaders.includes(peer)))
        tasks.transaction(() => {
          mesh.tasks.withdraw(task, offer);
          tasks.change(task, { offerReaders: undefined });
        });
    }
  }

  private isFree(agent: AgentHandle): boolean {
    const { tasks, members } = this.deps;
    const { role, needsResume, pausedTurn, turn, requests, approvedCalls } = members.get(agent);
    if (!role || needsResume || pausedTurn || turn.pendingReplies.length > 0) return false;
    const { status, outbox, record } = agent;
    const isAtRest = (status === 'idle' || status === 'asleep') && !record.state.turn && !record.pending;
    const isWaiting = outbox.entries.length > 0 || requests.length > 0 || approvedCalls !== undefined;
    return isAtRest && !isWaiting && !members.isPaused(agent) && !tasks.heldBy(agent);
  }

  private nextFor(agent: AgentHandle): StoredTask | undefined {
    const { tasks, eligibility } = this.deps;
    return tasks.live().find((task) => !task.offer && eligibility.mayTake(agent, task));
  }

  private claimOnMesh(agent: AgentHandle): Promise<void> | undefined {
    const { tasks, members, eligibility, meshLink } = this.deps;
    const { role = '' } = members.get(agent);
    const ownOffers = (): string[] =>
      tasks.live().flatMap((task) => (task.offer && eligibility.mayTake(agent, task) ? task.offer : []));
    return meshLink.current?.tasks.claim(agent, role, ownOffers(), (offer) => eligibility.mayClaim(agent, offer));
  }

  private assignByMessage(agent: AgentHandle, open: StoredTask): void {
    agent.commit(() => {
      const task = this.setHolder(open, agent);
      const routing = { replyTo: replyTargetsOf(task), hops: (task.asker ?? task.remote)?.hops ?? 0 };
      this.deps.messages.deliver(agent, { id: messageIdOf(task), ...messageOf(task), routing });
    });
  }

  /** The agent gets the task as the result of its call, so the message counts as delivered. A longer task is queued. */
  private assignInTurn(agent: AgentHandle, given: StoredTask): void {
    if (!fitsInToolResult(messageOf(given))) {
      if (given.state === 'open') return this.assignByMessage(agent, given);
      if (isQueuedFor(agent, given)) return;
    }
    const { transcript, outbox } = agent;
    agent.commit(() => {
      const task = given.state === 'open' ? this.setHolder(given, agent) : given;
      const receipt = { id: messageIdOf(task), state: 'delivered' } as const;
      if (!transcript.findMessage(receipt.id)) transcript.writeMessage(messageOf(task), receipt);
      else if (isQueuedFor(agent, task)) outbox.setReceipt(receipt);
      this.deps.messages.addPending(agent, replyTargetsOf(task), 0);
    });
  }

  private setHolder(task: StoredTask, { record: { id, name } }: AgentHandle): StoredTask {
    return this.deps.tasks.change(task, { state: 'held', holder: name, holderId: id, attempts: task.attempts + 1 });
  }
}
