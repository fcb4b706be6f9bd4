import type { ScreenSnapshot, Size, TerminalOutput } from '../../../shared/contract/agents/terminal';
import { RECENT_LINES } from './emulator';

/** Unparsed output that a view may have before it is left behind: a few frames' work for xterm. */
const MAX_UNACKNOWLEDGED_CHARS = 256_000;
/** How often a view that is behind gets a snapshot of just the screen. */
const FRAME_MS = 40;
/** For a moment after a key, which may be the Ctrl+C that ends the flood. */
const KEY_FRAME = { ms: 4, forMs: 100 };
/** With less output than this in a frame, the flood is over. */
const QUIET_CHARS = 8000;

export interface ViewSource {
  snapshot(scrollback?: number): ScreenSnapshot;
}

/**
 * One viewer of a terminal. A viewer never slows the program down: one that cannot keep up gets snapshots of the screen
 * for as long as the flood lasts, and then a full snapshot.
 */
export class Viewer {
  private readonly source: ViewSource;
  private readonly send: (output: TerminalOutput) => void;
  private unacknowledged = 0;
  /** The characters of the last full snapshot that are still unacknowledged. They do not count as a flood. */
  private allowance = 0;
  /** Characters missed since the last frame; undefined while the view is live. */
  private missed: number | undefined;
  /** It has only the recent scrollback, until it asks for the rest. */
  private isPartial: boolean;
  private typedAt = Number.NEGATIVE_INFINITY;
  private frame: NodeJS.Timeout | undefined;

  constructor(source: ViewSource, send: (output: TerminalOutput) => void, isPartial: boolean) {
    this.isPartial = isPartial;
    this.source = source;
    this.send = send;
    this.goLive();
  }

  output(data: string): void {
    if (this.missed !== undefined) this.missed += data.length;
    else if (this.unacknowledged - this.allowance > MAX_UNACKNOWLEDGED_CHARS) this.missed = QUIET_CHARS;
    else {
      this.unacknowledged += data.length;
      this.send({ type: 'data', data });
    }
  }

  showAll(): void {
    this.isPartial = false;
    if (this.missed === undefined) this.goLive();
  }

  resized(size: Size): void {
    this.send({ type: 'resized', ...size });
  }

  acknowledge(chars: number): void {
    this.unacknowledged = Math.max(0, this.unacknowledged - chars);
    this.allowance = Math.max(0, this.allowance - chars);
    this.frameSoon();
  }

  typed(): void {
    this.typedAt = performance.now();
    clearTimeout(this.frame);
    this.frame = undefined;
    this.frameSoon();
  }

  /** No more output will come, so a view that is behind gets all of it now. */
  exited(): void {
    this.close();
    if (this.missed !== undefined) this.goLive();
    this.send({ type: 'exited' });
  }

  close(): void {
    clearTimeout(this.frame);
  }

  private frameSoon(): void {
    if (this.missed === undefined || this.unacknowledged > 0) return;
    const isUrgent = performance.now() - this.typedAt < KEY_FRAME.forMs;
    this.frame ??= setTimeout(() => this.catchUp(), isUrgent ? KEY_FRAME.ms : FRAME_MS);
  }

  private catchUp(): void {
    this.frame = undefined;
    if ((this.missed ?? 0) < QUIET_CHARS) {
      this.goLive();
      return;
    }
    this.missed = 0;
    this.sendSnapshot(0);
  }

  private goLive(): void {
    this.missed = undefined;
    this.sendSnapshot(this.isPartial ? RECENT_LINES : undefined);
    this.allowance = this.unacknowledged;
  }

  private sendSnapshot(scrollback?: number): void {
    const snapshot = this.source.snapshot(scrollback);
    this.unacknowledged += snapshot.data.length;
    this.send({ type: 'snapshot', ...snapshot });
  }
}
