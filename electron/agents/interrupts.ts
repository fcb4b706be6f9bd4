import { MusterError } from '../../shared/contract/errors';
import { withDeadline } from '../platform/deadline';
import { rootPids } from '../platform/processes';
import type { Driver } from '../providers/provider';
import type { AgentHandle } from './handle';
import { notRunning, notWorking } from './refusals';

/** How long a turn may take to end before its interruption has failed. */
const INTERRUPT_MS = 15_000;

/** Ends an agent's turn early, and decides what its queue does next. */
export class Interrupts {
  private readonly agent: AgentHandle;
  private readonly driver: () => Driver | undefined;

  constructor(agent: AgentHandle, driver: () => Driver | undefined) {
    this.agent = agent;
    this.driver = driver;
  }

  async sendNow(id: string): Promise<void> {
    const { agent } = this;
    agent.commit(() => {
      const { edit } = agent.outbox.read(id);
      if (edit?.trim()) agent.outbox.edit(id, edit);
      agent.outbox.hold(id, undefined);
      agent.outbox.move(id, 0);
      agent.outbox.setPaused(false);
    });
    const hasGone = agent.outbox.sent?.id === id;
    await (agent.isBusy && !hasGone ? this.endTurn(id) : agent.wake());
  }

  async interrupt(drop: boolean): Promise<void> {
    const { agent } = this;
    // A command that sends no signal may well be busy.
    const isBusy = agent.isBusy || agent.status === 'unknown';
    if (!isBusy && !(drop && agent.outbox.queued > 0)) throw notWorking(agent, 'interrupt');
    if (drop) agent.outbox.drop();
    if (!isBusy) return;
    agent.outbox.setPaused(true);
    await this.interruptTurn({ isCancelled: true });
    // The provider may have given a message back.
    if (drop) agent.outbox.drop();
  }

  /**
   * Interrupts the turn and lets the queue go on. It is paused meanwhile, or the next turn might be hit. With `firstId`
   * that message takes the turn's place.
   */
  async endTurn(firstId?: string): Promise<void> {
    const { agent } = this;
    const wasPaused = agent.outbox.isPaused;
    agent.outbox.setPaused(true);
    await this.interruptTurn({ isCancelled: firstId !== undefined }).finally(() => {
      if (firstId && agent.outbox.queue.some(({ id }) => id === firstId)) agent.outbox.move(firstId, 0);
      agent.outbox.setPaused(wasPaused);
    });
  }

  private async interruptTurn({ isCancelled }: { isCancelled: boolean }): Promise<void> {
    const { agent } = this;
    const { status } = agent;
    await agent.waitForEffect(() => agent.outbox.sent === undefined || agent.record.state.turn !== undefined);
    const driver = this.driver();
    if (!driver) throw notRunning(agent);
    agent.report({ type: 'cancelling', isCancelled });
    const { startedAt } = agent.record.state.turn ?? {};
    await driver.interrupt().catch((error: unknown) => {
      agent.report({ type: 'cancelling', isCancelled: false });
      throw error;
    });
    const hasEnded = (): boolean =>
      agent.record.kind === 'shell' || startedAt === undefined || agent.record.state.turn?.startedAt !== startedAt;
    const workers = (): number[] => rootPids(agent.processes);
    await withDeadline(workers, INTERRUPT_MS, (signal) => agent.until(hasEnded, signal)).catch(() => {});
    if (!hasEnded())
      throw new MusterError(
        'uncertain',
        `${agent.record.name} was interrupted, but its turn goes on; stop it to end that.`,
      );
    await agent.waitForEffect(
      () => !agent.record.state.turn && (agent.status !== status || agent.status !== 'working'),
    );
  }
}
