import { isRunning } from '../../shared/contract/agents/constants';
import type { Preferences } from '../../shared/contract/settings/schemas';
import type { Log } from '../platform/log';
import type { Supervisor } from './supervisor';

/** Changes come in bursts, and one check is enough for a burst. */
const DEBOUNCE_MS = 200;
/** An agent that has only just become idle is about to be read, or given its next message. */
const MIN_IDLE_MS = 1000;
/** How long background work or a draft puts off the next check of an agent. */
const RECHECK_MS = 60_000;

interface SleeperDeps {
  agents(): Supervisor[];
  limits(): Pick<Preferences, 'sleepMinutes' | 'maxLive'>;
  log: Log;
}

/** Stops the processes of agents that have nothing to do. Their next message wakes them. */
export class Sleeper {
  private readonly deps: SleeperDeps;
  /** No agent counts as idle from before this, since the clients have yet to say what they show. */
  private readonly startedAt = Date.now();
  private shown: string[] = [];
  private readonly lastShownAt = new WeakMap<Supervisor, number>();
  private readonly skippedUntil = new WeakMap<Supervisor, number>();
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Number.POSITIVE_INFINITY;
  private isChecking = false;
  private isDisposed = false;

  constructor(deps: SleeperDeps) {
    this.deps = deps;
  }

  /** The agents on clients' screens stay awake, and count as idle from when they leave them. */
  setShown(agentIds: string[]): void {
    for (const agent of this.deps.agents())
      if (this.shown.includes(agent.record.id)) this.lastShownAt.set(agent, Date.now());
    this.shown = agentIds;
    this.checkSoon();
  }

  checkSoon(): void {
    this.checkAt(Date.now() + DEBOUNCE_MS);
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
  }

  private checkAt(dueAt: number): void {
    if (this.isDisposed || dueAt >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = dueAt;
    this.timer = setTimeout(() => {
      this.dueAt = Number.POSITIVE_INFINITY;
      if (!this.isChecking) void this.check();
    }, dueAt - Date.now()).unref();
  }

  private isIdle({ status, record, lifecycle, outbox }: Supervisor): boolean {
    const isExpected = outbox.isMoving || record.pending !== undefined || this.shown.includes(record.id);
    return status === 'idle' && lifecycle.driver !== undefined && !isExpected;
  }

  /** The agent that goes next, and when. Past the limit that is the one that has been idle longest. */
  private next(): { agent: Supervisor; at: number } | undefined {
    const { sleepMinutes, maxLive } = this.deps.limits();
    const live = this.deps
      .agents()
      .filter(
        ({ status, provider, record }) => record.kind === 'agent' && isRunning(status) && provider.info.can.resume,
      );
    if (sleepMinutes === 0 && live.length <= maxLive) return undefined;
    const idleMs = live.length > maxLive ? MIN_IDLE_MS : sleepMinutes * 60_000;
    const due = live
      .filter((agent) => this.isIdle(agent))
      .map((agent) => {
        const since = Math.max(agent.record.state.since, this.lastShownAt.get(agent) ?? 0);
        return {
          agent,
          since,
          at: Math.max(since + idleMs, this.startedAt + idleMs, this.skippedUntil.get(agent) ?? 0),
        };
      });
    return due.sort((a, b) => a.at - b.at || a.since - b.since)[0];
  }

  private async check(): Promise<void> {
    this.isChecking = true;
    let next = this.next();
    for (; next && next.at <= Date.now() && !this.isDisposed; next = this.next()) {
      const { agent } = next;
      this.skippedUntil.set(
        agent,
        Date.now() + Math.min(RECHECK_MS, this.deps.limits().sleepMinutes * 60_000 || RECHECK_MS),
      );
      await this.putToSleep(agent).catch(
        (error: unknown) =>
          agent.lifecycle.driver && this.deps.log(`Could not put ${agent.record.name} to sleep`, error),
      );
    }
    this.isChecking = false;
    if (next) this.checkAt(next.at);
  }

  private async putToSleep(agent: Supervisor): Promise<void> {
    const { driver } = agent.lifecycle;
    if (!driver) return;
    const hasTypedDraft = agent.record.view === 'terminal' && (await driver.hasDraft?.());
    if (hasTypedDraft || (await driver.hasBackgroundWork?.()) || !this.isIdle(agent)) return;
    if (agent.hasDraft || agent.viewers.isWatched) return;
    this.skippedUntil.delete(agent);
    await agent.sleep();
  }
}
