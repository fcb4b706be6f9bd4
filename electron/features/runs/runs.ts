import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { RunResult } from '../../../shared/contract/runs/schemas';
import { excerpt } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Lifetime } from '../../core/lifetime';
import { stretched } from '../../platform/deadline';
import { consentOf } from '../archives/consent';
import type { Removal } from '../archives/removal';
import type { Notifications } from '../notifications/notifications';
import { nextQueueTime, queueTimeSchema, TimeOut } from './time-out';
import type { Unattended } from './unattended';

/** How long a new host waits for the command of a run to reconnect. */
const RECONNECT_MS = 5000;

/** `isKept` if the agent stays on the roster afterwards. */
const runSchema = queueTimeSchema.extend({ isKept: z.boolean() });

interface RunsDeps {
  agents: Agents;
  unattended: Unattended;
  removal: Removal;
  notifications: Notifications;
  lifetime: Lifetime;
}

/** Runs one turn from start to end. However it ends, no process is left. */
export class Runs {
  private readonly deps: RunsDeps;
  private readonly slice: Slice<z.infer<typeof runSchema>>;
  /** By id, the agents for which a command waits. */
  private readonly awaited = new Map<string, TimeOut>();

  constructor(deps: RunsDeps) {
    this.deps = deps;
    // A restored agent that was still marked as a run would be removed by the next host.
    this.slice = deps.agents.slice('run', runSchema, { onArchive: 'drop' });
  }

  isRun(agent: AgentHandle | undefined): boolean {
    return agent !== undefined && this.slice.get(agent) !== undefined;
  }

  async run(wanted: CommandParams<'agent.run'>, cancelled: AbortSignal | undefined): Promise<RunResult> {
    const { agents, unattended, notifications, lifetime } = this.deps;
    const { id = randomUUID(), schema, timeoutSeconds, elapsedSeconds, worktree, keep, prompt, ...settings } = wanted;
    const expected = schema === undefined ? undefined : (await import('./answer-schema')).answerSchema(schema);
    const timeout = new TimeOut((timeoutSeconds - elapsedSeconds) * 1000);
    const signal = AbortSignal.any([timeout.signal, ...(cancelled ? [cancelled] : [])]);
    const isKept = keep || worktree;
    const known = agents.get(id);
    if (known && !isKept && this.slice.get(known)?.isKept !== false)
      throw new MusterError('in-use', `The id ${id} belongs to ${known.record.name}, which this run would erase.`);
    const text = expected ? `${prompt}\n\n${expected.instruction}` : prompt;
    const stopEarly = (): void => void lifetime.inBackground(Promise.resolve(agents.get(id)?.stop()));
    signal.addEventListener('abort', stopEarly);
    this.awaited.set(id, timeout);
    timeout.set(known && this.slice.get(known));
    try {
      const start = { ...settings, id, prompt: text, channels: [], worktree: worktree ? {} : undefined };
      const agent = await unattended.start(start, (added) => {
        this.slice.set(added, { isKept });
        notifications.setMuted(added, !isKept);
      });
      signal.throwIfAborted();
      const denied = await this.denyRequestsUntilEnd(agent, signal);
      signal.throwIfAborted();
      await agent.turnSaved();
      const result = unattended.resultOf(agent);
      return { ...result, denied, agent: isKept ? agent.record.name : undefined, value: expected?.read(result.answer) };
    } catch (error) {
      throw timeout.signal.aborted ? new MusterError('timeout', 'The run was stopped at its time-out.') : error;
    } finally {
      signal.removeEventListener('abort', stopEarly);
      timeout.stop();
      this.awaited.delete(id);
      const agent = lifetime.isClosed ? undefined : agents.get(id);
      if (agent) await this.end(agent, isKept);
    }
  }

  onAnnounced(agent: AgentHandle): void {
    const run = this.slice.get(agent);
    const queueTime = run && nextQueueTime(agent, run);
    if (!queueTime) return;
    this.slice.set(agent, { ...run, ...queueTime });
    this.awaited.get(agent.record.id)?.set(queueTime);
  }

  /** For a new host. Ends the runs whose commands do not reconnect. */
  async endAbandoned(): Promise<void> {
    const { agents, lifetime } = this.deps;
    const running = agents.all().filter((agent) => this.isRun(agent));
    if (running.length > 0) await delay(stretched(RECONNECT_MS), undefined, { ref: false });
    for (const agent of running) {
      const run = this.slice.get(agent);
      if (run && !this.awaited.has(agent.record.id) && !lifetime.isClosed && !agent.isDisposed)
        await this.end(agent, run.isKept);
    }
  }

  /** Resolves when the turn is over, with a summary of each request that was denied. */
  private async denyRequestsUntilEnd(agent: AgentHandle, signal: AbortSignal): Promise<string[]> {
    const { unattended } = this.deps;
    const denied = new Map<string, string>();
    const nextRequest = (): Request | undefined =>
      agent.requests.find(({ id, isAside }) => !isAside && !denied.has(id));
    for (;;) {
      await agent.until(() => unattended.isFinished(agent) || nextRequest() !== undefined, signal);
      const request = nextRequest();
      if (unattended.isFinished(agent) || !request) return [...denied.values()];
      denied.set(request.id, excerpt(request.summary));
      // It may have been withdrawn, or answered by the user.
      await agent.answer({ requestId: request.id, decision: 'deny', scope: 'once' }).catch(() => {});
    }
  }

  private async end(agent: AgentHandle, isKept: boolean): Promise<void> {
    this.slice.set(agent, isKept ? undefined : { isKept });
    if (isKept) await agent.stop();
    else await this.deps.removal.remove(agent.record.id, { ...consentOf(true), erase: true });
  }
}
