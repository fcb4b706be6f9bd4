import type { Screen } from '../../../keeper/protocol';
import type { DriverContext } from '../../provider';

/** A spinner redraws all the time, and nothing that it hides is urgent. */
const BUSY_PAUSE_MS = 300;

/** Looks at a terminal whenever it has changed, for what a program shows but does not signal. A still screen costs nothing. */
export class ScreenWatch {
  private readonly context: DriverContext;
  private readonly look: (screen: Screen) => void;
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Number.POSITIVE_INFINITY;
  private isStopped = false;

  constructor(context: DriverContext, look: (screen: Screen) => void) {
    this.context = context;
    this.look = look;
  }

  changed(): void {
    this.lookIn(this.context.status === 'working' ? BUSY_PAUSE_MS : 0);
  }

  lookIn(delayMs: number): void {
    const dueAt = performance.now() + delayMs;
    if (this.isStopped || dueAt >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = dueAt;
    this.timer = setTimeout(() => {
      this.dueAt = Number.POSITIVE_INFINITY;
      this.lookNow().catch(
        (error: unknown) => this.context.isStopping || this.context.log('Could not read a screen', error),
      );
    }, delayMs);
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private async lookNow(): Promise<void> {
    if (!this.context.runtime.hasTerminal) return;
    const { link, terminal } = this.context.runtime;
    link.notify('watchScreen', terminal);
    const screen = await link.call('screen', terminal);
    if (!this.isStopped && !this.context.isStopping) this.look(screen);
  }
}
