import type { AgentHandle } from '../../agents/handle';
import type { Lifetime } from '../../core/lifetime';
import type { Database } from '../../store/database';
import type { Members } from './member';
import type { Delivery } from './messages/delivery';
import type { PauseState } from './pause-state';

/** If a turn survives this many interrupts, the agent's processes are ended. */
const MAX_INTERRUPTS = 3;
const CONTINUE = 'Your work was paused, and the user has resumed it. Carry on where you were.';

interface PausesDeps {
  db: Database;
  members: Members;
  pauseState: PauseState;
  delivery: Delivery;
  lifetime: Lifetime;
  /** Called after the user has paused or resumed everything. */
  onChanged(isPaused: boolean): void;
}

/** Interrupts agents for the user or for a guard, and later tells them to continue. */
export class Pauses {
  private readonly deps: PausesDeps;
  private readonly interrupting = new WeakSet<AgentHandle>();

  constructor(deps: PausesDeps) {
    this.deps = deps;
  }

  async setPaused(isPaused: boolean): Promise<void> {
    const { db, members, pauseState, onChanged } = this.deps;
    if (isPaused === pauseState.isPaused) return;
    const agents = members.all();
    db.transaction(() => {
      pauseState.set(isPaused);
      for (const agent of agents) agent.commit(() => (isPaused ? this.pause(agent) : this.resume(agent)));
    });
    onChanged(isPaused);
    if (isPaused) await Promise.all(agents.map((agent) => agent.waitForEffect(() => !agent.isBusy)));
  }

  /** Holds the agent until the user has answered a guard's request. */
  hold(agent: AgentHandle, requestId: string): void {
    const { members } = this.deps;
    agent.commit(() => {
      members.change(agent, { guardRequestId: members.get(agent).guardRequestId ?? requestId });
      this.pauseTurn(agent);
    });
  }

  heldBy(requestId: string): AgentHandle[] {
    const { members } = this.deps;
    return members.all().filter((agent) => members.get(agent).guardRequestId === requestId);
  }

  release(agent: AgentHandle): void {
    agent.commit(() => {
      this.deps.members.change(agent, { guardRequestId: undefined });
      agent.report({ type: 'guard' });
    });
  }

  /** Ends a turn that has been paused, and starts the next once the pause is over. */
  process(agent: AgentHandle): void {
    const { members, pauseState, delivery, lifetime } = this.deps;
    const { pausedTurn } = members.get(agent);
    if (!pausedTurn) return;
    const { pendingReplies: replyTo } = pausedTurn;
    const isHeld = pauseState.holds(agent);
    if (!replyTo && agent.record.state.turn && isHeld) lifetime.inBackground(this.endTurn(agent));
    if (!replyTo || isHeld) return;
    // A session that never got its prompt has nothing to continue. The prompt is sent again instead.
    const isPromptReturned = agent.outbox.entries.some(({ returnedAs }) => returnedAs === 'prompt');
    agent.commit(() => {
      members.change(agent, { pausedTurn: undefined });
      if (!isPromptReturned || replyTo.length > 0) delivery.note(agent, CONTINUE, { replyTo, hops: 0 }, 'first');
    });
  }

  private pause(agent: AgentHandle): void {
    this.pauseTurn(agent);
    // What the user had queued waits too.
    for (const { id } of agent.outbox.entries) agent.outbox.changeEntry(id, { isPaused: true });
  }

  /** An agent whose message never started a turn has nothing to continue. */
  private resume(agent: AgentHandle): void {
    const { members } = this.deps;
    const { pausedTurn } = members.get(agent);
    if (pausedTurn && !pausedTurn.pendingReplies && !agent.isBusy) members.change(agent, { pausedTurn: undefined });
  }

  private pauseTurn(agent: AgentHandle): void {
    const { members } = this.deps;
    if (agent.record.state.turn || agent.outbox.sent)
      members.change(agent, { pausedTurn: members.get(agent).pausedTurn ?? {} });
  }

  private async endTurn(agent: AgentHandle): Promise<void> {
    if (this.interrupting.has(agent) || !agent.isConnected) return;
    const { startedAt } = agent.record.state.turn ?? {};
    const mustEnd = (): boolean =>
      agent.record.state.turn?.startedAt === startedAt && this.deps.pauseState.holds(agent) && !agent.isDisposed;
    this.interrupting.add(agent);
    try {
      for (let tries = 0; tries < MAX_INTERRUPTS && mustEnd(); tries++) {
        await agent.signalInterrupt().catch(() => {});
        await agent.waitForEffect(() => !mustEnd());
      }
      if (mustEnd()) await agent.saveTerminalDraft({ mayDiscard: true });
      if (mustEnd()) await agent.sleep();
    } finally {
      this.interrupting.delete(agent);
    }
  }
}
