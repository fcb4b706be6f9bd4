import type { Screen } from '../../../keeper/protocol';
import type { DriverContext } from '../../provider';

/** A spinner redraws all the time, and nothing on a busy screen is urgent. */
const BUSY_PAUSE_MS = 300;

/** Reads a terminal's screen after each change, for what a program shows but does not signal. An unchanged screen costs nothing. */
export class ScreenWatch {
  private readonly context: DriverContext;
  private readonly onScreen: (screen: Screen) => void;
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Number.POSITIVE_INFINITY;
  private isStopped = false;

  constructor(context: DriverContext, onScreen: (screen: Screen) => void) {
    this.context = context;
    this.onScreen = onScreen;
  }

  changed(): void {
    this.readIn(this.context.status === 'working' ? BUSY_PAUSE_MS : 0);
  }

  readIn(delayMs: number): void {
    const dueAt = performance.now() + delayMs;
    if (this.isStopped || dueAt >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = dueAt;
    this.timer = setTimeout(() => {
      this.dueAt = Number.POSITIVE_INFINITY;
      this.readNow().catch(
        (error: unknown) => this.context.isStopping || this.context.log('Could not read a screen', error),
      );
    }, delayMs);
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private async readNow(): Promise<void> {
    if (!this.context.runtime.hasTerminal) return;
    const { link, terminal } = this.context.runtime;
    link.notify('watchScreen', terminal);
    const screen = await link.call('screen', terminal);
    if (!this.isStopped && !this.context.isStopping) this.onScreen(screen);
  }
}
