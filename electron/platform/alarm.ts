/** Timers stand still while the machine sleeps, so the clock is read again at least this often. */
const LONGEST_WAIT_MS = 60_000;

/** Calls `ring` at a wall-clock time, and possibly earlier too. With no time set it costs nothing. */
export class Alarm {
  private readonly ring: () => void;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(ring: () => void) {
    this.ring = ring;
  }

  /** Sets the alarm for the earliest of the times. */
  set(times: number[]): void {
    clearTimeout(this.timer);
    if (this.isClosed || times.length === 0) return;
    this.timer = setTimeout(this.ring, Math.max(0, Math.min(Math.min(...times) - Date.now(), LONGEST_WAIT_MS))).unref();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }
}
