import { MusterError } from '../../shared/contract/errors';
import type { Log } from '../platform/log';

type Task = () => unknown;

/** The host's start and end. Features register what they do after recovery, and how they clean up. */
export class Lifetime {
  isRecovered = false;
  isClosed = false;
  private readonly log: Log;
  private readonly recovery = Promise.withResolvers<void>();
  private readonly startTasks: Task[] = [];
  private readonly cleanUps: Task[] = [];

  constructor(log: Log) {
    this.log = log;
  }

  /** Resolves once recovery has ended, even in failure, and every `afterRecovery` task has been started. */
  get recovered(): Promise<void> {
    return this.recovery.promise;
  }

  /** The task starts before any command that waits for recovery. Nothing waits for it to finish. */
  afterRecovery(task: Task): void {
    this.startTasks.push(task);
  }

  onClose(cleanUp: Task): void {
    this.cleanUps.push(cleanUp);
  }

  /** Call this once every feature has registered. `recover` picks up what the last host left. */
  async start(recover: () => Promise<void>): Promise<void> {
    await recover().catch((error: unknown) => this.isClosed || this.log('Could not recover', error));
    this.isRecovered = true;
    for (const task of this.isClosed ? [] : this.startTasks) void this.inBackground(Promise.try(task));
    this.recovery.resolve();
  }

  /** Starts every clean-up, the last registered first, and then waits for them all. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.cleanUps.toReversed().map((cleanUp) => Promise.try(cleanUp)));
  }

  /**
   * For work that no caller waits for. The result never rejects. An unexpected failure is logged, and an expected one
   * must be shown where it belongs, such as in an agent's `problem`.
   */
  async inBackground(work: Promise<unknown>): Promise<void> {
    try {
      await work;
    } catch (error) {
      if (!this.isClosed && !(error instanceof MusterError)) this.log('Could not finish background work', error);
    }
  }
}
