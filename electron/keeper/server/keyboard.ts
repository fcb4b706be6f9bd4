/** Keys are released after this long, in case the host died while it held them. */
const MAX_HOLD_MS = 3000;

/** Focus and mouse reports come in like keys, but type nothing. */
const REPORTS = /\x1b\[(?:[IO]|<\d+;\d+;\d+[mM])/g;
const LINE_ENDERS = ['\r', '\n', '\x03', '\x15'];

/** The user's keys on their way to one terminal. */
export class Keyboard {
  hasUnsentKeys = false;
  private readonly write: (data: string) => void;
  private lastKeyAt = Number.NEGATIVE_INFINITY;
  private held: { keys: string[]; timer: NodeJS.Timeout } | undefined;

  constructor(write: (data: string) => void) {
    this.write = write;
  }

  get msSinceKeys(): number {
    return Math.min(performance.now() - this.lastKeyAt, Number.MAX_SAFE_INTEGER);
  }

  type(data: string): void {
    if (this.held) {
      this.held.keys.push(data);
      return;
    }
    this.write(data);
    const last = data.replace(REPORTS, '').at(-1);
    if (last === undefined) return;
    this.lastKeyAt = performance.now();
    this.hasUnsentKeys = !LINE_ENDERS.includes(last);
  }

  hold(): void {
    this.held ??= { keys: [], timer: setTimeout(() => this.release(), MAX_HOLD_MS) };
  }

  release(): void {
    const { held } = this;
    this.held = undefined;
    clearTimeout(held?.timer);
    for (const data of held?.keys ?? []) this.type(data);
  }
}
