import { z } from 'zod';
import type { AgentHandle } from '../../agents/handle';

/** How long a run has waited for a place, to set up or to start. */
export const queueTimeSchema = z.object({ queuedMs: z.number().optional(), queuedSince: z.number().optional() });
type QueueTime = z.infer<typeof queueTimeSchema>;

function isQueued(agent: AgentHandle): boolean {
  if (agent.status !== 'starting') return false;
  const { launchPlace, jobs = [] } = agent.describe();
  return launchPlace !== undefined || jobs.some(({ queuePlace }) => queuePlace !== undefined);
}

/** Undefined unless the agent has just entered or left a queue. */
export function nextQueueTime(agent: AgentHandle, { queuedMs = 0, queuedSince }: QueueTime): QueueTime | undefined {
  if (isQueued(agent) === (queuedSince !== undefined)) return undefined;
  if (queuedSince === undefined) return { queuedMs, queuedSince: Date.now() };
  return { queuedMs: queuedMs + Date.now() - queuedSince, queuedSince: undefined };
}

/** A run's time-out, which stands still while the run waits in a queue. */
export class TimeOut {
  private readonly controller = new AbortController();
  private readonly endsAt: number;
  private timer: NodeJS.Timeout | undefined;

  constructor(ms: number) {
    this.endsAt = Date.now() + ms;
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Call it at the start, and whenever the run enters or leaves a queue. */
  set({ queuedMs = 0, queuedSince }: QueueTime = {}): void {
    this.stop();
    if (queuedSince !== undefined) return;
    this.timer = setTimeout(() => this.controller.abort(), Math.max(0, this.endsAt + queuedMs - Date.now())).unref();
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
