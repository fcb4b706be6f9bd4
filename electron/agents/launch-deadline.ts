import type { ErrorData } from '../../shared/contract/error-data';
import type { Runtime } from '../keeper/client/runtime';
import { type Sample, sampleActivity } from '../platform/activity';
import { rootPids } from '../platform/processes';
import { launchProblem } from './endings';
import type { AgentHandle } from './handle';
import { statusOf } from './status';

/** A process that spins or prints for ever is stopped once it has had the machine for this many deadlines. */
const MAX_DEADLINES = 5;

/** Fails a launch that has shown no progress for `limitMs`: no output, no record, and no use of the CPU or wait for it. */
export class LaunchDeadline {
  private readonly agent: AgentHandle;
  private readonly runtime: Runtime;
  private readonly limitMs: number;
  private readonly fail: (problem: ErrorData) => void;
  private readonly stopSampling: () => void;
  private quiet: NodeJS.Timeout | undefined;
  private ownMs = 0;

  constructor(agent: AgentHandle, runtime: Runtime, limitMs: number, fail: (problem: ErrorData) => void) {
    this.agent = agent;
    this.runtime = runtime;
    this.limitMs = limitMs;
    this.fail = fail;
    this.quiet = setTimeout(
      () => void this.expire(`made no progress for ${limitMs / 1000} s while starting,`),
      limitMs,
    );
    this.stopSampling = sampleActivity(
      () => rootPids(runtime.tree),
      limitMs,
      (sample) => this.onSample(sample),
    );
  }

  progressed(): void {
    this.quiet?.refresh();
  }

  cancel(): void {
    clearTimeout(this.quiet);
    this.quiet = undefined;
    this.stopSampling();
  }

  private onSample({ ownMs, isActive }: Sample): void {
    if (this.agent.record.state.phase !== 'starting') return this.cancel();
    // What a driver runs before the agent's own process has limits of its own.
    if (this.runtime.tree.roots.length === 0) return this.progressed();
    if (isActive) this.progressed();
    this.ownMs += ownMs;
    const mostMs = this.limitMs * MAX_DEADLINES;
    if (this.ownMs >= mostMs) void this.expire(`was not ready within ${mostMs / 1000} s`);
  }

  private async expire(what: string): Promise<void> {
    const { agent, runtime } = this;
    this.cancel();
    const shown = runtime.hasTerminal
      ? await runtime.link.call('text', { ...runtime.terminal, scrollback: true }).catch(() => '')
      : (runtime.record.processes.server?.stderr ?? '');
    if (statusOf(agent.record.state) === 'starting')
      this.fail(launchProblem(`${agent.provider.info.label} ${what} and was stopped`, shown));
  }
}
