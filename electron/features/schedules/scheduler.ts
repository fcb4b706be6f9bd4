import { randomUUID } from 'node:crypto';
import { errorData } from '../../../shared/contract/errors';
import type { AgentChange } from '../../agents/agent-events';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { withSuffix } from '../../agents/names';
import type { Lifetime } from '../../core/lifetime';
import { Alarm } from '../../platform/alarm';
import type { Resets } from '../accounts/resets';
import type { Unattended } from '../runs/unattended';
import { nextTimeAfter, timeStamp } from './cron-times';
import type { RunArchiver } from './run-archiver';
import { withMissedRuns, withRun, withRunEnded } from './run-log';
import type { ScheduleStore, StoredSchedule } from './schedule-store';

/** A run that is later than this counts as missed, and is not started. */
const GRACE_MS = 120_000;
const UNKNOWN_END = 'Its turn is over, but Muster could not read how it ended.';
const DEFAULT_PROMPT = 'This is a scheduled run. Do what your standing instructions say.';

interface SchedulerDeps {
  stored: ScheduleStore;
  agents: Agents;
  unattended: Unattended;
  resets: Resets;
  archiver: RunArchiver;
  lifetime: Lifetime;
}

/** Starts an agent in a fresh worktree at each schedule's times, and records how the run ended. */
export class Scheduler {
  private readonly deps: SchedulerDeps;
  private readonly alarm = new Alarm(() => this.startDue());
  /** The ids of the agents that are being started. They may not be on the roster yet. */
  private readonly starting = new Set<string>();

  constructor(deps: SchedulerDeps) {
    this.deps = deps;
  }

  /** Starts the runs that are due, and records those that were missed. */
  startDue(): void {
    const { stored, lifetime } = this.deps;
    const now = Date.now();
    const missedUntil = now - GRACE_MS;
    for (const schedule of stored.all()) {
      const { nextAt } = schedule;
      if (nextAt === undefined || nextAt > now) continue;
      const due = nextTimeAfter(schedule, Math.max(nextAt - 1, missedUntil));
      const advanced = { ...schedule, nextAt: nextTimeAfter(schedule, now) };
      const updated = nextAt < missedUntil ? withMissedRuns(advanced, nextAt, missedUntil) : advanced;
      if (due !== undefined && due <= now) lifetime.inBackground(this.start(updated, due));
      else stored.save(updated);
    }
    this.setAlarm();
  }

  /** Saves the schedule with its new run before the agent starts, so that a host that dies never starts a run twice. */
  async start(schedule: StoredSchedule, at: number): Promise<void> {
    const { stored, agents, unattended, archiver, lifetime } = this.deps;
    const reason = this.skipReason(schedule);
    if (reason) return stored.save(withRun(schedule, { at, state: 'skipped', reason }));

    const id = randomUUID();
    const names = agents.all().map(({ record }) => record.name);
    const name = withSuffix(`${schedule.name}-${timeStamp(schedule, at)}`, names);
    const watching = { ...schedule, lastAgentId: id, watchedId: id };
    stored.save(withRun(watching, { at, state: 'started', agent: name, agentId: id }));
    const { cwd, provider, file, mode, model, effort, account, limits, confirmed, prompt = DEFAULT_PROMPT } = schedule;
    const settings = { cwd, provider, file, mode, model, effort, account, limits, confirmed };
    this.starting.add(id);
    try {
      await unattended.start({ ...settings, id, name, prompt, worktree: {} }, (agent) => archiver.add(agent));
    } catch (error) {
      if (!lifetime.isClosed) this.endRun(id, errorData(error).message);
    } finally {
      this.starting.delete(id);
    }
  }

  /** An interrupted turn does not end the run, because a pause interrupts a turn and later continues it. */
  onChange({ record }: AgentHandle, change: AgentChange): void {
    const { outcome, failure } = record.state.lastTurn ?? {};
    if (change.type === 'turn-ended' && outcome !== 'interrupted')
      this.endRun(record.id, outcome === 'completed' ? undefined : (failure?.message ?? UNKNOWN_END));
    else if (change.type === 'receipt' && !outcome && change.receipt.state === 'failed')
      this.endRun(record.id, `The agent did not take the prompt. ${change.receipt.reason ?? ''}`);
  }

  setAlarm(): void {
    this.alarm.set(this.deps.stored.all().flatMap(({ nextAt }) => nextAt ?? []));
  }

  dispose(): void {
    this.alarm.close();
  }

  private skipReason({ lastAgentId = '' }: StoredSchedule): string | undefined {
    const { agents, unattended } = this.deps;
    const last = agents.get(lastAgentId);
    if (this.starting.has(lastAgentId) || (last && this.hasWork(last)))
      return `${last?.record.name ?? 'The last run'} had not finished.`;
    return unattended.isPaused ? 'Everything was paused.' : undefined;
  }

  private hasWork(agent: AgentHandle): boolean {
    const { isBusy, outbox, status } = agent;
    const waitsForLimit = this.deps.resets.continuesAt(agent) !== undefined;
    return isBusy || outbox.isMoving || waitsForLimit || status === 'starting' || status === 'unknown';
  }

  private endRun(agentId: string, failure: string | undefined): void {
    const { stored } = this.deps;
    const schedule = stored.all().find(({ watchedId }) => watchedId === agentId);
    if (schedule) stored.save(withRunEnded(schedule, failure));
  }
}
