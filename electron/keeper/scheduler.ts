/** How long parsing may keep the keeper from its sockets. A key waits about this long behind a flood. */
const TURN_BUDGET_MS = 2;

export interface Backlog {
  /** Parses a small piece, and says whether more is left. */
  parseSome(): boolean;
}

/** Takes turns among terminals with unparsed output, so that no flood delays keys or another terminal. */
export class ParseScheduler {
  private readonly waiting = new Set<Backlog>();
  private isScheduled = false;

  add(backlog: Backlog): void {
    this.waiting.add(backlog);
    this.schedule();
  }

  private schedule(): void {
    if (this.isScheduled || this.waiting.size === 0) return;
    this.isScheduled = true;
    setImmediate(() => this.run());
  }

  private run(): void {
    this.isScheduled = false;
    const deadline = performance.now() + TURN_BUDGET_MS;
    try {
      for (const backlog of this.waiting) {
        this.waiting.delete(backlog);
        if (backlog.parseSome()) this.waiting.add(backlog);
        if (performance.now() > deadline) break;
      }
    } finally {
      this.schedule();
    }
  }
}
