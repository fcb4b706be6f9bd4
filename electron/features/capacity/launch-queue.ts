import type { AgentHandle } from '../../agents/handle';
import { sampleActivity } from '../../platform/activity';
import { CapacityQueue } from '../../platform/capacity-queue';
import { rootPids } from '../../platform/processes';

interface Deps {
  capacity(): number;
  shownAgentIds(): string[];
  /** How long a launch keeps its place, not counting time in which the machine kept it waiting. */
  placeMs: number;
}

/** Lets a few agents start at a time, since a CLI needs a whole core for its first seconds. */
export class LaunchQueue {
  private readonly deps: Deps;
  private readonly queue: CapacityQueue<AgentHandle>;
  /** The agents that have a place, each with the function that stops timing it. */
  private readonly starting = new Map<AgentHandle, () => void>();

  constructor(deps: Deps) {
    this.deps = deps;
    this.queue = new CapacityQueue({
      capacity: deps.capacity,
      // The user has written to it, or has switched its view, and is watching.
      isUrgent: ({ record }) => record.sessions.length > 0 && deps.shownAgentIds().includes(record.id),
      onMoved: (agent) => agent.announce(),
    });
  }

  placeOf(agent: AgentHandle): number | undefined {
    return this.queue.placeOf(agent);
  }

  /** Resolves when the agent may launch, with the function that gives its place up. */
  async enter(agent: AgentHandle, signal: AbortSignal): Promise<() => void> {
    const leave = (): void => this.leave(agent);
    try {
      this.queue.enter(agent, () => this.admit(agent));
      if (!this.starting.has(agent))
        agent.commit(() => {
          agent.clearProblem();
          agent.report({ type: 'queued' });
        });
      await agent.until(() => this.starting.has(agent), signal);
      return leave;
    } catch (error) {
      leave();
      throw error;
    }
  }

  /** For an agent that the last host was starting. */
  occupy(agent: AgentHandle): void {
    this.queue.occupy(agent);
    this.admit(agent);
    void agent
      .until(() => agent.status !== 'starting')
      .catch(() => {})
      .then(() => this.leave(agent));
  }

  /** An agent that is ready, or that shows a dialog, has no more use for its place. */
  onAnnounced(agent: AgentHandle): void {
    if (this.starting.has(agent) && agent.record.launch && agent.status !== 'starting') this.leave(agent);
  }

  /** Call it after a change of the capacity, or of the agents that are shown. */
  advance(): void {
    this.queue.advance();
  }

  dispose(): void {
    this.queue.clear();
    for (const stop of this.starting.values()) stop();
  }

  /** A launch that hangs or spins loses its place long before its deadline, so that it holds up no others. */
  private admit(agent: AgentHandle): void {
    const { placeMs } = this.deps;
    const pids = (): number[] => rootPids(agent.processes);
    let usedMs = 0;
    const stop = sampleActivity(pids, placeMs, ({ ownMs }) => {
      if (pids().length > 0) usedMs += ownMs;
      if (usedMs >= placeMs) this.leave(agent);
    });
    this.starting.set(agent, stop);
    agent.announce();
  }

  private leave(agent: AgentHandle): void {
    this.starting.get(agent)?.();
    this.starting.delete(agent);
    this.queue.leave(agent);
  }
}
