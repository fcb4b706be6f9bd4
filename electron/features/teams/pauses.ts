import type { AgentHandle } from '../../agents/handle';
import type { ReplyRouting } from '../../agents/outbox-entry';
import type { Lifetime } from '../../core/lifetime';
import type { Database } from '../../store/database';
import type { Members } from './members';
import type { Messages } from './messages/messages';
import type { TaskOutcomes } from './tasks/outcomes';

/** If a turn survives this many interrupts, the agent's processes are ended. */
const MAX_INTERRUPTS = 3;
const CONTINUE = 'Your work was paused, and the user has resumed it. Carry on where you were.';

export function changeRoutings({ outbox }: AgentHandle, change: (routing: ReplyRouting) => ReplyRouting): void {
  for (const { id, routing } of outbox.entries) if (routing) outbox.changeEntry(id, { routing: change(routing) });
}

interface PausesDeps {
  db: Database;
  members: Members;
  messages: Messages;
  outcomes: TaskOutcomes;
  lifetime: Lifetime;
}

/** Interrupts agents for the user or for a guard, and later tells them to continue or ends their work. */
export class Pauses {
  /** Called after the user has paused or resumed everything. */
  onChanged: (isPaused: boolean) => void = () => {};
  private readonly deps: PausesDeps;
  private readonly interrupting = new WeakSet<AgentHandle>();

  constructor(deps: PausesDeps) {
    this.deps = deps;
  }

  async setPaused(isPaused: boolean): Promise<void> {
    const { db, members } = this.deps;
    if (isPaused === members.areAllPaused) return;
    const agents = members.all();
    db.transaction(() => {
      members.setAllPaused(isPaused);
      for (const agent of agents) agent.commit(() => (isPaused ? this.pause(agent) : this.resume(agent)));
    });
    this.onChanged(isPaused);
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

  /** For a guard's request that was denied. The held agents' notes to each other are dropped, or the work would restart. */
  endHeldWork(requestId: string): void {
    const { members, messages, outcomes } = this.deps;
    const held = this.heldBy(requestId);
    for (const agent of held)
      agent.commit(() => {
        members.change(agent, { needsResume: true });
        outcomes.failHeldBy(agent, 'A guard stopped it.');
        messages.abandon(agent, 'was stopped by a guard');
        changeRoutings(agent, (routing) => ({ ...routing, replyTo: [] }));
      });
    for (const agent of held)
      agent.commit(() => {
        for (const { id, routing, isSent } of agent.outbox.entries) if (routing?.hops && !isSent) agent.outbox.drop(id);
        agent.outbox.setPaused(true);
        this.release(agent);
      });
  }

  /** Ends a turn that has been paused, and starts the next once the pause is over. */
  process(agent: AgentHandle): void {
    const { members, messages, lifetime } = this.deps;
    const { pausedTurn } = members.get(agent);
    if (!pausedTurn) return;
    const { pendingReplies: replyTo, isEndingAgain } = pausedTurn;
    const isHeld = members.isPaused(agent);
    if ((!replyTo || isEndingAgain) && agent.record.state.turn && isHeld) lifetime.inBackground(this.endTurn(agent));
    if (!replyTo || isHeld) return;
    // A session that never got its prompt has nothing to continue. The prompt is sent again instead.
    const isPromptReturned = agent.outbox.entries.some(({ returnedAs }) => returnedAs === 'prompt');
    agent.commit(() => {
      members.change(agent, { pausedTurn: undefined });
      if (!isPromptReturned || replyTo.length > 0) messages.note(agent, CONTINUE, { replyTo, hops: 0 }, 'first');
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
    if (!agent.record.state.turn && !agent.outbox.sent) return;
    const { pendingReplies } = members.get(agent).pausedTurn ?? {};
    members.change(agent, { pausedTurn: pendingReplies ? { pendingReplies, isEndingAgain: true } : {} });
  }

  private async endTurn(agent: AgentHandle): Promise<void> {
    if (this.interrupting.has(agent) || !agent.isConnected) return;
    const { startedAt } = agent.record.state.turn ?? {};
    const mustEnd = (): boolean =>
      agent.record.state.turn?.startedAt === startedAt && this.deps.members.isPaused(agent) && !agent.isDisposed;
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
