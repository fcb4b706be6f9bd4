import { isRunning } from '../../shared/contract/agents/constants';
import type { Preferences } from '../../shared/contract/settings/schemas';
import type { EventBus } from '../core/events';
import type { Lifetime } from '../core/lifetime';
import type { Log } from '../platform/log';
import type { Supervisor } from './supervisor';

/** Changes come in bursts, and one look is enough for a burst. */
const GATHER_MS = 200;
/** An agent that has only just come to rest is about to be read, or given its next message. */
const LEAST_REST_MS = 1000;
/** How long background work or a draft puts off the next look at an agent. */
const RECHECK_MS = 60_000;

interface Surroundings {
  agents(): Supervisor[];
  limits(): Pick<Preferences, 'sleepMinutes' | 'maxLive'>;
  events: EventBus;
  lifetime: Lifetime;
  log: Log;
}

/** Stops the processes of agents that have nothing to do. Their next message wakes them. */
export class Sleeper {
  private readonly around: Surroundings;
  private watched: string[] = [];
  private readonly lastWatchedAt = new WeakMap<Supervisor, number>();
  private readonly sparedUntil = new WeakMap<Supervisor, number>();
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Number.POSITIVE_INFINITY;
  private isLooking = false;
  private isDisposed = false;

  constructor(around: Surroundings) {
    this.around = around;
    around.events.on(['agent', 'preferences'], () => this.lookSoon());
    around.lifetime.onClose(() => this.dispose());
  }

  watch(agentIds: string[]): void {
    for (const agent of this.around.agents())
      if (this.watched.includes(agent.record.id)) this.lastWatchedAt.set(agent, Date.now());
    this.watched = agentIds;
    this.lookSoon();
  }

  private lookSoon(): void {
    this.lookAt(Date.now() + GATHER_MS);
  }

  private dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
  }

  private lookAt(dueAt: number): void {
    if (this.isDisposed || dueAt >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = dueAt;
    this.timer = setTimeout(() => {
      this.dueAt = Number.POSITIVE_INFINITY;
      if (!this.isLooking) void this.look();
    }, dueAt - Date.now()).unref();
  }

  private isResting({ status, record, lifecycle, outbox }: Supervisor): boolean {
    const isExpected = outbox.isMoving || record.pending !== undefined || this.watched.includes(record.id);
    return status === 'idle' && lifecycle.driver !== undefined && !isExpected;
  }

  /** The agent that goes next, and when. Past the limit that is the one that has rested longest. */
  private next(): { agent: Supervisor; at: number } | undefined {
    const { sleepMinutes, maxLive } = this.around.limits();
    const live = this.around.agents().filter(({ status, provider }) => isRunning(status) && provider.info.can.resume);
    if (sleepMinutes === 0 && live.length <= maxLive) return undefined;
    const restMs = live.length > maxLive ? LEAST_REST_MS : sleepMinutes * 60_000;
    const due = live
      .filter((agent) => this.isResting(agent))
      .map((agent) => {
        const since = Math.max(agent.record.state.since, this.lastWatchedAt.get(agent) ?? 0);
        return { agent, at: Math.max(since + restMs, this.sparedUntil.get(agent) ?? 0) };
      });
    return due.sort((a, b) => a.at - b.at)[0];
  }

  private async look(): Promise<void> {
    this.isLooking = true;
    let next = this.next();
    for (; next && next.at <= Date.now() && !this.isDisposed; next = this.next()) {
      const { agent } = next;
      this.sparedUntil.set(
        agent,
        Date.now() + Math.min(RECHECK_MS, this.around.limits().sleepMinutes * 60_000 || RECHECK_MS),
      );
      await this.putToSleep(agent).catch(
        (error: unknown) =>
          agent.lifecycle.driver && this.around.log(`Could not put ${agent.record.name} to sleep`, error),
      );
    }
    this.isLooking = false;
    if (next) this.lookAt(next.at);
  }

  private async putToSleep(agent: Supervisor): Promise<void> {
    const driver = agent.usableDriver();
    const hasTypedDraft = agent.record.view === 'terminal' && (await driver.hasDraft?.());
    if (hasTypedDraft || (await driver.hasBackgroundWork?.()) || !this.isResting(agent)) return;
    const { text, attachments } = agent.composer.draft;
    if (text.trim() || attachments.length > 0 || agent.viewers.isWatched) return;
    this.sparedUntil.delete(agent);
    await agent.lifecycle.end({ kind: 'rested' });
  }
}
