import { errorData, fromReply, MusterError } from '../../shared/contract/errors';
import type { Keepers } from '../keeper/client/keepers';
import type { AgentStore } from './agent-store';
import type { AgentHandle } from './handle';
import type { Hooks } from './hooks';
import type { Lifecycle } from './lifecycle';
import type { Prepare } from './preflight';
import type { Viewers } from './viewers';

interface WakerDeps {
  agent: AgentHandle;
  store: AgentStore;
  lifecycle: Lifecycle;
  viewers: Viewers;
  hooks: Hooks;
  keepers: Keepers;
  prepare: Prepare;
}

/** Takes one agent through all that comes before its processes start, one launch at a time. */
export class Waker {
  private readonly deps: WakerDeps;
  private waking: Promise<void> | undefined;
  private preparing: AbortController | undefined;

  constructor(deps: WakerDeps) {
    this.deps = deps;
  }

  wake(): Promise<void> {
    this.waking ??= this.launch().finally(() => {
      this.waking = undefined;
    });
    return this.waking;
  }

  /** Resolves once no launch or stop is under way. */
  async settled(): Promise<void> {
    await this.deps.lifecycle.stopped;
    await this.waking?.catch(() => {});
  }

  /** Cancels a launch that is still preparing. The promise, if any, resolves once that has failed or has a process to stop. */
  cancel(): Promise<void> | undefined {
    const { agent } = this.deps;
    this.preparing?.abort();
    return this.waking && Promise.race([this.waking.catch(() => {}), agent.until(() => !!agent.record.launch)]);
  }

  private async launch(): Promise<void> {
    const { agent, store, lifecycle, viewers, hooks, keepers, prepare } = this.deps;
    const { record } = agent;
    if (record.kind === 'mirror') throw new MusterError('unsupported', `${record.name} runs outside Muster.`);
    this.preparing = new AbortController();
    const { signal } = this.preparing;
    await lifecycle.stopped;
    const wasAsleep = record.state.phase === 'asleep';
    let leaveRoom: (() => void) | undefined;
    if (!record.launch) {
      try {
        await hooks.runInOrder('waitUntilLaunchable', agent, signal);
        await hooks.runInOrder('beforeLaunch', agent, signal);
        leaveRoom = await hooks.first('waitForRoom', agent, signal);
        const prepared = await prepare(record);
        const link = await keepers.ensure();
        hooks.run('checkWriter', record);
        if (!agent.isDisposed) await lifecycle.launch(prepared, link);
      } catch (error) {
        // A stop in the queue is no failure.
        const wasStopped = error === signal.reason;
        const hasHistory = record.sessions.some((session) => session.hasHistory);
        const canResume = wasStopped ? agent.provider.info.can.resume : wasAsleep || hasHistory;
        store.commit(() => {
          store.set({ problem: wasStopped ? undefined : errorData(error) });
          agent.report({ type: 'stopped', canResume });
        });
        if (!record.launch) viewers.switchTo(undefined);
      }
    }
    await agent.until(() => agent.status !== 'starting').finally(leaveRoom);
    if (record.problem) fromReply({ error: record.problem });
  }
}
