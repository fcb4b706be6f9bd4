/** How long parsing may block the keeper's sockets. A key waits about this long behind a flood. */
const TURN_BUDGET_MS = 2;
/** Floods keep every core busy, and an echo needs one in each of three processes. So they slow down while a user types. */
const TYPING = { budgetMs: 0.5, restMs: 2, forMs: 500 };

export interface Backlog {
  /** Parses a small piece, and says whether more is left. */
  parseSome(): boolean;
}

/** Takes turns among terminals with unparsed output, so that no flood delays keys or another terminal. */
export class ParseScheduler {
  private readonly waiting = new Set<Backlog>();
  private isScheduled = false;
  private typedAt = Number.NEGATIVE_INFINITY;

  add(backlog: Backlog): void {
    this.waiting.add(backlog);
    this.schedule();
  }

  typed(): void {
    this.typedAt = performance.now();
  }

  /** One flood alone is likely the command that was just typed. */
  private get isThrottled(): boolean {
    return this.waiting.size > 1 && performance.now() - this.typedAt < TYPING.forMs;
  }

  private schedule(): void {
    if (this.isScheduled || this.waiting.size === 0) return;
    this.isScheduled = true;
    if (this.isThrottled) setTimeout(() => this.run(TYPING.budgetMs), TYPING.restMs);
    else setImmediate(() => this.run(TURN_BUDGET_MS));
  }

  private run(budgetMs: number): void {
    this.isScheduled = false;
    const deadline = performance.now() + budgetMs;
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
