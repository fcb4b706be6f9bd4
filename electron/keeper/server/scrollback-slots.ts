const SLOTS = 1;

/**
 * Parking a line takes several times as long as parsing it, and a flood drops most lines again. So a terminal with a
 * slot leaves its lines in xterm until it is quiet. That takes 20 MB or more, so the others park theirs as they come.
 */
export class ScrollbackSlots {
  private readonly holders = new Set<object>();

  has(terminal: object): boolean {
    return this.holders.has(terminal);
  }

  /** Whether the terminal has one afterwards. */
  take(terminal: object): boolean {
    if (this.holders.size < SLOTS) this.holders.add(terminal);
    return this.has(terminal);
  }

  release(terminal: object): void {
    this.holders.delete(terminal);
  }
}
